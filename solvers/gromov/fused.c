#include "solvers/gromov/fused.h"

Fused fused_workspace(const Kernels *kernels) {
    return (Fused){.starts.frank_wolfe = {.simplex.kernels = kernels, .gradient.kernels = kernels}};
}

double fused_bytes(int64_t rows, int64_t cols, double alpha) {
    int matrices = alpha == 0 ? 0 : 3 + (alpha < 1);
    return matrices * (double)padded(rows) * (double)padded(cols) * sizeof(double) +
           transport_bytes(rows, cols);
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

otis_code fused_solve(Fused *work, const Prepared *x, const Prepared *y,
                      const otis_settings *settings, Origin origin, const Poll *poll,
                      Solution *solution, otis_error *error) {
    Problem problem = {.x = x, .y = y, .alpha = settings->alpha};
    Simplex *simplex = &work->starts.frank_wolfe.simplex;
    Cost cost = fused_feature_cost(x, y, settings);
    if (problem.alpha == 0 && settings->mass > 0) {
        PartialMarginals bounds = {problem_marginals(&problem), x->total, y->total, settings->mass};
        return partial_solve(&work->partial, simplex, &cost, bounds, settings->max_iter, poll,
                             solution, error);
    }
    REQUIRE(settings->mass == 0 && !settings->semi_relaxed && settings->loss == OTIS_LOSS_SQUARE,
            error, "this variant is not implemented");
    if (problem.alpha == 0)
        return transport_solve(simplex, &cost, problem_marginals(&problem), settings->max_iter,
                               poll, solution, error);
    TRY(simplex_reset(simplex, problem_marginals(&problem), error));
    if (problem.alpha < 1) {
        TRY(reserve(work, &problem, error));
        cost_fill(simplex->kernels, &cost, 0, x->size, work->cost);
        problem.cost = work->cost;
    }
    return starts_run(&work->starts, &problem, settings, origin, poll, solution, error);
}

void fused_free(Fused *work) {
    starts_free(&work->starts);
    partial_free(&work->partial);
    pool_free(&work->pool);
}
