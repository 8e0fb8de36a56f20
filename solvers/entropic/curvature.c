#include "solvers/entropic/curvature.h"

#include <math.h>
#include <string.h>

#include "core/hash.h"

enum { SAMPLES = 8, MOST_SAMPLES = 64, LOTS = 1024 };

/* How much stiffer a tied column is than a free one. */
static const double TIE = 1e4;

typedef struct {
    const Dual *dual;
    int32_t width; /* samples of a row */
    double *lots;  /* 1 / uniform */

    /* These two are joined over processes, by their sums and by their maxima. */
    double *samples; /* of each row: its weight to the ground, then columns and weights by turns */
    double
        *anchors; /* of each column: its largest entry, with a column of that row in the low bits */

    double *sampled; /* the weight of each column's samples */
} Sampling;

static double *samples_of(const Sampling *sampling, int64_t row) {
    return sampling->samples + row * (2 * sampling->width + 1);
}

static double with_tag(double value, int32_t tag) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits & ~(uint64_t)UINT32_MAX) | (uint32_t)tag;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

typedef struct {
    double priority;
    double weight;
    int32_t col;
} Draw;

/* Keeps the `width` + 1 highest priorities, in order. */
static void enter_draw(Draw *draws, int32_t width, Draw draw) {
    int32_t place = width;
    for (; place > 0 && draws[place - 1].priority < draw.priority; place--)
        draws[place] = draws[place - 1];
    draws[place] = draw;
}

/* Priority sampling (Duffield, Lund and Thorup 2007) is unbiased, and takes the largest entries as
 * they are where the rest are far smaller. Returns the row's mass. */
static double sample_row(const Sampling *sampling, int32_t i) {
    const Gibbs *gibbs = &sampling->dual->gibbs;
    const Pass *plan = &sampling->dual->here.pass;
    const BlockRow *row = gibbs->rows + i;
    int32_t number = first_row_of(gibbs->problem) + i;
    Draw draws[MOST_SAMPLES + 1];
    memset(draws, 0, (sampling->width + 1) * sizeof *draws);
    double mass = 0;
    for (int64_t block = 0; block < row->count; block++) {
        int32_t col = row->cols[block];
        const double *lots = sampling->lots + hash_next(number, col) % LOTS;
        for (int k = 0; k < ROW_BLOCK; k++) {
            double weight =
                plan->row_scale[i] * row->values[block * ROW_BLOCK + k] * plan->scaling[col + k];
            mass += weight;
            if (weight * lots[k] > draws[sampling->width].priority)
                enter_draw(draws, sampling->width, (Draw){weight * lots[k], weight, col + k});
        }
    }
    double *out = samples_of(sampling, number) + 1;
    for (int64_t k = 0; k < sampling->width && draws[k].weight > 0; k++) {
        out[2 * k] = draws[k].col;
        out[2 * k + 1] = MAX(draws[k].weight, draws[sampling->width].priority);
    }
    for (int64_t block = 0; block < row->count; block++) {
        double *anchors = sampling->anchors + row->cols[block];
        for (int k = 0; k < ROW_BLOCK; k++) {
            double tagged =
                with_tag(plan->row_scale[i] * row->values[block * ROW_BLOCK + k], draws->col);
            anchors[k] = MAX(anchors[k], tagged);
        }
    }
    return mass;
}

/* A bounded row that is not full keeps its potential at 0, as the ground does. */
static void sample_rows(const Sampling *sampling) {
    const Entropic *problem = sampling->dual->gibbs.problem;
    for (int32_t i = 0; i < problem->cost.rows; i++) {
        double mass = sample_row(sampling, i);
        bool slack = problem->row_kind == MARGIN_BOUNDED && mass < problem->a[i] * (1 - 1e-12);
        *samples_of(sampling, first_row_of(problem) + i) =
            mass * (slack ? TIE : dual_softness(sampling->dual, problem->row_kind));
    }
    share_sum(problem->share, sampling->samples,
              samples_of(sampling, total_rows_of(problem)) - sampling->samples);
    share_max(problem->share, sampling->anchors, problem->cost.cols);
}

static void add_rows(Laplacian *graph, const Sampling *sampling) {
    for (int32_t i = 0; i < total_rows_of(sampling->dual->gibbs.problem); i++) {
        const double *samples = samples_of(sampling, i);
        Spoke star[MOST_SAMPLES + 1] = {{graph->nodes, 0, *samples}};
        int32_t count = *samples++ > 0;
        for (int64_t k = 0; k < sampling->width && samples[2 * k + 1] > 0; k++) {
            star[count] = (Spoke){(int32_t)samples[2 * k], 0, samples[2 * k + 1]};
            sampling->sampled[star[count].node] += star[count].weight;
            count++;
        }
        laplacian_add_star(graph, star, count);
    }
}

/* A column that the samples have mostly missed hangs from a neighbour. */
static void add_columns(Laplacian *graph, const Sampling *sampling, double reach) {
    const Dual *dual = sampling->dual;
    const Point *here = &dual->here;
    for (int32_t j = 0; j < dual->cols; j++) {
        double sum = here->pass.col_sums[j];
        laplacian_add_edge(graph, j, graph->nodes, dual_ground(dual, j, reach));
        if (dual_is_tied(here, j))
            laplacian_add_edge(graph, j, dual->cols, TIE * sum);
        else if (sampling->sampled[j] < sum / 2)
            laplacian_add_edge(graph, j, (int32_t)tag_of(sampling->anchors[j]),
                               sum - sampling->sampled[j]);
    }
    laplacian_add_edge(graph, dual->cols, graph->nodes,
                       fabs(here->gradient[dual->cols]) / reach + 1e-300);
}

static int32_t width_for(const Dual *dual) {
    int64_t wanted = (int64_t)SAMPLES * dual->cols / total_rows_of(dual->gibbs.problem);
    return (int32_t)MIN(MIN(MAX(wanted, SAMPLES), MOST_SAMPLES), dual->cols);
}

static otis_code set_up(Curvature *curvature, Sampling *sampling, otis_error *error) {
    int64_t rows = total_rows_of(sampling->dual->gibbs.problem);
    int32_t cols = sampling->dual->cols;
    int64_t zeros = rows * (2 * sampling->width + 1) + 2 * padded(cols);
    bool fresh = curvature->arrays.capacity < (LOTS + ROW_BLOCK + zeros) * (int64_t)sizeof(double);
    TRY(scratch_reserve(&curvature->arrays, (void *)&sampling->lots, LOTS + ROW_BLOCK + zeros,
                        sizeof(double), error));
    Random random = random_stream(0, 0);
    for (int k = 0; fresh && k < LOTS + ROW_BLOCK; k++)
        sampling->lots[k] = 1 / (1 - random_uniform(&random));
    sampling->anchors = memset(sampling->lots + LOTS + ROW_BLOCK, 0, zeros * sizeof(double));
    sampling->sampled = sampling->anchors + padded(cols);
    sampling->samples = sampling->sampled + padded(cols);
    return laplacian_reset(&curvature->graph, cols + 1,
                           rows * (sampling->width + 1) + 2 * (int64_t)cols + 1, error);
}

otis_code curvature_factor(Curvature *curvature, const Dual *dual, double reach,
                           otis_error *error) {
    const RowShare *share = dual->gibbs.problem->share;
    Sampling sampling = {dual, .width = width_for(dual)};
    TRY(share_agree(share, set_up(curvature, &sampling, error), error));
    sample_rows(&sampling);
    add_rows(&curvature->graph, &sampling);
    add_columns(&curvature->graph, &sampling, reach);
    return share_agree(share, laplacian_factor(&curvature->graph, error), error);
}

/* From timings, in nanoseconds. */
double curvature_cost(const Dual *dual) {
    double rows = total_rows_of(dual->gibbs.problem);
    double blocks = (double)dual->gibbs.blocks;
    return (20 * blocks + 300 * rows * width_for(dual)) / (3 * blocks + 40 * (rows + dual->cols));
}

void curvature_free(Curvature *curvature) {
    laplacian_free(&curvature->graph);
    scratch_free(&curvature->arrays);
}
