#include "framework/solve.h"

#include <math.h>

#include "framework/initial_plan.h"

otis_code solve_task(const Team *team, const Task *task, Pool *pool, otis_solution *solution,
                     otis_error *error) {
    *solution = (otis_solution){.bound = NAN};
    REQUIRE(!task->extras.init || task->comparison.settings.rho == 0, error,
            "--init takes a plan that meets the marginals, so it cannot go with --rho");
    TRY(team_agree(team, task->extras.init ? initial_plan_check(task, error) : OTIS_OK, error));
    if (is_regularised(&task->comparison.settings) && task_is_linear(task))
        return solve_regularised(team, task, pool, solution, error);
    return (task->cost ? solve_matrix : solve_spaces)(team, task, pool, solution, error);
}
