/* The answer to a task in the user's numbering, made from what a solver found in its own. */
#pragma once

#include "framework/task.h"
#include "framework/team.h"

/* Copies the value, the status, the plan and any potentials of `found`, whose rows and columns are
 * places in `sides`; its plan is changed. A point that `sides` leave out gets the highest potential
 * that the constraints allow. `solution` has its multiplier, and `team` is this rank alone. */
otis_code solution_take(const Team *team, const Task *task, const Solution *found,
                        const Subset sides[2], Pool *pool, otis_solution *solution,
                        otis_error *error);

/* The plan alone, whose entries it changes. */
otis_code solution_take_plan(const Task *task, Plan plan, const Subset sides[2], Pool *pool,
                             otis_solution *solution, otis_error *error);
