#include "solvers/entropic/curvature.h"

#include <math.h>
#include <string.h>

#include "core/hash.h"

enum { SAMPLES = 8, LOTS = 1024 };

/* How much stiffer a tied column is than a free one. */
static const double TIE = 1e4;

typedef struct {
    double priority;
    double weight;
    int32_t col;
} Draw;

typedef struct {
    const Dual *dual;
    int32_t width; /* samples of a row */
    double *lots;  /* 1 / uniform */

    /* These two are joined over processes, by their sums and by their maxima. */
    double *samples; /* of each row: its weight to the ground, then columns and weights by turns */
    double
        *anchors; /* of each column: its largest entry, with a column of that row in the low bits */

    double *sampled; /* the weight of each column's samples */
    Draw *draws;     /* these two have room for a row's samples and one more */
    Spoke *star;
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

/* `draws` is a heap of `count`, with the lowest priority on top, which this one replaces. */
static void enter_draw(Draw *draws, int32_t count, Draw draw) {
    int64_t place = 0;
    for (int64_t child = 1; child < count; place = child, child = 2 * child + 1) {
        child += child + 1 < count && draws[child + 1].priority < draws[child].priority;
        if (draws[child].priority >= draw.priority)
            break;
        draws[place] = draws[child];
    }
    draws[place] = draw;
}

/* Priority sampling (Duffield, Lund and Thorup 2007) is unbiased, and takes the largest entries as
 * they are where the rest are far smaller. Returns the row's mass. */
static double sample_row(const Sampling *sampling, int32_t i) {
    const Gibbs *gibbs = &sampling->dual->gibbs;
    const Pass *plan = &sampling->dual->here.pass;
    const BlockRow *row = gibbs->rows + i;
    int32_t number = first_row_of(gibbs->problem) + i;
    Draw *draws = memset(sampling->draws, 0, (sampling->width + 1) * sizeof *draws);
    double mass = 0;
    for (int64_t block = 0; block < row->count; block++) {
        int32_t col = row->cols[block];
        const double *lots = sampling->lots + hash_next(number, col) % LOTS;
        for (int k = 0; k < ROW_BLOCK; k++) {
            double weight =
                plan->row_scale[i] * row->values[block * ROW_BLOCK + k] * plan->scaling[col + k];
            mass += weight;
            if (weight * lots[k] > draws->priority)
                enter_draw(draws, sampling->width + 1, (Draw){weight * lots[k], weight, col + k});
        }
    }
    double *out = samples_of(sampling, number) + 1;
    Draw heaviest = *draws;
    for (const Draw *draw = draws + 1; draw <= draws + sampling->width; draw++) {
        if (draw->weight == 0)
            continue;
        *out++ = draw->col;
        *out++ = MAX(draw->weight, draws->priority);
        heaviest = draw->weight > heaviest.weight ? *draw : heaviest;
    }
    for (int64_t block = 0; block < row->count; block++) {
        double *anchors = sampling->anchors + row->cols[block];
        for (int k = 0; k < ROW_BLOCK; k++) {
            double tagged =
                with_tag(plan->row_scale[i] * row->values[block * ROW_BLOCK + k], heaviest.col);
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

/* Such rows are large stars, which a tree stands for poorly, so the columns are eliminated first.
 */
static bool has_few_rows(const Dual *dual) {
    return dual->cols / 2 > total_rows_of(dual->gibbs.problem);
}

static void add_rows(Laplacian *graph, const Sampling *sampling) {
    for (int32_t i = 0; i < total_rows_of(sampling->dual->gibbs.problem); i++) {
        const double *samples = samples_of(sampling, i);
        Spoke *star = sampling->star;
        *star = (Spoke){graph->nodes, 0, *samples};
        int32_t count = *samples++ > 0;
        for (int64_t k = 0; k < sampling->width && samples[2 * k + 1] > 0; k++) {
            star[count] = (Spoke){(int32_t)samples[2 * k], 0, samples[2 * k + 1]};
            sampling->sampled[star[count].node] += star[count].weight;
            count++;
        }
        if (!has_few_rows(sampling->dual))
            laplacian_add_star(graph, star, count);
        for (int32_t k = 0; has_few_rows(sampling->dual) && k < count; k++)
            laplacian_add_edge(graph, sampling->dual->cols + 1 + i, star[k].node, star[k].weight);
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
    return (int32_t)MIN(MAX(wanted, SAMPLES), dual->cols);
}

static otis_code set_up(Curvature *curvature, Sampling *sampling, otis_error *error) {
    int64_t rows = total_rows_of(sampling->dual->gibbs.problem);
    int32_t cols = sampling->dual->cols;
    int32_t nodes = cols + 1 + (has_few_rows(sampling->dual) ? (int32_t)rows : 0);
    int64_t zeros = rows * (2 * sampling->width + 1) + 2 * padded(cols) + nodes + 1;
    int64_t reals =
        LOTS + ROW_BLOCK + zeros +
        (sampling->width + 1) * (int64_t)((sizeof(Draw) + sizeof(Spoke)) / sizeof(double));
    bool fresh = curvature->arrays.capacity < reals * (int64_t)sizeof(double);
    TRY(scratch_reserve(&curvature->arrays, (void *)&sampling->lots, reals, sizeof(double), error));
    Random random = random_stream(0, 0);
    for (int k = 0; fresh && k < LOTS + ROW_BLOCK; k++)
        sampling->lots[k] = 1 / (1 - random_uniform(&random));
    sampling->anchors = memset(sampling->lots + LOTS + ROW_BLOCK, 0, zeros * sizeof(double));
    sampling->draws = (Draw *)(sampling->anchors + zeros);
    sampling->star = (Spoke *)(sampling->draws + sampling->width + 1);
    sampling->sampled = sampling->anchors + padded(cols);
    curvature->variables = cols + 1;
    curvature->potentials = sampling->sampled + padded(cols);
    sampling->samples = curvature->potentials + nodes + 1;
    return laplacian_reset(&curvature->graph, nodes, cols + 1,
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

void curvature_solve(const Curvature *curvature, double *values) {
    double *potentials = memset(curvature->potentials, 0, curvature->graph.nodes * sizeof *values);
    laplacian_solve(&curvature->graph,
                    memcpy(potentials, values, curvature->variables * sizeof *values));
    memcpy(values, potentials, curvature->variables * sizeof *values);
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
