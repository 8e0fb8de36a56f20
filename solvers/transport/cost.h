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

/* One entry, as cost_fill gives it but for rounding. */
double cost_at(const Cost *cost, int32_t row, int32_t col);
