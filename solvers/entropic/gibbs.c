#include "solvers/entropic/gibbs.h"

#include <math.h>
#include <string.h>

#include "solvers/entropic/sweep.h"

/* The logarithm of the share of its weight that a row sends, if its entries sum to exp(log_sum). */
static double log_share(const Gibbs *gibbs, int32_t i, double log_sum) {
    const Entropic *problem = gibbs->problem;
    if (problem->row_kind == MARGIN_BOUNDED)
        return MIN(gibbs->peak[i] / gibbs->eps + log_sum, 0);
    if (problem->row_kind == MARGIN_SOFT)
        return (gibbs->peak[i] + gibbs->eps * log_sum) / (problem->rho + gibbs->eps);
    return 0;
}

/* The row's term of the dual, over its weight, with its potential at the best. */
static double row_objective(const Gibbs *gibbs, int32_t i, double log_sum, double share) {
    const Entropic *problem = gibbs->problem;
    double peak = gibbs->peak[i] / gibbs->eps;
    if (problem->row_kind == MARGIN_BOUNDED)
        return share < 1 ? MAX(peak, 0) + 1 - share : -MIN(peak, 0) - log_sum;
    if (problem->row_kind == MARGIN_FIXED)
        return -log_sum;
    double softness = gibbs->eps / (problem->rho + gibbs->eps);
    return share * expm1(-softness * log_sum) / softness;
}

static void build_row(const Gibbs *gibbs, int32_t i, const double *cost, BlockRow *row) {
    const Entropic *problem = gibbs->problem;
    RowExponents exponents = {problem->cost.cols,
                              cost,
                              gibbs->level,
                              gibbs->log_target,
                              gibbs->peak[i],
                              .inverse_eps = 1 / gibbs->eps,
                              .log_mass = log(problem->a[i]) + log_share(gibbs, i, 0),
                              .depth = gibbs->depth};
    gibbs->kernels->row_build(&exponents, row);
}

static const BlockRow *row_of(const Gibbs *gibbs, int32_t i, const double *cost, BlockRow *spare) {
    if (gibbs->stored)
        return gibbs->rows + i;
    build_row(gibbs, i, cost, spare);
    return spare;
}

/* Returns the scale of a row whose entries have this sum. */
static double scale_row(const Sweep *sweep, Chunk *chunk, int32_t i, double sum) {
    const Gibbs *gibbs = sweep->gibbs;
    const Entropic *problem = gibbs->problem;
    double log_sum = log(sum);
    double share = problem->row_kind == MARGIN_FIXED ? 1 : exp(log_share(gibbs, i, log_sum));
    double *totals = totals_of(gibbs, chunk);
    totals[OBJECTIVE] += problem->a[i] * row_objective(gibbs, i, log_sum, share);
    totals[MASS] += sweep->pass->row_sums[i] = problem->a[i] * share;
    return sweep->pass->row_scale[i] = problem->a[i] * share / sum;
}

/* A row whose pairs are all forbidden has no entries, and sends nothing. */
static void balance_row(const Sweep *sweep, Chunk *chunk, int32_t i, const BlockRow *row) {
    const Gibbs *gibbs = sweep->gibbs;
    sweep->pass->row_scale[i] = sweep->pass->row_sums[i] = 0;
    if (row->count == 0)
        return;
    double scale =
        scale_row(sweep, chunk, i, gibbs->kernels->row_dot(row, sweep->pass->scaling, NULL));
    gibbs->kernels->row_add(row, scale, chunk->sums);
    totals_of(gibbs, chunk)[DROPPED] += row->count < blocks_per_row(gibbs) ? scale : 0;
    totals_of(gibbs, chunk)[BLOCKS] += row->count;
}

/* Sets `of_rows` to K scaling, with the weight of grid_sum. */
static void sum_grid_rows(const Gibbs *gibbs, const Pass *pass, int axis) {
    const Cost *cost = &gibbs->problem->cost;
    for (int32_t j = 0; j < cost->cols; j++)
        gibbs->of_cols[j] = gibbs->level[j] + gibbs->eps * log(pass->scaling[j]);
    grid_sum(&gibbs->grid, gibbs->kernels, gibbs->eps, 0, axis, gibbs->of_cols, gibbs->of_rows);
    for (int32_t i = 0; i < cost->rows; i++)
        gibbs->of_rows[i] = exp((gibbs->of_rows[i] - gibbs->peak[i]) / gibbs->eps);
}

/* The row's potential in the plan, with the logarithm of its weight. */
static double row_level(const Gibbs *gibbs, const Pass *pass, int32_t i) {
    double scale = pass->row_scale[i];
    double log_scale = scale > 0 ? log(scale) : log(gibbs->problem->a[i]) + log_share(gibbs, i, 0);
    return gibbs->eps * log_scale - gibbs->peak[i];
}

/* Sets the sums to eps log(K' row_scale), less the levels. */
static void sum_grid_cols(const Sweep *sweep, Chunk *chunk) {
    const Gibbs *gibbs = sweep->gibbs;
    for (int32_t i = 0; i < gibbs->problem->cost.rows; i++)
        gibbs->of_rows[i] = row_level(gibbs, sweep->pass, i);
    grid_sum(&gibbs->grid, gibbs->kernels, gibbs->eps, 1, NO_AXIS, gibbs->of_rows, chunk->sums);
}

static void pass_on_grid(const Sweep *sweep, Chunk *chunk) {
    const Gibbs *gibbs = sweep->gibbs;
    const Cost *cost = &gibbs->problem->cost;
    sum_grid_rows(gibbs, sweep->pass, NO_AXIS);
    for (int32_t i = 0; i < cost->rows; i++)
        scale_row(sweep, chunk, i, gibbs->of_rows[i]);
    sum_grid_cols(sweep, chunk);
    for (int32_t j = 0; j < cost->cols; j++)
        chunk->sums[j] = exp((chunk->sums[j] + gibbs->level[j]) / gibbs->eps);
    totals_of(gibbs, chunk)[BLOCKS] = (double)(cost->rows * blocks_per_row(gibbs));
    totals_of(gibbs, chunk)[OVERFLOWS] = 1;
}

static void build_on_grid(const Sweep *sweep, Chunk *chunk) {
    const Gibbs *gibbs = sweep->gibbs;
    grid_sum(&gibbs->grid, gibbs->kernels, gibbs->eps, 0, NO_AXIS, gibbs->level, gibbs->peak);
    pass_on_grid(sweep, chunk);
}

static void pass_step(const Sweep *sweep, Chunk *chunk, int32_t i, const double *cost,
                      BlockRow *spare) {
    balance_row(sweep, chunk, i, row_of(sweep->gibbs, i, cost, spare));
}

/* A chunk gives up as soon as it is on course to overflow, so that little memory is touched. */
static bool has_room(const Gibbs *gibbs, const Chunk *chunk, int32_t i) {
    int64_t rows = chunk->end - chunk->begin;
    int64_t due = chunk->room * MIN(rows, 9 * (i - chunk->begin) / 8 + rows / 16 + 1) / rows;
    return totals_of(gibbs, chunk)[OVERFLOWS] == 0 && chunk->used + blocks_per_row(gibbs) <= due;
}

static void build_step(const Sweep *sweep, Chunk *chunk, int32_t i, const double *cost,
                       BlockRow *spare) {
    const Gibbs *gibbs = sweep->gibbs;
    gibbs->peak[i] = gibbs->kernels->row_peak(cost, gibbs->level, gibbs->problem->cost.cols);
    BlockRow *row = spare;
    if (has_room(gibbs, chunk, i)) {
        double *values = gibbs->store.data;
        int32_t *cols =
            (int32_t *)(values + gibbs->chunks[gibbs->chunk_count].first_block * ROW_BLOCK);
        int64_t first = chunk->first_block + chunk->used;
        row = gibbs->rows + i;
        *row = (BlockRow){.cols = cols + first, .values = values + first * ROW_BLOCK};
    } else {
        totals_of(gibbs, chunk)[OVERFLOWS] = 1;
    }
    build_row(gibbs, i, cost, row);
    chunk->used += row->count;
    balance_row(sweep, chunk, i, row);
}

static const double *finish_pass(const Gibbs *gibbs, Pass *pass) {
    const double *totals = sweep_totals(gibbs, 0);
    double scalings = 0;
    for (int32_t j = 0; j < gibbs->problem->cost.cols; j++) {
        pass->col_sums[j] = gibbs->chunks->sums[j] * pass->scaling[j];
        scalings += pass->scaling[j];
    }
    pass->objective = totals[OBJECTIVE];
    pass->mass = totals[MASS];
    pass->dropped = totals[DROPPED] * scalings * exp(-gibbs->depth);
    return totals;
}

otis_code gibbs_build(Gibbs *gibbs, Pass *pass, const Poll *poll, otis_error *error) {
    int32_t cols = gibbs->problem->cost.cols;
    for (int64_t j = 0; j < padded(cols); j++)
        pass->scaling[j] = j < cols;
    for (int k = 0; k < gibbs->chunk_count; k++)
        gibbs->chunks[k].used = 0;
    gibbs->on_grid = grid_pays(&gibbs->grid, gibbs->eps, gibbs->depth, gibbs->goal);
    TRY(sweep_rows(&(Sweep){gibbs, true, build_step, build_on_grid, .pass = pass}, 0, poll, error));
    const double *totals = finish_pass(gibbs, pass);
    gibbs->stored = totals[OVERFLOWS] == 0;
    gibbs->blocks = (int64_t)totals[BLOCKS];
    return OTIS_OK;
}

otis_code gibbs_pass(Gibbs *gibbs, Pass *pass, const Poll *poll, otis_error *error) {
    TRY(sweep_rows(&(Sweep){gibbs, !gibbs->stored, pass_step, pass_on_grid, .pass = pass}, 0, poll,
                   error));
    finish_pass(gibbs, pass);
    return OTIS_OK;
}

static void evaluate_step(const Sweep *sweep, Chunk *chunk, int32_t i, const double *cost,
                          BlockRow *spare) {
    const Gibbs *gibbs = sweep->gibbs;
    const BlockRow *row = row_of(gibbs, i, cost, spare);
    double scale = sweep->pass->row_scale[i];
    double value = scale * gibbs->kernels->row_dot(row, sweep->pass->scaling, cost);
    sweep->out[i] = scale * gibbs->kernels->row_dot(row, sweep->pass->scaling, NULL);
    totals_of(gibbs, chunk)[VALUE] += value;
    totals_of(gibbs, chunk)[SIZE] += fabs(value);
}

static void evaluate_on_grid(const Sweep *sweep, Chunk *chunk) {
    const Gibbs *gibbs = sweep->gibbs;
    double *totals = totals_of(gibbs, chunk);
    for (int axis = NO_AXIS; axis < gibbs->grid.axes; axis++) {
        sum_grid_rows(gibbs, sweep->pass, axis);
        for (int32_t i = 0; i < gibbs->problem->cost.rows; i++) {
            double sum = sweep->pass->row_scale[i] * gibbs->of_rows[i];
            if (axis == NO_AXIS)
                sweep->out[i] = sum;
            else
                totals[SIZE] = totals[VALUE] += sum;
        }
    }
}

otis_code gibbs_evaluate(Gibbs *gibbs, const Pass *plan, double *row_sums, double *value,
                         double *size, const Poll *poll, otis_error *error) {
    TRY(sweep_rows(&(Sweep){gibbs, true, evaluate_step, evaluate_on_grid, plan, .out = row_sums}, 0,
                   poll, error));
    const double *totals = sweep_totals(gibbs, padded(gibbs->problem->cost.cols));
    *value = totals[VALUE];
    *size = totals[SIZE];
    return OTIS_OK;
}

static void peak_step(const Sweep *sweep, Chunk *chunk, int32_t i, const double *cost,
                      BlockRow *spare) {
    (void)spare;
    const Gibbs *gibbs = sweep->gibbs;
    const Entropic *problem = gibbs->problem;
    double offset = row_level(gibbs, sweep->pass, i);
    double *restrict peaks = chunk->sums;
    for (int32_t j = 0; isfinite(offset) && j < problem->cost.cols; j++)
        peaks[j] = MAX(peaks[j], offset - cost[j]);
}

otis_code gibbs_column_peaks(Gibbs *gibbs, const Pass *plan, double *peaks, const Poll *poll,
                             otis_error *error) {
    int32_t cols = gibbs->problem->cost.cols;
    TRY(sweep_rows(&(Sweep){gibbs, true, peak_step, sum_grid_cols, .pass = plan}, -INFINITY, poll,
                   error));
    memcpy(peaks, gibbs->chunks->sums, cols * sizeof *peaks);
    for (int k = 1; k < gibbs->chunk_count; k++)
        for (int32_t j = 0; j < cols; j++)
            peaks[j] = MAX(peaks[j], gibbs->chunks[k].sums[j]);
    share_max(gibbs->problem->share, peaks, cols);
    for (int32_t j = 0; j < cols; j++)
        peaks[j] = (peaks[j] + gibbs->level[j]) / gibbs->eps;
    return OTIS_OK;
}

static void visit_step(const Sweep *sweep, Chunk *chunk, int32_t i, const double *cost,
                       BlockRow *spare) {
    (void)chunk;
    sweep->visitor.take(sweep->visitor.context, i, row_of(sweep->gibbs, i, cost, spare));
}

otis_code gibbs_visit(Gibbs *gibbs, RowVisitor visitor, const Poll *poll, otis_error *error) {
    return sweep_rows(&(Sweep){gibbs, !gibbs->stored, visit_step, .visitor = visitor}, 0, poll,
                      error);
}
