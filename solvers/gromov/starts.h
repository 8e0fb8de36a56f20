/* The starts of GW and FGW, and the best of the descents from them. Start k depends on the problem,
 * the seed and k alone, so more starts are never worse. */
#pragma once

#include "solvers/gromov/frank_wolfe.h"

/* A workspace. Set up `frank_wolfe` and zero the rest. */
typedef struct {
    FrankWolfe frank_wolfe;
    Buffer best;
    Buffer scratch;
} Starts;

/* The simplex has been reset for the problem. The plan is the workspace's, until its next use. */
otis_code starts_run(Starts *work, const Problem *problem, const otis_settings *settings,
                     const Poll *poll, Solution *best, otis_error *error);

void starts_free(Starts *work);
