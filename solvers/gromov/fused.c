#include "solvers/gromov/fused.h"

Fused fused_workspace(const Kernels *kernels) {
    return (Fused){.starts.frank_wolfe = {.simplex.kernels = kernels, .gradient.kernels = kernels}};
}

double fused_bytes(int64_t rows, int64_t cols, double alpha) {
    int matrices = (alpha < 1) + (alpha > 0 ? 3 : 0);
    return matrices * (double)padded(rows) * (double)padded(cols) * sizeof(double);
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

/* (1 - alpha) M */
static void fill_cost(Fused *work, const Problem *problem, const otis_settings *settings) {
    const Kernels *kernels = work->starts.frank_wolfe.simplex.kernels;
    Combination cost = {.term = TERM_SQUARED,
                        .rows = problem->x->size,
                        .cols = problem->y->size,
                        .depth = problem->x->feature_dim,
                        .left = problem->x->features,
                        .right = problem->y->features,
                        .scale = 1 - problem->alpha,
                        .out = work->cost};
    if (settings->use == OTIS_USE_LABELS)
        cost.term = TERM_UNEQUAL;
    else if (settings->cost == OTIS_COST_CITYBLOCK)
        cost.term = TERM_ABSOLUTE;
    else if (settings->cost == OTIS_COST_EUCLIDEAN)
        cost.term = TERM_SQUARED_THEN_ROOT;
    else if (settings->cost == OTIS_COST_COSINE)
        cost.scale /= 2;
    kernels->combine(&cost);
}

otis_code fused_solve(Fused *work, const Prepared *x, const Prepared *y,
                      const otis_settings *settings, const Poll *poll, Solution *solution,
                      otis_error *error) {
    Problem problem = {.x = x, .y = y, .alpha = settings->alpha};
    Simplex *simplex = &work->starts.frank_wolfe.simplex;
    TRY(simplex_reset(simplex, problem_marginals(&problem), error));
    if (problem.alpha < 1) {
        TRY(reserve(work, &problem, error));
        fill_cost(work, &problem, settings);
        problem.cost = work->cost;
    }
    if (problem.alpha == 0) {
        if (settings->max_iter > 0)
            simplex->pivots_left = settings->max_iter;
        simplex_start_corner(simplex, NULL, NULL);
        return simplex_solve(simplex, problem.cost, poll, solution, error);
    }
    return starts_run(&work->starts, &problem, settings, poll, solution, error);
}

void fused_free(Fused *work) {
    starts_free(&work->starts);
    pool_free(&work->pool);
}
