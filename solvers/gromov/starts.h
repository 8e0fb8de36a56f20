/* The starts of GW and FGW, and the best of the descents from them. Start k depends on the problem,
 * the seed and k alone, so more starts are never worse. */
#pragma once

#include "solvers/gromov/frank_wolfe.h"

/* A workspace. Set up `frank_wolfe` and zero the rest. */
typedef struct {
    FrankWolfe frank_wolfe;
    Buffer best;
    Buffer scratch; /* for one vertex */
    Buffer search;
} Starts;

/* Where to descend from. {0} is every start. */
typedef struct {
    bool alone; /* only from this one: */
    int64_t start;
    const Plan *plan; /* only from this feasible plan, which may be changed, unless NULL */
} Origin;

int64_t starts_count(const Prepared *x, const Prepared *y, const otis_settings *settings);

/* A later start must win by more than rounding, so that ties go the same way in any units. */
static inline bool starts_beats(double value, double best) {
    return value < best * (1 - 1e-12);
}

/* The plan is the workspace's, until its next use. */
otis_code starts_run(Starts *work, const Problem *problem, const otis_settings *settings,
                     Origin origin, const Poll *poll, Solution *best, otis_error *error);

void starts_free(Starts *work);
