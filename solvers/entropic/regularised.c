#include "solvers/entropic/regularised.h"

Regularised regularised_workspace(const Kernels *kernels, int threads) {
    return (Regularised){.sinkhorn = sinkhorn_workspace(kernels, threads)};
}

Entropic regularised_problem(const otis_settings *settings, Cost cost, const double *a,
                             const double *b) {
    MarginKind kind = settings->mass > 0  ? MARGIN_BOUNDED
                      : settings->rho > 0 ? MARGIN_SOFT
                                          : MARGIN_FIXED;
    return (Entropic){cost,
                      a,
                      b,
                      settings->eps,
                      kind,
                      settings->semi_relaxed ? MARGIN_FREE : kind,
                      settings->rho,
                      .mass = settings->mass > 0 ? settings->mass : 1};
}

otis_code regularised_problem_of(Regularised *work, const otis_settings *settings, Cost cost,
                                 const Prepared *x, const Prepared *y, Entropic *problem,
                                 otis_error *error) {
    TRY(buffer_resize(&work->weights, ((int64_t)x->size + y->size) * (int64_t)sizeof(double),
                      error));
    double *a = work->weights.data;
    double *b = a + x->size;
    for (int32_t i = 0; i < x->size; i++)
        a[i] = x->total * x->weights[i];
    for (int32_t j = 0; j < y->size; j++)
        b[j] = y->total * y->weights[j];
    *problem = regularised_problem(settings, cost, a, b);
    return OTIS_OK;
}

otis_code regularised_solve(Regularised *work, const Entropic *problem,
                            const otis_settings *settings, const Poll *poll, SinkhornReport *report,
                            otis_error *error) {
    SinkhornSettings stopping = {settings->tol, .max_iter = settings->max_iter};
    return sinkhorn_solve(&work->sinkhorn, problem, stopping, poll, report, error);
}

otis_code regularised_plan(Regularised *work, const Poll *poll, Plan *plan, otis_error *error) {
    TRY(entropic_plan_sparse(&work->sinkhorn, &work->entries, poll, error));
    *plan = (Plan){work->entries.size / (int64_t)sizeof(Entry), work->entries.data};
    return OTIS_OK;
}

void regularised_free(Regularised *work) {
    sinkhorn_free(&work->sinkhorn);
    buffer_free(&work->weights);
    buffer_free(&work->entries);
}
