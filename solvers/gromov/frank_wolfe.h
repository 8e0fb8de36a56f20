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

/* What the gap may be through rounding alone, since the objective is a difference of terms of this
 * size: `linear` is (1 - alpha) <M, P>, and `energy` is alpha (a' C^2 a + b' D^2 b). */
static inline double gap_rounding(double linear, double energy) {
    return 1e-13 * (linear + energy);
}

/* Descends from the vertex of the simplex's basis to a stationary point. That basis then serves
 * every linear step. The plan is the workspace's, until its next use. */
otis_code frank_wolfe_descend(FrankWolfe *work, const Problem *problem, Stopping stopping,
                              const Poll *poll, Solution *solution, otis_error *error);

void frank_wolfe_free(FrankWolfe *work);
