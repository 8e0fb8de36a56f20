#include "solvers/entropic/sweep.h"

#include <math.h>
#include <omp.h>

enum { MOST_CHUNKS = 64, ENTRIES_PER_CHUNK = 500000, BLOCKS_FOR_THREADS = 30000 };

/* A kernel of more bytes than this, and than its stored costs, is not stored. */
static const double MOST_STORED_BYTES = 2e9;

/* What a thread works in. */
typedef struct {
    double *costs; /* a group of rows */
    BlockRow row;
} Bench;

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
    int64_t reals = 3 * stride + 2 * padded(rows) + count * (stride + PASS_TOTALS) +
                    thread_count(gibbs) * bench_size(gibbs);
    char *bytes;
    TRY(scratch_reserve(
        &gibbs->arrays, (void *)&bytes,
        reals * sizeof(double) + (count + 1) * sizeof(Chunk) + rows * sizeof(BlockRow), 1, error));
    gibbs->level = (double *)bytes;
    gibbs->log_target = gibbs->level + stride;
    gibbs->of_cols = gibbs->log_target + stride;
    gibbs->of_rows = gibbs->of_cols + stride;
    gibbs->peak = gibbs->of_rows + padded(rows);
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
    gibbs->on_grid = false;
    gibbs->goal = 0;
    TRY(grid_find(&gibbs->grid, &problem->cost, MAX(1, gibbs->threads), error));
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

otis_code sweep_rows(const Sweep *sweep, double start, const Poll *poll, otis_error *error) {
    const Gibbs *gibbs = sweep->gibbs;
    int64_t stride = padded(gibbs->problem->cost.cols);
    _Atomic bool stopped = false;
    for (Chunk *chunk = gibbs->chunks; chunk < gibbs->chunks + gibbs->chunk_count; chunk++)
        for (int64_t j = 0; j < stride + PASS_TOTALS; j++)
            chunk->sums[j] = start;
    if (gibbs->on_grid && sweep->on_grid) {
        sweep->on_grid(sweep, gibbs->chunks);
        stopped = poll_caller(poll, NULL) != OTIS_OK;
    } else if (thread_count(gibbs) > 1 && !sweep->visitor.in_order &&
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

const double *sweep_totals(const Gibbs *gibbs, int64_t first) {
    int64_t stride = padded(gibbs->problem->cost.cols);
    double *restrict sums = gibbs->chunks->sums;
    for (const Chunk *chunk = gibbs->chunks + 1; chunk < gibbs->chunks + gibbs->chunk_count;
         chunk++)
        for (int64_t j = first; j < stride + PASS_TOTALS; j++)
            sums[j] += chunk->sums[j];
    share_sum(gibbs->problem->share, sums + first, stride + PASS_TOTALS - first);
    return sums + stride;
}

void gibbs_free(Gibbs *gibbs) {
    grid_free(&gibbs->grid);
    scratch_free(&gibbs->arrays);
    scratch_free(&gibbs->store);
}

double gibbs_bytes(int64_t rows, int64_t cols) {
    return store_bytes(rows, cols, false) + 1000.0 * (double)(rows + cols);
}
