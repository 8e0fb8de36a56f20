#include "framework/pair.h"

otis_code pair_solvers_init(PairSolvers *solvers, int threads, const Kernels *kernels,
                            otis_error *error) {
    ALLOCATE(&solvers->pool, solvers->threads, threads, error);
    for (solvers->count = 0; solvers->count < threads; solvers->count++)
        solvers->threads[solvers->count].work = workspace_new(kernels);
    return OTIS_OK;
}

static otis_code match_with_itself(Buffer *entries, const Prepared *x, Solution *solution,
                                   otis_error *error) {
    TRY(buffer_resize(entries, x->size * (int64_t)sizeof(Entry), error));
    *solution = (Solution){.plan = {x->size, entries->data}};
    for (int32_t i = 0; i < x->size; i++)
        solution->plan.entries[i] = (Entry){i, i, x->weights[i]};
    return OTIS_OK;
}

otis_code pair_solve(PairSolvers *solvers, int thread, const Comparison *comparison,
                     const Prepared *x, const Prepared *y, const Poll *poll, Solution *solution,
                     otis_error *error) {
    struct PairSolver *solver = solvers->threads + thread;
    int order = x == y ? 0 : prepared_compare(x, y);
    if (order == 0)
        return match_with_itself(&solver->identity, x, solution, error);
    TRY(comparison->metric->solve(&solver->work, order < 0 ? x : y, order < 0 ? y : x,
                                  &comparison->settings, poll, solution, error));
    if (order > 0)
        plan_transpose(solution->plan);
    return OTIS_OK;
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
        buffer_free(&solvers->threads[thread].identity);
    }
    pool_free(&solvers->pool);
    *solvers = (PairSolvers){0};
}
