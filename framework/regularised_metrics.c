#include "framework/regularised_metrics.h"

static otis_code solve(Regularised *work, const Prepared *x, const Prepared *y,
                       const otis_settings *settings, const Poll *poll, SinkhornReport *report,
                       otis_error *error) {
    Entropic problem;
    TRY(regularised_problem_of(work, settings, fused_feature_cost(x, y, settings), x, y, &problem,
                               error));
    return regularised_solve(work, &problem, settings, poll, report, error);
}

otis_code solve_regularised_pair(Workspace *work, const Prepared *x, const Prepared *y,
                                 const otis_settings *settings, const Poll *poll,
                                 Solution *solution, otis_error *error) {
    SinkhornReport report;
    TRY(solve(&work->regularised, x, y, settings, poll, &report, error));
    *solution = (Solution){report.value, .status = report.status};
    return OTIS_OK;
}

otis_code solve_entropic_gromov(Workspace *work, const Prepared *x, const Prepared *y,
                                const otis_settings *settings, Origin origin, const Poll *poll,
                                Solution *solution, otis_error *error) {
    GromovSpaces *own = &work->entropic_gromov;
    TRY(gromov_solve_spaces(own, &work->fused, &work->regularised, x, y, settings, origin, poll,
                            error));
    *solution = (Solution){own->report.value, .status = own->report.status};
    return OTIS_OK;
}

otis_code divergence_prepare(const Kernels *kernels, const Prepared *space,
                             const otis_settings *settings, const Poll *poll, double *moments,
                             otis_error *error) {
    SCOPED(regularised_free) Regularised work = regularised_workspace(kernels, 1);
    SinkhornReport report;
    TRY(solve(&work, space, space, settings, poll, &report, error));
    moments[0] = report.regularised;
    moments[1] = report.status;
    return OTIS_OK;
}

otis_code divergence_solve(Workspace *work, const Prepared *x, const Prepared *y,
                           const otis_settings *settings, Origin origin, const Poll *poll,
                           Solution *solution, otis_error *error) {
    (void)origin;
    SinkhornReport report;
    TRY(solve(&work->regularised, x, y, settings, poll, &report, error));
    bool settled = x->moments[1] == OTIS_CONVERGED && y->moments[1] == OTIS_CONVERGED;
    *solution = (Solution){sinkhorn_divergence(report.regularised, x->moments[0], y->moments[0]),
                           .status = settled ? report.status : OTIS_ITERATION_LIMIT};
    return OTIS_OK;
}
