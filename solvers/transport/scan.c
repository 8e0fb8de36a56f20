#include "solvers/transport/scan.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#include "solvers/transport/boxes.h"

/* So many rows of computed costs stay in the first cache. */
enum { TILE_ROWS = 8 };

/* Below so many arcs, waking another thread costs more than it saves. */
static const double ARCS_PER_THREAD = 2e6;

static void fill_reals(double *values, int64_t count, double value) {
    for (int64_t k = 0; k < count; k++)
        values[k] = value;
}

typedef struct {
    const Scan *scan;
    const Cost *cost;
    const double *u;
    const double *v;
    ScanKind kind;
    const Box *boxes; /* of the runs of columns; NULL to see every arc */
    double *col_low;  /* these three are the thread's own */
    double *filled;
    double *column_terms;
} Pass;

static void scan_tile(Pass pass, CostBlock block) {
    const Cost *cost = pass.cost;
    Minima tile = {.rows = block.rows,
                   .cols = block.cols,
                   .first_row = block.first_row,
                   .first_col = block.first_col,
                   .u = pass.u + block.first_row,
                   .v = pass.v + block.first_col,
                   .row_low = pass.scan->row_low + (int64_t)block.first_row * ROW_CLASSES,
                   .col_low = pass.col_low + block.first_col,
                   .col_low_stride = pass.scan->width};
    if (cost->stored) {
        tile.cost = cost->stored + block.first_row * cost->stride + block.first_col;
        tile.stride = cost->stride;
    } else {
        cost_fill_block(pass.scan->kernels, cost, block, pass.filled);
        tile.cost = pass.filled;
        tile.stride = padded(block.cols);
    }
    pass.scan->kernels->lower_minima(&tile);
}

static int64_t count_runs(const Cost *cost) {
    return (cost->cols + BOX_COLS - 1) / BOX_COLS;
}

static CostBlock in_run(const Cost *cost, CostBlock block, int64_t run) {
    block.first_col = (int32_t)(run * BOX_COLS);
    block.cols = MIN(BOX_COLS, cost->cols - block.first_col);
    return block;
}

static void scan_block(Pass pass, CostBlock block) {
    CostBlock tile = block;
    for (int32_t i = 0; i < block.rows; i += TILE_ROWS) {
        tile.first_row = block.first_row + i;
        tile.rows = MIN(TILE_ROWS, block.rows - i);
        scan_tile(pass, tile);
    }
}

/* An arc of row i matters if c_ij - v_j is below level_i. */
static void find_levels(Pass pass, CostBlock block, double *level) {
    for (int64_t i = 0; i < block.rows; i++) {
        const double *low = pass.scan->row_low + (block.first_row + i) * ROW_CLASSES;
        double highest = pass.kind == SCAN_NEGATIVE ? 0 : low[0];
        for (int k = 1; pass.kind != SCAN_NEGATIVE && k < ROW_CLASSES; k++)
            highest = MAX(highest, low[k]);
        level[i] = MIN(pass.u[block.first_row + i] + highest, 1e307);
    }
}

/* The most promising run goes first, since what it finds rules out most others. */
static void scan_near(Pass pass, CostBlock block) {
    const Cost *cost = pass.cost;
    Box box = box_around(cost, true, block.first_row, block.rows);
    int64_t first = 0;
    double lowest = INFINITY;
    for (int64_t run = 0; run < count_runs(cost); run++) {
        const Box *other = pass.boxes + run;
        pass.column_terms[run] =
            box_column_term(cost, in_run(cost, block, run), &box, other, pass.v);
        double promise = pass.column_terms[run];
        for (int64_t k = 0; k < cost->depth; k++)
            promise += cost->scale * (box.center[k] - other->center[k]) *
                       (box.center[k] - other->center[k]);
        first = promise < lowest ? run : first;
        lowest = MIN(promise, lowest);
    }
    double level[BOX_ROWS];
    for (int64_t step = 0; step < count_runs(cost); step++) {
        int64_t run = (first + step) % count_runs(cost);
        CostBlock part = in_run(cost, block, run);
        if (step > 0 &&
            box_bound(cost, part, &box, pass.boxes + run, pass.column_terms[run], level) >= 0)
            continue;
        scan_block(pass, part);
        find_levels(pass, block, level);
    }
}

/* Stored rows are read whole, which is the order that memory serves fastest. */
static void scan_rows(Pass pass, int32_t first) {
    const Cost *cost = pass.cost;
    CostBlock block = {first, MIN(BOX_ROWS, cost->rows - first), 0, cost->cols};
    fill_reals(pass.scan->row_low + (int64_t)first * ROW_CLASSES, (int64_t)block.rows * ROW_CLASSES,
               INFINITY);
    if (cost->stored)
        scan_tile(pass, block);
    else if (pass.boxes)
        scan_near(pass, block);
    else
        for (int64_t run = 0; run < count_runs(cost); run++)
            scan_block(pass, in_run(cost, block, run));
}

static otis_code box_columns(Scan *scan, Pass *pass, otis_error *error) {
    Box *boxes;
    TRY(scratch_reserve(&scan->boxes, (void *)&boxes, count_runs(pass->cost), sizeof *boxes,
                        error));
    for (int64_t run = 0; run < count_runs(pass->cost); run++) {
        CostBlock block = in_run(pass->cost, (CostBlock){0}, run);
        boxes[run] = box_around(pass->cost, false, block.first_col, block.cols);
    }
    pass->boxes = boxes;
    return OTIS_OK;
}

otis_code scan_run(Scan *scan, const Cost *cost, const double *potential, ScanKind kind,
                   otis_error *error) {
    double arcs = (double)cost->rows * cost->cols;
    int threads = (int)MAX(1, MIN(scan->threads, arcs / ARCS_PER_THREAD));
    int64_t width = scan->width = round_up(cost->cols, ROW_CLASSES);
    int64_t per_thread =
        COL_CLASSES * width + (int64_t)TILE_ROWS * BOX_COLS + padded(count_runs(cost));
    double *v;
    TRY(scratch_reserve(&scan->memory, (void *)&v,
                        width + (int64_t)cost->rows * ROW_CLASSES + threads * per_thread, sizeof *v,
                        error));
    memcpy(v, potential, cost->cols * sizeof *v);
    fill_reals(v + cost->cols, width - cost->cols, NAN);
    scan->row_low = v + width;
    scan->col_low = scan->row_low + (int64_t)cost->rows * ROW_CLASSES;
    for (int thread = 0; thread < threads; thread++)
        fill_reals(scan->col_low + thread * per_thread, COL_CLASSES * width, INFINITY);
    Pass pass = {scan, cost, potential + cost->cols, v, .kind = kind};
    if (kind != SCAN_ALL && boxes_pay(cost))
        TRY(box_columns(scan, &pass, error));

#pragma omp parallel num_threads(threads) if (threads > 1) firstprivate(pass)
    {
        pass.col_low = scan->col_low + omp_get_thread_num() * per_thread;
        pass.filled = pass.col_low + COL_CLASSES * width;
        pass.column_terms = pass.filled + (int64_t)TILE_ROWS * BOX_COLS;
#pragma omp for schedule(dynamic)
        for (int32_t first = 0; first < cost->rows; first += BOX_ROWS)
            scan_rows(pass, first);
    }
    for (int thread = 1; thread < threads; thread++)
        for (int64_t k = 0; k < COL_CLASSES * width; k++)
            scan->col_low[k] = MIN(scan->col_low[k], scan->col_low[thread * per_thread + k]);
    return OTIS_OK;
}

double scan_lowest(const Scan *scan, const Cost *cost) {
    double lowest = INFINITY;
    for (int64_t k = 0; k < COL_CLASSES; k++)
        for (int32_t j = 0; j < cost->cols; j++)
            lowest = MIN(lowest, scan->col_low[k * scan->width + j]);
    return lowest;
}

/* Lists the places of the lowest `wanted` values below `limit`, in no order. Returns their number.
 */
static inline int pick_lowest(const double *values, int count, int wanted, double limit,
                              int *places) {
    int picked = 0;
    for (int k = 0; k < count; k++) {
        places[picked] = k;
        picked += values[k] < limit;
    }
    if (picked <= wanted)
        return picked;
    picked = 0;
    for (int k = 0; k < count; k++) {
        double below = 0;
#pragma omp simd reduction(+ : below)
        for (int other = 0; other < count; other++)
            below += values[other] < values[k] ? 1 : 0;
        places[picked] = k;
        picked += below < wanted;
    }
    return MIN(picked, wanted);
}

static int list_row(const Scan *scan, const Cost *cost, int32_t row, int wanted, double limit,
                    Arc *arcs) {
    const double *low = scan->row_low + (int64_t)row * ROW_CLASSES;
    int classes[ROW_CLASSES + 1];
    int count = pick_lowest(low, ROW_CLASSES, wanted, limit, classes);
    for (int k = 0; k < count; k++) {
        int32_t col = minimum_col(low[classes[k]], row, classes[k]);
        arcs[k] = (Arc){cost->cols + row, col, cost_at(cost, row, col)};
    }
    return count;
}

static int list_col(const Scan *scan, const Cost *cost, int32_t col, int wanted, double limit,
                    Arc *arcs) {
    double low[COL_CLASSES];
    for (int k = 0; k < COL_CLASSES; k++)
        low[k] = scan->col_low[k * scan->width + col];
    int classes[COL_CLASSES + 1];
    int count = pick_lowest(low, COL_CLASSES, wanted, limit, classes);
    for (int k = 0; k < count; k++) {
        int32_t row = minimum_row(low[classes[k]], col);
        arcs[k] = (Arc){cost->cols + row, col, cost_at(cost, row, col)};
    }
    return count;
}

otis_code scan_list(const Scan *scan, const Cost *cost, int per_row, int per_col, double limit,
                    Buffer *arcs, otis_error *error) {
    int64_t before = arcs->size / (int64_t)sizeof(Arc);
    int64_t most = (int64_t)cost->rows * per_row + (int64_t)cost->cols * per_col;
    TRY(buffer_resize(arcs, (before + most) * (int64_t)sizeof(Arc), error));
    Arc *next = (Arc *)arcs->data + before;
    for (int32_t i = 0; i < cost->rows; i++)
        next += list_row(scan, cost, i, per_row, limit, next);
    for (int32_t j = 0; j < cost->cols; j++)
        next += list_col(scan, cost, j, per_col, limit, next);
    arcs->size = (char *)next - (char *)arcs->data;
    return OTIS_OK;
}

void scan_tighten(const Scan *scan, const Cost *cost, bool rows, double *potential) {
    Arc arc = {0};
    for (int32_t i = 0; rows && i < cost->rows; i++)
        if (list_row(scan, cost, i, 1, INFINITY, &arc))
            potential[arc.row_node] = arc.cost - potential[arc.col];
    for (int32_t j = 0; !rows && j < cost->cols; j++)
        if (list_col(scan, cost, j, 1, INFINITY, &arc))
            potential[arc.col] = arc.cost - potential[arc.row_node];
}

void scan_free(Scan *scan) {
    scratch_free(&scan->memory);
    scratch_free(&scan->boxes);
}
