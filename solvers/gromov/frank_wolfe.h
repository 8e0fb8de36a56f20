/* Frank-Wolfe with pairwise steps (Lacoste-Julien and Jaggi, 2015) on the fused problem. */
#pragma once

#include "solvers/gromov/gradient.h"
#include "solvers/gromov/mixture.h"
#include "solvers/transport/simplex.h"

/* A workspace. Set the `kernels` of the first two and zero the rest. */
typedef struct {
    Simplex simplex;
    Gradient gradient;
    Mixture mixture;
} FrankWolfe;

typedef struct {
    double tol;       /* on the gap, relative to the objective */
    int64_t max_iter; /* 0: no limit */
} Stopping;

/* A gap is never asked to be below these shares of the objective and of the energy, which is
 * alpha (a' C^2 a + b' D^2 b): they are rounding, and rounding squared. */
static const double LEAST_TOL = 1e-13;
static const double LEAST_GAP_IN_ENERGY = 1e-26;

/* Descends to a stationary point from any feasible plan, or for NULL from the vertex of the
 * simplex's basis. That basis then serves every linear step. The plan is the workspace's, until its
 * next use. */
otis_code frank_wolfe_descend(FrankWolfe *work, const Problem *problem, const Plan *start,
                              Stopping stopping, const Poll *poll, Solution *solution,
                              otis_error *error);

void frank_wolfe_free(FrankWolfe *work);
