/* W, GW and FGW between two prepared spaces: balanced, partial or semi-relaxed, with any loss. */
#pragma once

#include "solvers/gromov/nearest.h"
#include "solvers/gromov/starts.h"

/* A workspace, which only grows. It carries nothing from one pair to the next. */
typedef struct {
    Starts starts;
    Nearest nearest;
    Buffer factors;
    double *cost;
    int64_t capacity;
    Pool pool;
} Fused;

Fused fused_workspace(const Kernels *kernels);

/* What a workspace takes for a pair of these sizes. */
double fused_bytes(int64_t rows, int64_t cols, double alpha);

/* What a free marginal or another loss adds to that. */
double fused_variant_bytes(int64_t rows, int64_t cols, const otis_settings *settings);

/* (1 - alpha) M */
Cost fused_feature_cost(const Prepared *x, const Prepared *y, const otis_settings *settings);

/* Solves the problem at settings->alpha, with x as the rows. The plan is the workspace's, until its
 * next use. */
otis_code fused_solve(Fused *work, const Prepared *x, const Prepared *y,
                      const otis_settings *settings, Origin origin, const Poll *poll,
                      Solution *solution, otis_error *error);

/* Of the mass constraint, after a partial problem at alpha 0. */
static inline double fused_multiplier(const Fused *work) {
    return work->starts.frank_wolfe.partial.multiplier;
}

void fused_free(Fused *work);
