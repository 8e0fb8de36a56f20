#include "framework/driver/inspection.h"

#include <float.h>
#include <math.h>

#include "framework/driver/audit_dense.h"
#include "framework/driver/certificate.h"
#include "framework/driver/entropic_certificate.h"
#include "framework/driver/glpk.h"

static const double TOLERANCE = 1e-9;
static const Leeway LEEWAY = {.share = 1e-9, .slack = 1e-12};

/* GLPK takes seconds at this size. Its rational arithmetic is far slower on costs of many sizes,
 * which are counted in bands of 2^16. */
enum { GLPK_MAX_ARCS = 250000, GLPK_MAX_POINTS = 2500, GLPK_MAX_MIXED_ARCS = 4000, FEW_BANDS = 8 };

typedef struct {
    const Task *task;
    const otis_solution *solution;
    Inspection *inspection;
    Cost cost; /* of a linear task, between all points */
    Margins margins;
    Primal primal;
    Pool pool;
} Run;

static void run_free(Run *run) {
    pool_free(&run->pool);
}

/* What is bad input in a plan that a user gives is a failure in one that we wrote. */
static otis_code as_fault(otis_code code) {
    return code == OTIS_BAD_INPUT ? OTIS_FAILED : code;
}

static otis_code check_reports(const Run *run, otis_error *error) {
    const otis_solution *solution = run->solution;
    REQUIRE(solution->status == OTIS_CONVERGED ||
                (solution->status == OTIS_ITERATION_LIMIT &&
                 (run->task->comparison.settings.max_iter > 0 ||
                  is_regularised(&run->task->comparison.settings))),
            error, "/status holds %d, which these settings cannot give", solution->status);
    REQUIRE(!(solution->bound > solution->value * (1 + TOLERANCE)), error,
            "the lower bound is %.15g, above the value of %.15g", solution->bound, solution->value);
    for (int64_t k = 0; k < solution->start_count; k++)
        REQUIRE(solution->start_values[k] >= solution->value * (1 - TOLERANCE), error,
                "start %lld ended at %.15g, below the value of %.15g", (long long)k,
                solution->start_values[k], solution->value);
    return OTIS_OK;
}

static otis_code check_linear_value(Run *run, otis_error *error) {
    const otis_plan *plan = &run->solution->plan;
    long double objective = 0;
    long double scale = 0;
    for (int64_t k = 0; k < plan->count; k++) {
        int32_t row = (int32_t)plan->row[k];
        int32_t col = (int32_t)plan->col[k];
        long double cost = plan->mass[k] > 0 ? cost_at(&run->cost, row, col) : 0;
        REQUIRE(cost < INFINITY, error, "the plan has a mass of %g at the forbidden pair [%d, %d]",
                plan->mass[k], row, col);
        objective += plan->mass[k] * cost;
        scale += plan->mass[k] * fabsl(cost);
    }
    double rho = run->task->comparison.settings.rho;
    for (int side = 0; rho > 0 && side < 2; side++) {
        double penalty =
            rho * audit_divergence(task_space(run->task, side)->size, run->margins.sums[side],
                                   run->margins.weights[side], false);
        objective += penalty;
        scale += penalty + 1e-6 * rho * task_total(run->task, side);
    }
    run->primal = (Primal){run->solution, &run->margins, (double)objective, (double)scale};
    long double off = fabsl(run->solution->value - objective);
    run->inspection->deviations.value = scale > 0 ? (double)(off / scale) : 0;
    REQUIRE(off <= TOLERANCE * scale + DBL_TRUE_MIN * (double)plan->count, error,
            "the value is %.15g, but the objective of its plan is %.15g", run->solution->value,
            (double)objective);
    return OTIS_OK;
}

static otis_code check_claims(Run *run, otis_error *error) {
    TRY(check_reports(run, error));
    MetricKind kind = run->task->comparison.metric->kind;
    bool left_out =
        !run->solution->plan.mass && run->solution->u && run->task->comparison.settings.eps > 0;
    if (kind == METRIC_MOMENTS || left_out)
        return OTIS_OK;
    TRY(feasibility_check(run->task, &run->solution->plan, LEEWAY, &run->pool, &run->margins,
                          error));
    run->inspection->deviations.marginals = run->margins.largest_miss;
    return task_is_linear(run->task) && kind != METRIC_DIVERGENCE ? check_linear_value(run, error)
                                                                  : OTIS_OK;
}

static otis_code find_cost(Run *run, otis_error *error) {
    Subset all[2];
    for (int side = 0; side < 2; side++)
        TRY(task_subset(run->task, side, ALL_POINTS, &run->pool, all + side, error));
    return task_cost(run->task, all[0], all[1], &run->pool, &run->cost, error);
}

/* No two programs round the weights alike, and what mass that moves may cross a whole plan. */
static otis_code compare_matrix_with_glpk(const Run *run, const Poll *poll, otis_error *error) {
    const Task *task = run->task;
    const otis_settings *settings = &task->comparison.settings;
    const otis_plan *plan = &run->solution->plan;
    LinearProblem problem = {run->cost.rows, run->cost.cols, task_space(task, 0)->weights,
                             task_space(task, 1)->weights, task->cost};
    Optimum optimum;
    TRY(glpk_variant_optimum(&problem, settings->mass, settings->semi_relaxed, poll, &optimum,
                             error));
    double largest = optimum.largest_cost;
    for (int64_t k = 0; k < plan->count; k++)
        if (plan->mass[k] > 0)
            largest = MAX(largest, fabs(task->cost[plan->row[k] * plan->cols + plan->col[k]]));
    double misplaced = 8 * DBL_EPSILON * task_mass(task) * MIN(problem.rows, problem.cols);
    double gap = fabs(run->primal.objective - optimum.value);
    if (!(gap <= TOLERANCE * run->primal.scale + misplaced * largest))
        return ERROR(error, OTIS_FAILED, "the value is %.15g, but GLPK's optimum is %.15g",
                     run->primal.objective, optimum.value);
    run->inspection->deviations.gap = gap > misplaced * largest ? gap / run->primal.scale : 0;
    return OTIS_OK;
}

/* The audit asks GLPK about an answer that is marked as converged. */
static otis_code audit_spaces(Run *run, const Poll *poll, otis_error *error) {
    const Task *task = run->task;
    const otis_plan *plan = &run->solution->plan;
    Answer answer = {run->solution->value,
                     run->inspection->by_glpk ? OTIS_CONVERGED : OTIS_ITERATION_LIMIT,
                     .plan.count = plan->count};
    ALLOCATE(&run->pool, answer.plan.entries, plan->count, error);
    for (int64_t k = 0; k < plan->count; k++)
        answer.plan.entries[k] =
            (Entry){(int32_t)plan->row[k], (int32_t)plan->col[k], plan->mass[k]};
    Finding finding;
    TRY(audit_answer(task_space(task, 0), task_space(task, 1), &task->comparison.settings, answer,
                     poll, &finding, error));
    run->inspection->deviations = finding.deviations;
    return *finding.fault.message ? ERROR(error, OTIS_FAILED, "%s", finding.fault.message)
                                  : OTIS_OK;
}

static int count_bands(const double *costs, int64_t count) {
    bool seen[256] = {0};
    int bands = 0;
    for (int64_t k = 0; k < count; k++) {
        int band = costs[k] != 0 && isfinite(costs[k]) ? (ilogb(costs[k]) + 2048) / 16 : 0;
        bands += !seen[band];
        seen[band] = true;
    }
    return bands;
}

static bool suits_glpk(const Run *run) {
    const otis_plan *plan = &run->solution->plan;
    int64_t arcs = plan->rows * plan->cols;
    if (run->task->comparison.metric->kind == METRIC_MOMENTS ||
        is_regularised(&run->task->comparison.settings) || arcs > GLPK_MAX_ARCS ||
        plan->rows + plan->cols > GLPK_MAX_POINTS)
        return false;
    return !run->task->cost || arcs <= GLPK_MAX_MIXED_ARCS ||
           count_bands(run->task->cost, arcs) <= FEW_BANDS;
}

static otis_code audit(void *context, int64_t unit, int thread, const Poll *poll, Buffer *output,
                       otis_error *error) {
    (void)unit, (void)thread, (void)output;
    Run *run = context;
    run->inspection->by_glpk = run->solution->status == OTIS_CONVERGED && suits_glpk(run);
    if (task_is_linear(run->task) && !run->inspection->by_glpk)
        return OTIS_OK;
    return run->task->cost ? compare_matrix_with_glpk(run, poll, error)
                           : audit_spaces(run, poll, error);
}

static bool still_wanted(void *context) {
    return settings_go_on(&((const Run *)context)->task->comparison.settings, 0);
}

otis_code inspection_run(const Team *team, const Task *task, const otis_solution *solution,
                         Inspection *inspection, otis_error *error) {
    SCOPED(run_free) Run run = {task, solution, .inspection = inspection};
    bool leads = team->rank == 0;
    bool linear = task_is_linear(task);
    const otis_settings *settings = &task->comparison.settings;
    bool optimal = leads && linear && solution->status == OTIS_CONVERGED;
    *inspection =
        (Inspection){.certified = optimal && !is_regularised(settings),
                     .entropic = optimal && settings->eps > 0 && regularised_can_share(settings)};
    team_broadcast(team, inspection, sizeof *inspection, 0);
    TRY(team_agree(team, linear ? find_cost(&run, error) : OTIS_OK, error));
    TRY(team_agree(team, leads ? as_fault(check_claims(&run, error)) : OTIS_OK, error));
    if (inspection->certified)
        TRY(certificate_check(team, task, &run.cost, &run.primal, &inspection->proven, error));
    if (inspection->entropic)
        TRY(entropic_certificate_check(team, task, &run.cost, solution, &inspection->proven,
                                       error));
    Team alone = team_local(team);
    Job job = {1, &run, audit, .tick = still_wanted};
    return team_agree(team, leads ? team_map(&alone, &job, error) : OTIS_OK, error);
}
