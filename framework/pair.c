#include "framework/pair.h"

#include <math.h>
#include <string.h>

otis_code pair_solvers_init(PairSolvers *solvers, int threads, const Kernels *kernels,
                            otis_error *error) {
    ALLOCATE(&solvers->pool, solvers->threads, threads, error);
    for (solvers->count = 0; solvers->count < threads; solvers->count++)
        solvers->threads[solvers->count].work = workspace_new(kernels);
    return OTIS_OK;
}

static bool descends(const Comparison *comparison) {
    return comparison->metric->kind == METRIC_FUSED && comparison->settings.alpha > 0;
}

/* No cost is negative, so potentials of 0 prove this plan optimal. */
static otis_code match_with_itself(struct PairSolver *solver, const Comparison *comparison,
                                   const Prepared *x, Solution *solution, otis_error *error) {
    const otis_settings *settings = &comparison->settings;
    TRY(buffer_resize(&solver->entries, x->size * (int64_t)sizeof(Entry), error));
    *solution = (Solution){.plan.entries = solver->entries.data};
    solver->multiplier = 0;
    if (comparison->metric->kind == METRIC_MOMENTS)
        return OTIS_OK;
    double mass = settings->mass > 0 ? MIN(settings->mass, x->total) : 1;
    for (int32_t i = 0; i < x->size; i++)
        if (x->weights[i] > 0)
            solution->plan.entries[solution->plan.count++] = (Entry){i, i, mass * x->weights[i]};
    if (descends(comparison))
        return OTIS_OK;
    TRY(buffer_resize(&solver->zeros, x->size * (int64_t)sizeof(double), error));
    solution->u = solution->v = memset(solver->zeros.data, 0, solver->zeros.size);
    return OTIS_OK;
}

/* Negative if x gives the rows, positive if y does, and 0 for duplicates that need no solver. */
static int orient(const Comparison *comparison, const Prepared *x, const Prepared *y) {
    int order = x == y ? 0 : prepared_compare(x, y);
    if (order == 0 && !metric_vanishes_on_copies(&comparison->settings))
        return -1;
    return order > 0 && !metric_is_symmetric(&comparison->settings) ? -1 : order;
}

/* A plan in `origin` is the solver's to change. */
static otis_code solve(PairSolvers *solvers, int thread, const Comparison *comparison,
                       const Prepared *x, const Prepared *y, Origin origin, const Poll *poll,
                       Solution *solution, otis_error *error) {
    struct PairSolver *solver = solvers->threads + thread;
    int order = orient(comparison, x, y);
    if (order == 0)
        return match_with_itself(solver, comparison, x, solution, error);
    if (order > 0 && origin.plan)
        plan_transpose(*origin.plan);
    TRY(comparison->metric->solve(&solver->work, order < 0 ? x : y, order < 0 ? y : x,
                                  &comparison->settings, origin, poll, solution, error));
    REQUIRE(isfinite(solution->value), error,
            "the value overflows: rescale the weights or the data");
    if (is_regularised(&comparison->settings) && !solvers->skips_plans)
        TRY(regularised_plan(&solver->work.regularised, poll, &solution->plan, error));
    solver->multiplier = fused_multiplier(&solver->work.fused);
    if (order > 0) {
        const double *u = solution->u;
        solution->u = solution->v;
        solution->v = u;
        plan_transpose(solution->plan);
    }
    return OTIS_OK;
}

otis_code pair_solve(PairSolvers *solvers, int thread, const Comparison *comparison,
                     const Prepared *x, const Prepared *y, const Poll *poll, Solution *solution,
                     otis_error *error) {
    return solve(solvers, thread, comparison, x, y, (Origin){0}, poll, solution, error);
}

bool pair_is_turned(const Comparison *comparison, const Prepared *x, const Prepared *y) {
    return orient(comparison, x, y) > 0;
}

int64_t pair_starts(const Comparison *comparison, const Prepared *x, const Prepared *y) {
    if (!descends(comparison) || orient(comparison, x, y) == 0)
        return 1;
    return (is_regularised(&comparison->settings) ? gromov_starts_count
                                                  : starts_count)(x, y, &comparison->settings);
}

otis_code pair_solve_start(PairSolvers *solvers, int thread, const Comparison *comparison,
                           const Prepared *x, const Prepared *y, int64_t start, const Poll *poll,
                           Solution *solution, otis_error *error) {
    Origin origin = {.alone = true, .start = start};
    return solve(solvers, thread, comparison, x, y, origin, poll, solution, error);
}

otis_code pair_solve_from(PairSolvers *solvers, int thread, const Comparison *comparison,
                          const Prepared *x, const Prepared *y, Plan plan, const Poll *poll,
                          Solution *solution, otis_error *error) {
    struct PairSolver *solver = solvers->threads + thread;
    solver->entries.size = 0;
    TRY(buffer_append(&solver->entries, plan.entries, plan.count * (int64_t)sizeof(Entry), error));
    plan.entries = solver->entries.data;
    return solve(solvers, thread, comparison, x, y, (Origin){.plan = &plan}, poll, solution, error);
}

otis_code pair_check_bound(const Comparison *comparison, otis_error *error) {
    const otis_settings *settings = &comparison->settings;
    REQUIRE(comparison->metric->kind == METRIC_FUSED && comparison->metric->alpha != 0, error,
            "--bound is for --metric gw or fgw, not %s", comparison->metric->name);
    REQUIRE(settings->mass == 0 && !settings->semi_relaxed && settings->rho == 0, error,
            "--bound needs both marginals fixed, so it cannot go with --%s",
            settings->semi_relaxed ? "semi-relaxed"
            : settings->rho > 0    ? "rho"
                                   : "mass");
    return OTIS_OK;
}

otis_code pair_bound(PairSolvers *solvers, int thread, const Comparison *comparison,
                     const Prepared *x, const Prepared *y, const Poll *poll, double *bound,
                     otis_error *error) {
    TRY(pair_check_bound(comparison, error));
    Comparison linear = *comparison;
    linear.settings.max_iter = 0; /* only the optimum is a bound */
    linear.settings.eps = 0;
    TRY(metric_find("tlb", &linear.metric, error));
    Solution solution;
    TRY(pair_solve(solvers, thread, &linear, x, y, poll, &solution, error));
    *bound = solution.value;
    return OTIS_OK;
}

otis_code pair_gaussian_map(PairSolvers *solvers, int thread, const Prepared *x, const Prepared *y,
                            GaussianMap *map, otis_error *error) {
    double value;
    return gaussian_solve(&solvers->threads[thread].work.gaussian, x, y, &value, map, error);
}

void plan_transpose(Plan plan) {
    for (Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++)
        *entry = (Entry){entry->col, entry->row, entry->mass};
}

void plan_renumber(Plan plan, const Prepared *x, const Prepared *y) {
    for (Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++)
        *entry = (Entry){x->origin[entry->row], y->origin[entry->col], entry->mass};
    plan_sort(plan);
}

void pair_solvers_free(PairSolvers *solvers) {
    for (int thread = 0; thread < solvers->count; thread++) {
        workspace_free(&solvers->threads[thread].work);
        buffer_free(&solvers->threads[thread].entries);
        buffer_free(&solvers->threads[thread].zeros);
    }
    pool_free(&solvers->pool);
    *solvers = (PairSolvers){0};
}
