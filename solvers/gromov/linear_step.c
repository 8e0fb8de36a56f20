#include "solvers/gromov/linear_step.h"

#include "solvers/gromov/nearest.h"

otis_code linear_step_begin(Simplex *simplex, Partial *partial, const Problem *problem,
                            otis_error *error) {
    if (problem->plans == PLANS_SEMI_RELAXED)
        return OTIS_OK;
    PartialMarginals bounds = {problem_marginals(problem), problem->x->total, problem->y->total,
                               problem->mass};
    TRY(partial_reset(partial, bounds, error));
    TRY(simplex_reset(simplex, partial->extended, error));
    simplex_start_corner(simplex, NULL, NULL);
    return OTIS_OK;
}

static void solve_by_rows(const Problem *problem, const double *gradient, Plan *vertex) {
    int32_t cols = problem->y->size;
    vertex->count = 0;
    for (int32_t i = 0; i < problem->x->size; i++)
        if (problem->x->weights[i] > 0)
            vertex->entries[vertex->count++] = (Entry){
                i, nearest_column(gradient + i * padded(cols), cols), problem->x->weights[i]};
}

/* Only an optimum is sure to keep them apart. */
static bool spares_meet(const Partial *partial, Plan extended) {
    for (int64_t k = 0; k < extended.count; k++)
        if (extended.entries[k].row == partial->rows && extended.entries[k].col == partial->cols)
            return true;
    return false;
}

otis_code linear_step_solve(Simplex *simplex, Partial *partial, const Problem *problem,
                            const double *gradient, double enough, const Poll *poll, Plan *vertex,
                            otis_error *error) {
    if (problem->plans == PLANS_SEMI_RELAXED) {
        solve_by_rows(problem, gradient, vertex);
        return OTIS_OK;
    }
    Cost cost = {partial->rows, partial->cols, .stored = gradient, .stride = padded(partial->cols)};
    partial_extend(partial, simplex->kernels, &cost);
    simplex_change_cost(simplex);
    for (bool optimal = false;;) {
        TRY(simplex_round(simplex, partial->matrix, 0, poll, &optimal, error));
        Plan extended = basis_plan(&simplex->basis, vertex->entries);
        bool feasible = !spares_meet(partial, extended);
        *vertex = partial_restrict(partial, extended, 1);
        if (optimal || (feasible && plan_inner(*vertex, gradient, cost.stride) < enough))
            return OTIS_OK;
    }
}
