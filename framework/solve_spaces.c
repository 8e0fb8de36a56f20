/* One pair of spaces, through the table of metrics. */
#include <math.h>

#include "framework/dataset.h"
#include "framework/pair.h"
#include "framework/solution.h"
#include "framework/solve.h"

typedef struct {
    const Task *task;
    Dataset dataset;
    PairSolvers solvers;
    Solution found;
} Run;

static void run_free(Run *run) {
    dataset_free(&run->dataset);
    pair_solvers_free(&run->solvers);
}

static otis_code solve(void *context, int64_t unit, int thread, const Poll *poll, Buffer *output,
                       otis_error *error) {
    (void)unit, (void)output;
    Run *run = context;
    const Prepared *spaces = run->dataset.spaces;
    TRY(pair_solve(&run->solvers, thread, &run->task->comparison, spaces, spaces + 1, poll,
                   &run->found, error));
    if (prepared_compare(spaces, spaces + 1) > 0)
        run->found = (Solution){run->found.value, run->found.status, run->found.plan, run->found.v,
                                run->found.u};
    return OTIS_OK;
}

static bool still_wanted(void *context) {
    const otis_settings *settings = &((const Run *)context)->task->comparison.settings;
    return !settings->progress || settings->progress(settings->progress_context, 0);
}

static otis_code solve_here(const Team *team, const Task *task, Pool *pool, otis_solution *solution,
                            otis_error *error) {
    SCOPED(run_free) Run run = {.task = task};
    TRY(dataset_check_memory(&task->comparison, 1, error));
    TRY(dataset_prepare(team, &task->comparison, &run.dataset, error));
    TRY(pair_solvers_init(&run.solvers, 1, team->kernels, error));
    run.solvers.threads[0].work.fused.starts.frank_wolfe.simplex.threads = team->threads;
    TRY(team_map(team, &(Job){1, &run, solve, .tick = still_wanted}, error));
    const Prepared *spaces = run.dataset.spaces;
    Subset sides[2] = {{0, spaces[0].size, spaces[0].origin},
                       {1, spaces[1].size, spaces[1].origin}};
    *solution = (otis_solution){run.found.value, run.found.status, .bound = NAN};
    TRY(solution_take_plan(task, run.found.plan, sides, pool, solution, error));
    if (!task_has_potentials(task))
        return OTIS_OK;
    return solution_take_potentials(team, task, &run.found, sides, pool, solution, error);
}

otis_code solve_spaces(const Team *team, const Task *task, Pool *pool, otis_solution *solution,
                       otis_error *error) {
    Team local = team_local(team);
    return team_agree(
        team, team->rank == 0 ? solve_here(&local, task, pool, solution, error) : OTIS_OK, error);
}
