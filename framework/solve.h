/* One problem on a team. */
#pragma once

#include "framework/task.h"
#include "framework/team.h"

/* The solution is rank 0's, and `pool` owns its arrays. Progress goes to the callback in the task's
 * settings. */
otis_code solve_spaces(const Team *team, const Task *task, Pool *pool, otis_solution *solution,
                       otis_error *error);

/* Likewise for a task with a cost matrix. `team` is the rank that holds it, alone. */
otis_code solve_matrix(const Team *team, const Task *task, Pool *pool, otis_solution *solution,
                       otis_error *error);

static inline otis_code solve_task(const Team *team, const Task *task, Pool *pool,
                                   otis_solution *solution, otis_error *error) {
    return (task->cost ? solve_matrix : solve_spaces)(team, task, pool, solution, error);
}
