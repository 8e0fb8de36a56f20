#include "solvers/entropic/regularised.h"

#include <strings.h>

#include "core/text.h"
#include "solvers/regularised/methods.h"

static const Method METHODS[] = {
    {{"auto"}, .tol = 1e-8},
    {{"sinkhorn"}, .tol = 1e-8},
    {{"badmm", "admm", "b-admm", "bregman-admm"}, 1e-4, badmm_solve, .is_exact = true},
    {{"proximal", "proximal-point", "ipot"}, 1e-5, proximal_solve, .is_exact = true},
    {{"sag"}, 1e-5, .solve = sag_solve},
    {{"sgd", "asgd"}, 1e-3, .solve = sgd_solve},
    {{"lbfgs", "l-bfgs"}, 1e-8, lbfgs_solve, .needs_minimizer = true},
    {{"quadratic", "l2"}, 1e-8, quadratic_solve, .needs_minimizer = true},
};

static bool is_named(const Method *method, const char *name) {
    for (int k = 0; k < COUNT_OF(method->names) && method->names[k]; k++)
        if (strcasecmp(name, method->names[k]) == 0)
            return true;
    return false;
}

otis_code method_find(const char *name, const Method **method, otis_error *error) {
    for (*method = METHODS; *method < METHODS + COUNT_OF(METHODS); ++*method)
        if (!name || is_named(*method, name))
            return OTIS_OK;
    *method = METHODS;
    char names[256] = "";
    for (int k = 0; k < COUNT_OF(METHODS); k++)
        text_append(names, sizeof names, "%s%s", k ? ", " : "", METHODS[k].names[0]);
    return ERROR(error, OTIS_BAD_INPUT, "--solver is '%s', but must be one of %s", name, names);
}

const Method *method_of(const otis_settings *settings) {
    const Method *method;
    method_find(settings->solver, &method, NULL);
    return method;
}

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
    const Method *method = method_of(settings);
    REQUIRE(work->minimizer || !method->needs_minimizer, error,
            "--solver %s needs PETSc, which only the otis program has, in solve and pairwise",
            method->names[0]);
    if (method->solve) {
        Search search;
        TRY(search_begin(&search, work, problem, settings, poll, error));
        return method->solve(&search, report, error);
    }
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
    pool_free(&work->pool);
}
