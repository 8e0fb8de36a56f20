/* Entropic GW or FGW with its rows spread over the ranks. Points are taken as they come, with no
 * canonical order. */
#pragma once

#include "framework/task.h"

/* Whether two spaces are large enough. Smaller ones have starts that need the whole of both. */
bool spread_gromov_suits(const otis_space spaces[2]);

/* Collective. The task has no initial plan and asks for no bound. `pool` owns the solution. */
otis_code spread_gromov_solve(const Team *team, const Task *task, Pool *pool,
                              otis_solution *solution, otis_error *error);
