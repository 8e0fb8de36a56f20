/* The answer to a task in the user's numbering, made from what a solver found in its own. */
#pragma once

#include "framework/task.h"
#include "framework/team.h"

/* Copies a plan whose rows and columns are places in `rows` and `cols`, which it renumbers and
 * sorts. `pool` owns the copy. */
otis_code solution_take_plan(const Task *task, Plan plan, const Subset sides[2], Pool *pool,
                             otis_solution *solution, otis_error *error);

/* Copies the potentials of those points, which are 0 if NULL, and gives each point of weight 0 the
 * highest one that keeps u_i + v_j <= cost_ij. `team` is this rank alone. */
otis_code solution_take_potentials(const Team *team, const Task *task, const Solution *found,
                                   const Subset sides[2], Pool *pool, otis_solution *solution,
                                   otis_error *error);
