#include "solvers/gromov/bound.h"

#include <string.h>

#include "solvers/gromov/loss.h"

enum { BATCH = 128, LANES = 4 };

typedef struct {
    const Kernels *kernels;
    Prepared x; /* with rankings */
    Prepared y;
    Loss loss;
    double alpha;
    double *cost;  /* padded */
    double *lines; /* scratch */
} Rows;

/* Entry number `rank` of each sorted row, times a factor. */
static void gather_quantile(const Prepared *space, int64_t rank, double factor, double *out) {
    int64_t size = space->size;
    for (int64_t i = 0; i < size; i++)
        out[i] = factor * space->structure[i * padded(size) + space->ranking[i * size + rank]];
    memset(out + size, 0, (padded(size) - size) * sizeof *out);
}

/* With uniform weights, all pairs of rows cut the n m units of mass into the same pieces. */
static otis_code add_uniform(const Rows *rows, const Poll *poll, otis_error *error) {
    int64_t n = rows->x.size;
    int64_t m = rows->y.size;
    bool square = rows->loss.kind == OTIS_LOSS_SQUARE;
    double *right = rows->lines + BATCH * padded(n);
    for (int64_t done = 0; done < n * m;) {
        int64_t depth = 0;
        for (; done < n * m && depth < BATCH; depth++) {
            int64_t end = MIN((done / m + 1) * m, (done / n + 1) * n);
            double share = (double)(end - done) / (double)MAX(n, m);
            double factor = square ? sqrt(share) : share;
            gather_quantile(&rows->x, done / m, factor, rows->lines + depth * padded(n));
            gather_quantile(&rows->y, done / n, factor, right + depth * padded(m));
            done = end;
        }
        rows->kernels->combine(&(Combination){.term = square ? TERM_SQUARED : TERM_ABSOLUTE,
                                              .rows = rows->x.size,
                                              .cols = rows->y.size,
                                              .depth = depth,
                                              .left = rows->lines,
                                              .right = right,
                                              .scale = rows->alpha / (double)MIN(n, m),
                                              .base = rows->cost,
                                              .out = rows->cost});
        TRY(poll_caller(poll, error));
    }
    return OTIS_OK;
}

/* A step of a quantile function. */
typedef struct {
    double value;
    double end; /* the mass up to here */
} Step;

static void list_steps(const Prepared *space, int64_t row, Step *steps) {
    const int32_t *ranking = space->ranking + row * space->size;
    long double end = 0;
    for (int32_t k = 0; k < space->size; k++) {
        end += space->weights[ranking[k]];
        steps[k] = (Step){space->structure[row * padded(space->size) + ranking[k]],
                          k + 1 < space->size ? MIN((double)end, 1 - 0x1p-53) : 1};
    }
}

/* Merges one row with LANES others side by side, since each merge waits on its own comparisons. */
static void merge(const Rows *rows, const Step *row, const Step *others, double *sums) {
    struct {
        const Step *x;
        const Step *y;
        double done;
    } at[LANES];
    for (int64_t lane = 0; lane < LANES; lane++) {
        at[lane].x = row;
        at[lane].y = others + lane * rows->y.size;
        at[lane].done = sums[lane] = 0;
    }
    for (int32_t pieces = rows->x.size + rows->y.size - 1; pieces > 0; pieces--) {
        for (int lane = 0; lane < LANES; lane++) {
            Step x = *at[lane].x;
            Step y = *at[lane].y;
            double end = MIN(x.end, y.end);
            sums[lane] += (end - at[lane].done) * loss_of(rows->loss, x.value, y.value);
            at[lane].done = end;
            at[lane].x += x.end < y.end;
            at[lane].y += x.end >= y.end;
        }
    }
}

static otis_code add_weighted(const Rows *rows, const Poll *poll, otis_error *error) {
    int64_t m = rows->y.size;
    Step *row = (Step *)rows->lines;
    Step *others = row + rows->x.size;
    for (int64_t j = 0; j < round_up(m, LANES); j++)
        list_steps(&rows->y, MIN(j, m - 1), others + j * m);
    for (int64_t i = 0; i < rows->x.size; i++) {
        list_steps(&rows->x, i, row);
        for (int64_t j = 0; j < m; j += LANES) {
            double sums[LANES];
            merge(rows, row, others + j * m, sums);
            for (int lane = 0; lane < LANES; lane++)
                rows->cost[i * padded(m) + j + lane] += rows->alpha * sums[lane];
        }
        TRY(poll_caller(poll, error));
    }
    return OTIS_OK;
}

static otis_code add_rankings(Bound *work, Rows *rows, otis_error *error) {
    int64_t first = (int64_t)rows->x.size * rows->x.size;
    int64_t count = first + (int64_t)rows->y.size * rows->y.size;
    TRY(buffer_resize(&work->rankings, count * (int64_t)sizeof(int32_t), error));
    int32_t *rankings = work->rankings.data;
    prepared_rank(rows->x.size, rows->x.structure, rankings);
    prepared_rank(rows->y.size, rows->y.structure, rankings + first);
    rows->x.ranking = rankings;
    rows->y.ranking = rankings + first;
    return OTIS_OK;
}

otis_code bound_solve(Bound *work, Simplex *simplex, const Prepared *x, const Prepared *y,
                      const otis_settings *settings, const Poll *poll, Solution *solution,
                      otis_error *error) {
    Rows rows = {simplex->kernels, *x, *y, loss_from(x, settings->loss), .alpha = settings->alpha};
    bool uniform = x->uniform && y->uniform && settings->loss != OTIS_LOSS_KL;
    int64_t cells = padded(x->size) * padded(y->size);
    int64_t lines = uniform ? BATCH * (padded(x->size) + padded(y->size))
                            : 2 * (x->size + padded(y->size) * y->size);
    TRY(padded_reserve(&work->reals, cells + lines, &rows.cost, error));
    rows.lines = rows.cost + cells;
    memset(rows.cost, 0, cells * sizeof(double));
    if (rows.alpha < 1) {
        Cost features = fused_feature_cost(x, y, settings);
        cost_fill(rows.kernels, &features, 0, x->size, rows.cost);
    }
    if (rows.alpha > 0 && !x->ranking)
        TRY(add_rankings(work, &rows, error));
    if (rows.alpha > 0)
        TRY((uniform ? add_uniform : add_weighted)(&rows, poll, error));
    Cost cost = {x->size, y->size, .stored = rows.cost, .stride = padded(y->size)};
    return transport_solve(simplex, &cost, problem_marginals(&(Problem){.x = x, .y = y}),
                           settings->max_iter, poll, solution, error);
}

double bound_bytes(int64_t rows, int64_t cols, double alpha) {
    (void)alpha;
    return (double)padded(rows + 2 * cols) * (double)padded(cols) * sizeof(double) +
           transport_bytes(rows, cols);
}

void bound_free(Bound *work) {
    buffer_free(&work->reals);
    buffer_free(&work->rankings);
}
