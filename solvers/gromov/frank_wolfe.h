/* Frank-Wolfe with pairwise steps (Lacoste-Julien and Jaggi, 2015) on the fused problem, for any
 * loss and any set of plans. */
#pragma once

#include "solvers/gromov/gradient.h"
#include "solvers/gromov/linear_step.h"
#include "solvers/gromov/mixture.h"

/* A workspace. Set the `kernels` of the first two and zero the rest. */
typedef struct {
    Simplex simplex;
    Gradient gradient;
    Mixture mixture;
    Partial partial;
    Buffer product; /* the entries of a b' */
} FrankWolfe;

typedef struct {
    double tol;       /* on the gap, relative to the objective */
    int64_t max_iter; /* 0: no limit */
} Stopping;

/* A gap is never asked to be below these shares of the objective and of the energy: they are
 * rounding, and rounding squared. The absolute loss, which squares nothing, stops at the first. */
static const double LEAST_TOL = 1e-13;
static const double LEAST_GAP_IN_ENERGY = 1e-26;

/* Descends to a stationary point from any feasible plan, or for NULL from the vertex of the
 * simplex's basis. That basis then serves every linear step. Where a marginal is free, it takes a
 * plan, after linear_step_begin. The plan is the workspace's, until its next use. */
otis_code frank_wolfe_descend(FrankWolfe *work, const Problem *problem, const Plan *start,
                              Stopping stopping, const Poll *poll, Solution *solution,
                              otis_error *error);

void frank_wolfe_free(FrankWolfe *work);
