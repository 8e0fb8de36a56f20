/* One problem on a team. */
#pragma once

#include "framework/task.h"
#include "framework/team.h"

/* The solution is rank 0's, and `pool` owns its arrays. Progress goes to the callback in the task's
 * settings. Only rank 0 needs an initial plan. For an exact problem with a cost matrix, `team` is
 * one rank. Where the task is spread, each rank has its own rows of the solution. */
otis_code solve_task(const Team *team, const Task *task, Pool *pool, otis_solution *solution,
                     otis_error *error);

/* Its cases. */
otis_code solve_spaces(const Team *team, const Task *task, Pool *pool, otis_solution *solution,
                       otis_error *error);
otis_code solve_regularised(const Team *team, const Task *task, Pool *pool, otis_solution *solution,
                            otis_error *error);
otis_code solve_matrix(const Team *team, const Task *task, Pool *pool, otis_solution *solution,
                       otis_error *error);
