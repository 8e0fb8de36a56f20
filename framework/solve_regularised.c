/* One regularised linear problem. Its points are taken as they come, with no canonical order. */
#include "framework/regularised_metrics.h"
#include "framework/regularised_solution.h"
#include "framework/row_share.h"
#include "framework/solve.h"

typedef struct {
    const Task *task;
    RankShare *ranks; /* NULL unless the task is spread */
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

static Subset own_rows(Run *run, int side) {
    return run->ranks ? rank_share_rows(run->ranks, run->sides[side]) : run->sides[side];
}

static otis_code set_up(Run *run, otis_error *error) {
    const Task *task = run->task;
    for (int side = 0; side < 2; side++) {
        TRY(task_subset(task, side, WEIGHTY_POINTS, &run->pool, run->sides + side, error));
        TRY(task_weights(task, run->sides[side], task_total(task, side), &run->pool,
                         run->weights + side, error));
    }
    int32_t rows = own_rows(run, 0).count;
    int32_t cols = run->sides[1].count;
    double matrices = task->cost ? 3.0 * rows * cols * sizeof(double) : 0;
    return error_within(memory_require(matrices + gibbs_bytes(rows, cols), error), error,
                        "a regularised problem of %d x %d", rows, cols);
}

static otis_code solve_between(Run *run, int first, int second, const Poll *poll,
                               SinkhornReport *report, otis_error *error) {
    const otis_settings *settings = &run->task->comparison.settings;
    const RowShare *share = run->ranks ? &run->ranks->share : NULL;
    Subset rows = own_rows(run, first);
    const double *a = run->weights[first] + (rows.points - run->sides[first].points);
    Cost cost;
    TRY(share_agree(share, task_cost(run->task, rows, run->sides[second], &run->pool, &cost, error),
                    error));
    Entropic problem = regularised_problem(settings, cost, a, run->weights[second]);
    problem.share = share;
    otis_code code = regularised_solve(&run->work, &problem, settings, poll, report, error);
    return run->task->cost && code == OTIS_BAD_INPUT
               ? error_within(code, error, "%s", run->task->comparison.first.name)
               : code;
}

static otis_code solve(Run *run, const Poll *poll, otis_error *error) {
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
    Subset sides[] = {own_rows(run, 0), run->sides[1]};
    return regularised_solution(run->task, &run->work, &report, sides, poll, run->solution_pool,
                                run->solution, error);
}

static otis_code run_unit(void *context, int64_t unit, int thread, const Poll *poll, Buffer *output,
                          otis_error *error) {
    (void)unit, (void)thread, (void)output;
    return solve(context, poll, error);
}

static bool still_wanted(void *context) {
    return settings_go_on(&((const Run *)context)->task->comparison.settings, 0);
}

static otis_code solve_here(const Team *team, Run *run, otis_error *error) {
    TRY(set_up(run, error));
    run->work.minimizer = team->minimizer;
    Team alone = team_local(team);
    return team_map(&alone, &(Job){1, run, run_unit, .tick = still_wanted}, error);
}

static otis_code solve_together(const Team *team, Run *run, otis_error *error) {
    TRY(team_agree(team, set_up(run, error), error));
    return solve(run, &run->ranks->poll, error);
}

otis_code solve_regularised(const Team *team, const Task *task, Pool *pool, otis_solution *solution,
                            otis_error *error) {
    RankShare ranks;
    rank_share_init(&ranks, team, task);
    SCOPED(run_free)
    Run run = {task, task->spread ? &ranks : NULL,
               .work = regularised_workspace(team->kernels, team->threads), .solution_pool = pool,
               solution};
    if (task->spread)
        return team_agree(team, solve_together(team, &run, error), error);
    return team_agree(team, team->rank == 0 ? solve_here(team, &run, error) : OTIS_OK, error);
}
