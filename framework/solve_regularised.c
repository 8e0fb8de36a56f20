/* One regularised linear problem. Its points are taken as they come, with no canonical order. */
#include "framework/regularised_metrics.h"
#include "framework/regularised_solution.h"
#include "framework/solve.h"

typedef struct {
    const Task *task;
    Subset sides[2];
    double *weights[2];
    Regularised work;
    Pool pool;
    Pool *solution_pool;
    otis_solution *solution;
} Run;

static void run_free(Run *run) {
    regularised_free(&run->work);
    pool_free(&run->pool);
}

static otis_code set_up(Run *run, otis_error *error) {
    const Task *task = run->task;
    for (int side = 0; side < 2; side++) {
        TRY(task_subset(task, side, WEIGHTY_POINTS, &run->pool, run->sides + side, error));
        TRY(task_weights(task, run->sides[side], task_total(task, side), &run->pool,
                         run->weights + side, error));
    }
    int32_t rows = run->sides[0].count;
    int32_t cols = run->sides[1].count;
    double matrices = task->cost ? 3.0 * rows * cols * sizeof(double) : 0;
    return error_within(memory_require(matrices + gibbs_bytes(rows, cols), error), error,
                        "a regularised problem of %d x %d", rows, cols);
}

static otis_code solve_between(Run *run, int first, int second, const Poll *poll,
                               SinkhornReport *report, otis_error *error) {
    const otis_settings *settings = &run->task->comparison.settings;
    Cost cost;
    TRY(task_cost(run->task, run->sides[first], run->sides[second], &run->pool, &cost, error));
    Entropic problem =
        regularised_problem(settings, cost, run->weights[first], run->weights[second]);
    otis_code code = regularised_solve(&run->work, &problem, settings, poll, report, error);
    return run->task->cost && code == OTIS_BAD_INPUT
               ? error_within(code, error, "%s", run->task->comparison.first.name)
               : code;
}

static otis_code solve(void *context, int64_t unit, int thread, const Poll *poll, Buffer *output,
                       otis_error *error) {
    (void)unit, (void)thread, (void)output;
    Run *run = context;
    bool divergence = run->task->comparison.metric->kind == METRIC_DIVERGENCE;
    SinkhornReport own[2] = {0};
    for (int side = 0; divergence && side < 2; side++)
        TRY(solve_between(run, side, side, poll, own + side, error));
    SinkhornReport report;
    TRY(solve_between(run, 0, 1, poll, &report, error));
    if (divergence) {
        report.value =
            sinkhorn_divergence(report.regularised, own[0].regularised, own[1].regularised);
        report.status = MAX(report.status, MAX(own[0].status, own[1].status));
    }
    REQUIRE(isfinite(report.value), error, "the value overflows: rescale the weights or the data");
    return regularised_solution(run->task, &run->work, &report, run->sides, poll,
                                run->solution_pool, run->solution, error);
}

static bool still_wanted(void *context) {
    return settings_go_on(&((const Run *)context)->task->comparison.settings, 0);
}

static otis_code solve_here(const Team *team, Run *run, otis_error *error) {
    TRY(set_up(run, error));
    run->work.minimizer = team->minimizer;
    Team alone = team_local(team);
    return team_map(&alone, &(Job){1, run, solve, .tick = still_wanted}, error);
}

otis_code solve_regularised(const Team *team, const Task *task, Pool *pool, otis_solution *solution,
                            otis_error *error) {
    SCOPED(run_free)
    Run run = {task, .work = regularised_workspace(team->kernels, team->threads),
               .solution_pool = pool, solution};
    return team_agree(team, team->rank == 0 ? solve_here(team, &run, error) : OTIS_OK, error);
}
