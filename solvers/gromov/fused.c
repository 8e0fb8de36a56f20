#include "solvers/gromov/fused.h"

Fused fused_workspace(const Kernels *kernels) {
    return (Fused){.starts.frank_wolfe = {.simplex.kernels = kernels, .gradient.kernels = kernels}};
}

double fused_bytes(int64_t rows, int64_t cols, double alpha) {
    int matrices = alpha == 0 ? 0 : 3 + (alpha < 1);
    return matrices * (double)padded(rows) * (double)padded(cols) * sizeof(double) +
           transport_bytes(rows, cols);
}

static bool is_variant(const otis_settings *settings) {
    return settings->mass > 0 || settings->semi_relaxed || settings->loss != OTIS_LOSS_SQUARE;
}

double fused_variant_bytes(int64_t rows, int64_t cols, const otis_settings *settings) {
    double n = (double)padded(rows);
    double m = (double)padded(cols);
    double factors_and_search = n * n + (settings->loss == OTIS_LOSS_KL ? 3 : 1) * m * m + n * m;
    return (settings->mass > 0 ? partial_bytes(rows, cols) : 0) +
           (is_variant(settings) && settings->alpha > 0 ? factors_and_search * sizeof(double) : 0);
}

static otis_code reserve(Fused *work, const Problem *problem, otis_error *error) {
    int64_t cells = padded(problem->x->size) * padded(problem->y->size);
    if (cells <= work->capacity)
        return OTIS_OK;
    work->capacity = 0;
    pool_free(&work->pool);
    ALLOCATE(&work->pool, work->cost, cells, error);
    work->capacity = cells;
    return OTIS_OK;
}

Cost fused_feature_cost(const Prepared *x, const Prepared *y, const otis_settings *settings) {
    Cost cost = {.rows = x->size,
                 .cols = y->size,
                 .term = TERM_SQUARED,
                 .scale = 1 - settings->alpha,
                 .depth = x->feature_dim,
                 .x = x->features,
                 .y = y->features};
    if (settings->use == OTIS_USE_LABELS)
        cost.term = TERM_UNEQUAL;
    else if (settings->cost == OTIS_COST_CITYBLOCK)
        cost.term = TERM_ABSOLUTE;
    else if (settings->cost == OTIS_COST_EUCLIDEAN)
        cost.term = TERM_SQUARED_THEN_ROOT;
    else if (settings->cost == OTIS_COST_COSINE)
        cost.scale /= 2;
    return cost;
}

static otis_code solve_linear(Fused *work, const Problem *problem, const otis_settings *settings,
                              const Poll *poll, Solution *solution, otis_error *error) {
    FrankWolfe *shared = &work->starts.frank_wolfe;
    Cost cost = fused_feature_cost(problem->x, problem->y, settings);
    PartialMarginals bounds = {problem_marginals(problem), problem->x->total, problem->y->total,
                               settings->mass};
    if (settings->mass > 0)
        return partial_solve(&shared->partial, &shared->simplex, &cost, bounds, settings->max_iter,
                             poll, solution, error);
    if (settings->semi_relaxed)
        return nearest_solve(&work->nearest, shared->simplex.kernels, &cost, problem->x->weights,
                             poll, solution, error);
    return transport_solve(&shared->simplex, &cost, bounds.marginals, settings->max_iter, poll,
                           solution, error);
}

static void scale_plan(Plan plan, double factor) {
    for (int64_t k = 0; k < plan.count; k++)
        plan.entries[k].mass *= factor;
}

/* With P = mass X, E(P) is mass times the objective of X at alpha times mass. */
static otis_code solve_variant(Fused *work, Problem problem, const otis_settings *settings,
                               Origin origin, const Poll *poll, Solution *solution,
                               otis_error *error) {
    bool partial = settings->mass > 0;
    problem.mass = partial ? MIN(settings->mass, MIN(problem.x->total, problem.y->total)) : 1;
    problem.alpha *= problem.mass;
    problem.plans = partial                  ? PLANS_PARTIAL
                    : settings->semi_relaxed ? PLANS_SEMI_RELAXED
                                             : PLANS_BALANCED;
    problem.loss = loss_from(problem.x, settings->loss);
    problem.direct = settings->loss == OTIS_LOSS_ABSOLUTE;
    REQUIRE(problem_energy(&problem) * MAX(problem.mass, 1) < 1e305, error,
            "with --mass %g the objective may overflow: rescale the weights or the structure",
            settings->mass);
    Factors factors;
    if (!problem.direct) {
        TRY(factors_build(&work->factors, problem.x, problem.y, problem.loss, &factors, error));
        problem.factors = &factors;
    }
    if (origin.plan)
        scale_plan(*origin.plan, 1 / problem.mass);
    TRY(starts_run(&work->starts, &problem, settings, origin, poll, solution, error));
    scale_plan(solution->plan, problem.mass);
    solution->value *= problem.mass;
    return OTIS_OK;
}

otis_code fused_solve(Fused *work, const Prepared *x, const Prepared *y,
                      const otis_settings *settings, Origin origin, const Poll *poll,
                      Solution *solution, otis_error *error) {
    Problem problem = {.x = x, .y = y, .alpha = settings->alpha};
    if (problem.alpha == 0)
        return solve_linear(work, &problem, settings, poll, solution, error);
    if (problem.alpha < 1) {
        Cost cost = fused_feature_cost(x, y, settings);
        TRY(reserve(work, &problem, error));
        cost_fill(work->starts.frank_wolfe.simplex.kernels, &cost, 0, x->size, work->cost);
        problem.cost = work->cost;
    }
    if (is_variant(settings))
        return solve_variant(work, problem, settings, origin, poll, solution, error);
    return starts_run(&work->starts, &problem, settings, origin, poll, solution, error);
}

void fused_free(Fused *work) {
    starts_free(&work->starts);
    nearest_free(&work->nearest);
    buffer_free(&work->factors);
    pool_free(&work->pool);
}
