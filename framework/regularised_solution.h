/* From what a regularised solver leaves to a solution in the user's numbers. */
#pragma once

#include "framework/task.h"

/* `sides` are the points that were solved for, in the solver's order. `pool` owns the arrays. The
 * plan is dense if that is of a useful size, else sparse if that is, else left out for its map.
 * For a task that is spread it is collective, and sides[0] are this rank's points. */
otis_code regularised_solution(const Task *task, Regularised *work, const SinkhornReport *report,
                               const Subset sides[2], const Poll *poll, Pool *pool,
                               otis_solution *solution, otis_error *error);
