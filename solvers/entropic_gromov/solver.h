/* One descent of entropic GW or FGW, whose rows may be spread over processes. */
#pragma once

#include "core/plan.h"
#include "solvers/entropic_gromov/spectral_start.h"

/* A workspace. {0} is empty. */
typedef struct {
    Descent descent; /* on the objective */
    Descent sketched;
    Sketch sketch;
    Objective objective;
} GromovSolver;

enum { PRODUCT_START = -1 };

typedef struct {
    double tol;       /* on the marginals; it also sets how far a plain step may move the plan */
    int64_t max_iter; /* steps, each with one Sinkhorn; 0 is no limit */
    uint64_t seed;
    int64_t start;    /* that, or as in spectral_start; unread if there is a plan */
    const Plan *plan; /* this process's rows, numbered from 0; of mass 1 if the margins are soft */
} GromovSettings;

/* Collective. Leaves the plan in `sinkhorn`, for entropic_plan.h. The report counts steps, and has
 * no potentials and no sums. Its value is by the fast formula, with an error near 1e-15 times
 * `objective.terms.energy`, and is never negative. */
otis_code gromov_solve(GromovSolver *work, Sinkhorn *sinkhorn, const EntropicGromov *problem,
                       GromovSettings settings, const Poll *poll, SinkhornReport *report,
                       otis_error *error);

/* Sets the report's two values from the objective's terms. */
void gromov_add_up(const Objective *objective, SinkhornReport *report);

/* What a descent takes, with its Sinkhorn, for so many rows of one process. */
double gromov_bytes(int64_t rows, int64_t cols);

void gromov_free(GromovSolver *work);
