/* Linear transport with stored costs. */
#include <math.h>

#include "framework/solution.h"
#include "framework/solve.h"

/* Of the points that can send or receive mass. */
typedef struct {
    const Task *task;
    Subset sides[2];
    Marginals marginals;
    Cost cost;
    Simplex simplex;
    Partial partial;
    Nearest nearest;
    Solution found;
    Pool pool;
} Run;

static void run_free(Run *run) {
    simplex_free(&run->simplex);
    partial_free(&run->partial);
    nearest_free(&run->nearest);
    pool_free(&run->pool);
}

static otis_code set_up(Run *run, otis_error *error) {
    double *weights[2];
    bool uniform = true;
    for (int side = 0; side < 2; side++) {
        bool free = side == 1 && run->task->comparison.settings.semi_relaxed;
        TRY(task_subset(run->task, side, free ? ALL_POINTS : WEIGHTY_POINTS, &run->pool,
                        run->sides + side, error));
        TRY(task_weights(run->task, run->sides[side], 1, &run->pool, weights + side, error));
        for (int32_t k = 1; k < run->sides[side].count; k++)
            uniform = uniform && weights[side][k] == weights[side][0];
    }
    int32_t rows = run->sides[0].count;
    int32_t cols = run->sides[1].count;
    run->marginals = (Marginals){rows, cols, weights[0], weights[1], uniform};
    bool partial = run->task->comparison.settings.mass > 0;
    double bytes = (double)rows * cols * sizeof(double) + transport_bytes(rows, cols) +
                   (partial ? partial_bytes(rows, cols) : 0);
    TRY(error_within(memory_require(bytes, error), error, "a cost matrix of %d x %d", rows, cols));
    return task_cost(run->task, run->sides[0], run->sides[1], &run->pool, &run->cost, error);
}

static otis_code solve_within(Run *run, int64_t max_pivots, const Poll *poll, otis_error *error) {
    const Task *task = run->task;
    double mass = task->comparison.settings.mass;
    if (task->comparison.settings.semi_relaxed)
        return nearest_solve(&run->nearest, run->simplex.kernels, &run->cost, run->marginals.a,
                             poll, &run->found, error);
    if (mass == 0)
        return transport_solve(&run->simplex, &run->cost, run->marginals, max_pivots, poll,
                               &run->found, error);
    PartialMarginals bounds = {run->marginals, task_total(task, 0), task_total(task, 1), mass};
    return partial_solve(&run->partial, &run->simplex, &run->cost, bounds, max_pivots, poll,
                         &run->found, error);
}

/* A limit on pivots is doubled while it ends on a forbidden pair, since the plan must be feasible.
 */
static otis_code solve(void *context, int64_t unit, int thread, const Poll *poll, Buffer *output,
                       otis_error *error) {
    (void)unit, (void)thread, (void)output;
    Run *run = context;
    int64_t limit = run->task->comparison.settings.max_iter;
    do {
        TRY(solve_within(run, limit, poll, error));
        limit = size_product(limit, 2);
    } while (run->found.value == INFINITY && run->found.status != OTIS_CONVERGED);
    return OTIS_OK;
}

static bool still_wanted(void *context) {
    return settings_go_on(&((const Run *)context)->task->comparison.settings, 0);
}

/* The simplex takes a speck of mass on a forbidden pair for rounding, which this is not. */
static otis_code check_lines(const Run *run, bool rows, otis_error *error) {
    const Cost *cost = &run->cost;
    int32_t length = rows ? cost->cols : cost->rows;
    for (int32_t line = 0; line < (rows ? cost->rows : cost->cols); line++) {
        int32_t k = 0;
        while (k < length && (rows ? cost_at(cost, line, k) : cost_at(cost, k, line)) == INFINITY)
            k++;
        REQUIRE(
            k < length, error,
            "%s: the inf entries leave no feasible plan: %s %d has a weight, but no finite cost "
            "to a point that has one",
            run->task->comparison.first.name, rows ? "row" : "column",
            run->sides[!rows].points[line]);
    }
    return OTIS_OK;
}

static otis_code check_feasible(const Run *run, otis_error *error) {
    const otis_settings *settings = &run->task->comparison.settings;
    Plan plan = run->found.plan;
    for (const Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++)
        REQUIRE(cost_at(&run->cost, entry->row, entry->col) < INFINITY, error,
                "%s: the inf entries leave no feasible plan: a mass of %g would have to cross "
                "cost[%d, %d], or another that is inf",
                run->task->comparison.first.name, entry->mass, run->sides[0].points[entry->row],
                run->sides[1].points[entry->col]);
    if (settings->mass == 0)
        TRY(check_lines(run, true, error));
    if (settings->mass == 0 && !settings->semi_relaxed)
        TRY(check_lines(run, false, error));
    REQUIRE(isfinite(run->found.value), error,
            "%s: the inf entries leave no feasible plan, or the value overflows",
            run->task->comparison.first.name);
    return OTIS_OK;
}

otis_code solve_matrix(const Team *team, const Task *task, Pool *pool, otis_solution *solution,
                       otis_error *error) {
    SCOPED(run_free)
    Run run = {task, .simplex = {.kernels = team->kernels, .threads = team->threads}};
    TRY(set_up(&run, error));
    TRY(team_map(team, &(Job){1, &run, solve, .tick = still_wanted}, error));
    TRY(check_feasible(&run, error));
    solution->multiplier = run.partial.multiplier;
    return solution_take(team, task, &run.found, run.sides, pool, solution, error);
}
