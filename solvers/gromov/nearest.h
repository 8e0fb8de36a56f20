/* Semi-relaxed linear transport: with the second marginal free, each row takes its cheapest column.
 */
#pragma once

#include "solvers/transport/transport.h"

/* A workspace. {0} is empty. */
typedef struct {
    Buffer block; /* of rows of the cost */
    Buffer entries;
    Buffer potentials;
} Nearest;

/* The first of the lowest costs. */
static inline int32_t nearest_column(const double *costs, int32_t cols) {
    int32_t best = 0;
    double lowest = costs[0];
    for (int32_t j = 1; j < cols; j++) {
        best = costs[j] < lowest ? j : best;
        lowest = MIN(costs[j], lowest);
    }
    return best;
}

/* `a` sums to 1. The potentials are the lowest cost of each row, and v = 0. They and the plan are
 * the workspace's, until its next use. A row whose pairs are all forbidden makes the value
 * INFINITY. */
otis_code nearest_solve(Nearest *work, const Kernels *kernels, const Cost *cost, const double *a,
                        const Poll *poll, Solution *solution, otis_error *error);

void nearest_free(Nearest *work);
