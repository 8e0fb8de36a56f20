/* The costs of a transport problem: stored, or computed from points as they are needed. */
#pragma once

#include "solvers/kernels/kernels.h"

/* Every array is borrowed. */
typedef struct {
    int32_t rows;
    int32_t cols;

    /* Of any alignment. INFINITY forbids a pair. NULL for costs from points. */
    const double *stored;
    int64_t stride;

    /* cost_ij = scale sum_k term(x_ki, y_kj) */
    Term term;
    double scale;
    int64_t depth;
    const double *x; /* padded, depth x rows */
    const double *y; /* padded, depth x cols */
} Cost;

/* Writes `count` rows from `first` on, which is a multiple of 8. `out` is padded, with room for
 * padded(count) rows. */
void cost_fill(const Kernels *kernels, const Cost *cost, int32_t first, int32_t count, double *out);

typedef struct {
    int32_t first_row;
    int32_t rows;
    int32_t first_col;
    int32_t cols;
} CostBlock;

/* The same for a block of costs from points. Its first column too is a multiple of 8. */
void cost_fill_block(const Kernels *kernels, const Cost *cost, CostBlock block, double *out);

double cost_of_points(const Cost *cost, int32_t row, int32_t col);

/* One entry, as cost_fill gives it but for rounding. */
static inline double cost_at(const Cost *cost, int32_t row, int32_t col) {
    return cost->stored ? cost->stored[row * cost->stride + col] : cost_of_points(cost, row, col);
}

/* The costs of the listed rows and columns, in arrays that `pool` owns. */
otis_code cost_gather(const Cost *cost, const int32_t *rows, int32_t row_count, const int32_t *cols,
                      int32_t col_count, Pool *pool, Cost *part, otis_error *error);

/* A cycle has at most min(rows, cols) arcs that lose mass. So if no cost is below range.low, and
 * some plan uses none above range.high, no optimal plan uses one above this. */
static inline double cost_ceiling(const Cost *cost, Range range) {
    return range.low + 2.0 * MIN(cost->rows, cost->cols) * (range.high - range.low);
}
