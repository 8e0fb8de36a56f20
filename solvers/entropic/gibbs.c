#include "solvers/entropic/gibbs.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum { MOST_CHUNKS = 64, ENTRIES_PER_CHUNK = 500000, BLOCKS_FOR_THREADS = 30000 };

/* A kernel of more bytes than this, and than its stored costs, is not stored. */
static const double MOST_STORED_BYTES = 2e9;

/* What follows the column sums, so that one message carries all. */
enum { OBJECTIVE, MASS, DROPPED, BLOCKS, OVERFLOWS, VALUE, SIZE };

typedef struct GibbsChunk {
    int32_t begin;
    int32_t end;
    double *sums;
    int64_t first_block; /* of its part of the store */
    int64_t room;
    int64_t used;
} Chunk;

/* What a thread works in. */
typedef struct {
    double *costs; /* a group of rows */
    BlockRow row;
} Bench;

/* One walk over all rows. */
typedef struct Sweep {
    Gibbs *gibbs;
    bool needs_costs;
    void (*step)(const struct Sweep *sweep, Chunk *chunk, int32_t i, const double *cost,
                 BlockRow *spare);
    const Pass *pass;
    double *out;
    RowVisitor visitor;
} Sweep;

static int64_t blocks_per_row(const Gibbs *gibbs) {
    return padded(gibbs->problem->cost.cols) / ROW_BLOCK;
}

static int64_t bench_size(const Gibbs *gibbs) {
    return (ROW_GROUP + 2) * padded(gibbs->problem->cost.cols);
}

static Bench bench_of(const Gibbs *gibbs, int thread) {
    int64_t stride = padded(gibbs->problem->cost.cols);
    double *costs = gibbs->chunks[gibbs->chunk_count].sums + thread * bench_size(gibbs);
    double *values = costs + ROW_GROUP * stride;
    return (Bench){costs, {.cols = (int32_t *)(values + stride), .values = values}};
}

static int thread_count(const Gibbs *gibbs) {
    return MAX(1, MIN(gibbs->threads, gibbs->chunk_count));
}

static double store_bytes(int64_t rows, int64_t cols, bool of_matrix) {
    double dense = (double)rows * (double)padded(cols) * (sizeof(double) + 0.5);
    return of_matrix ? dense : MIN(dense, MOST_STORED_BYTES);
}

/* The store is only address space until it is used. */
static otis_code reserve_store(Gibbs *gibbs, otis_error *error) {
    const Cost *cost = &gibbs->problem->cost;
    double share = store_bytes(cost->rows, cost->cols, cost->stored) /
                   MAX(1, store_bytes(cost->rows, cost->cols, true));
    int64_t blocks = 0;
    for (Chunk *chunk = gibbs->chunks; chunk < gibbs->chunks + gibbs->chunk_count; chunk++) {
        chunk->first_block = blocks;
        chunk->room =
            (int64_t)(share * (double)((chunk->end - chunk->begin) * blocks_per_row(gibbs)));
        blocks += chunk->room;
    }
    gibbs->chunks[gibbs->chunk_count].first_block = blocks;
    char *bytes;
    return scratch_reserve(&gibbs->store, (void *)&bytes, blocks + 1,
                           ROW_BLOCK * sizeof(double) + sizeof(int32_t), error);
}

otis_code gibbs_reset(Gibbs *gibbs, const Entropic *problem, otis_error *error) {
    int64_t rows = problem->cost.rows;
    int64_t stride = padded(problem->cost.cols);
    int64_t groups = padded(rows) / ROW_GROUP;
    gibbs->problem = problem;
    gibbs->chunk_count =
        (int)MAX(1, MIN(MIN(MOST_CHUNKS, groups / 2), rows * stride / ENTRIES_PER_CHUNK));
    int64_t count = gibbs->chunk_count;
    int64_t reals = 2 * stride + padded(rows) + count * (stride + PASS_TOTALS) +
                    thread_count(gibbs) * bench_size(gibbs);
    char *bytes;
    TRY(scratch_reserve(
        &gibbs->arrays, (void *)&bytes,
        reals * sizeof(double) + (count + 1) * sizeof(Chunk) + rows * sizeof(BlockRow), 1, error));
    gibbs->level = (double *)bytes;
    gibbs->log_target = gibbs->level + stride;
    gibbs->peak = gibbs->log_target + stride;
    gibbs->chunks = (Chunk *)(gibbs->level + reals);
    gibbs->rows = (BlockRow *)(gibbs->chunks + count + 1);
    for (int64_t k = 0; k <= count; k++)
        gibbs->chunks[k] = (Chunk){(int32_t)(groups * k / count * ROW_GROUP),
                                   (int32_t)MIN(rows, groups * (k + 1) / count * ROW_GROUP),
                                   .sums = gibbs->peak + padded(rows) + k * (stride + PASS_TOTALS)};
    for (int64_t j = problem->cost.cols; j < stride; j++) {
        gibbs->level[j] = NAN;
        gibbs->log_target[j] = 0;
    }
    return reserve_store(gibbs, error);
}

/* Only the calling thread polls. */
static void sweep_chunk(const Sweep *sweep, Chunk *chunk, int thread, const Poll *poll,
                        _Atomic bool *stopped) {
    const Gibbs *gibbs = sweep->gibbs;
    const Cost *cost = &gibbs->problem->cost;
    int64_t stride = padded(cost->cols);
    Bench bench = bench_of(gibbs, thread);
    bool in_place = cost->stored && cost->stride >= stride;
    for (int32_t first = chunk->begin; first < chunk->end && !*stopped; first += ROW_GROUP) {
        int32_t count = MIN(ROW_GROUP, chunk->end - first);
        if (sweep->needs_costs && !in_place)
            cost_fill(gibbs->kernels, cost, first, count, bench.costs);
        for (int32_t k = 0; k < count; k++)
            sweep->step(sweep, chunk, first + k,
                        in_place ? cost->stored + (first + k) * cost->stride
                                 : bench.costs + k * stride,
                        &bench.row);
        if (thread == 0 && first % (8 * ROW_GROUP) == 0 && poll_caller(poll, NULL) != OTIS_OK)
            *stopped = true;
    }
}

/* Each chunk's sums begin at `start`. */
static otis_code sweep_rows(const Sweep *sweep, double start, const Poll *poll, otis_error *error) {
    const Gibbs *gibbs = sweep->gibbs;
    int64_t stride = padded(gibbs->problem->cost.cols);
    _Atomic bool stopped = false;
    for (Chunk *chunk = gibbs->chunks; chunk < gibbs->chunks + gibbs->chunk_count; chunk++)
        for (int64_t j = 0; j < stride + PASS_TOTALS; j++)
            chunk->sums[j] = start;
    if (thread_count(gibbs) > 1 && !sweep->visitor.in_order &&
        (sweep->needs_costs || gibbs->blocks > BLOCKS_FOR_THREADS)) {
#pragma omp parallel for num_threads(thread_count(gibbs)) schedule(dynamic)
        for (int k = 0; k < gibbs->chunk_count; k++)
            sweep_chunk(sweep, gibbs->chunks + k, omp_get_thread_num(), poll, &stopped);
    } else {
        for (int k = 0; k < gibbs->chunk_count; k++)
            sweep_chunk(sweep, gibbs->chunks + k, 0, poll, &stopped);
    }
    otis_code code = stopped ? ERROR(error, OTIS_STOPPED, "stopped on request") : OTIS_OK;
    return share_agree(gibbs->problem->share, code, error);
}

/* Adds up the chunks' sums from `first` on, over all processes. Returns the totals. */
static const double *add_chunks(const Gibbs *gibbs, int64_t first) {
    int64_t stride = padded(gibbs->problem->cost.cols);
    double *restrict sums = gibbs->chunks->sums;
    for (const Chunk *chunk = gibbs->chunks + 1; chunk < gibbs->chunks + gibbs->chunk_count;
         chunk++)
        for (int64_t j = first; j < stride + PASS_TOTALS; j++)
            sums[j] += chunk->sums[j];
    share_sum(gibbs->problem->share, sums + first, stride + PASS_TOTALS - first);
    return sums + stride;
}

static double *totals_of(const Gibbs *gibbs, const Chunk *chunk) {
    return chunk->sums + padded(gibbs->problem->cost.cols);
}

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

/* A row whose pairs are all forbidden has no entries, and sends nothing. */
static void balance_row(const Sweep *sweep, Chunk *chunk, int32_t i, const BlockRow *row) {
    const Gibbs *gibbs = sweep->gibbs;
    const Entropic *problem = gibbs->problem;
    sweep->pass->row_scale[i] = sweep->pass->row_sums[i] = 0;
    if (row->count == 0)
        return;
    double sum = gibbs->kernels->row_dot(row, sweep->pass->scaling, NULL);
    double log_sum = log(sum);
    double share = problem->row_kind == MARGIN_FIXED ? 1 : exp(log_share(gibbs, i, log_sum));
    double scale = sweep->pass->row_scale[i] = problem->a[i] * share / sum;
    gibbs->kernels->row_add(row, scale, chunk->sums);
    double *totals = totals_of(gibbs, chunk);
    totals[OBJECTIVE] += problem->a[i] * row_objective(gibbs, i, log_sum, share);
    totals[MASS] += sweep->pass->row_sums[i] = problem->a[i] * share;
    totals[DROPPED] += row->count < blocks_per_row(gibbs) ? scale : 0;
    totals[BLOCKS] += row->count;
}

static void pass_step(const Sweep *sweep, Chunk *chunk, int32_t i, const double *cost,
                      BlockRow *spare) {
    balance_row(sweep, chunk, i, row_of(sweep->gibbs, i, cost, spare));
}

/* A chunk gives up as soon as it is on course to overflow, so that little memory is touched. */
static bool has_room(const Gibbs *gibbs, const Chunk *chunk, int32_t i) {
    int64_t rows = chunk->end - chunk->begin;
    int64_t due = chunk->room * MIN(rows, 2 * (i - chunk->begin) + rows / 16 + 1) / rows;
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
    const double *totals = add_chunks(gibbs, 0);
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
    TRY(sweep_rows(&(Sweep){gibbs, true, build_step, .pass = pass}, 0, poll, error));
    const double *totals = finish_pass(gibbs, pass);
    gibbs->stored = totals[OVERFLOWS] == 0;
    gibbs->blocks = (int64_t)totals[BLOCKS];
    return OTIS_OK;
}

otis_code gibbs_pass(Gibbs *gibbs, Pass *pass, const Poll *poll, otis_error *error) {
    TRY(sweep_rows(&(Sweep){gibbs, !gibbs->stored, pass_step, .pass = pass}, 0, poll, error));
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

otis_code gibbs_evaluate(Gibbs *gibbs, const Pass *plan, double *row_sums, double *value,
                         double *size, const Poll *poll, otis_error *error) {
    TRY(sweep_rows(&(Sweep){gibbs, true, evaluate_step, plan, .out = row_sums}, 0, poll, error));
    const double *totals = add_chunks(gibbs, padded(gibbs->problem->cost.cols));
    *value = totals[VALUE];
    *size = totals[SIZE];
    return OTIS_OK;
}

static void peak_step(const Sweep *sweep, Chunk *chunk, int32_t i, const double *cost,
                      BlockRow *spare) {
    (void)spare;
    const Gibbs *gibbs = sweep->gibbs;
    const Entropic *problem = gibbs->problem;
    double scale = sweep->pass->row_scale[i];
    double log_scale = scale > 0 ? log(scale) : log(problem->a[i]) + log_share(gibbs, i, 0);
    double offset = gibbs->eps * log_scale - gibbs->peak[i];
    double *restrict peaks = chunk->sums;
    for (int32_t j = 0; isfinite(offset) && j < problem->cost.cols; j++)
        peaks[j] = MAX(peaks[j], offset - cost[j]);
}

otis_code gibbs_column_peaks(Gibbs *gibbs, const Pass *plan, double *peaks, const Poll *poll,
                             otis_error *error) {
    int32_t cols = gibbs->problem->cost.cols;
    TRY(sweep_rows(&(Sweep){gibbs, true, peak_step, .pass = plan}, -INFINITY, poll, error));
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

void gibbs_free(Gibbs *gibbs) {
    scratch_free(&gibbs->arrays);
    scratch_free(&gibbs->store);
}

double gibbs_bytes(int64_t rows, int64_t cols) {
    return store_bytes(rows, cols, false) + 1000.0 * (double)(rows + cols);
}
