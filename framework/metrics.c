#include "framework/metrics.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "framework/regularised_metrics.h"

Workspace workspace_new(const Kernels *kernels) {
    return (Workspace){.fused = fused_workspace(kernels),
                       .regularised = regularised_workspace(kernels, 1)};
}

void workspace_free(Workspace *work) {
    fused_free(&work->fused);
    bound_free(&work->bound);
    gaussian_free(&work->gaussian);
    regularised_free(&work->regularised);
    gromov_spaces_free(&work->entropic_gromov);
}

static otis_code solve_fused(Workspace *work, const Prepared *x, const Prepared *y,
                             const otis_settings *settings, Origin origin, const Poll *poll,
                             Solution *solution, otis_error *error) {
    if (is_regularised(settings) && settings->alpha == 0)
        return solve_regularised_pair(work, x, y, settings, poll, solution, error);
    if (is_regularised(settings))
        return solve_entropic_gromov(work, x, y, settings, origin, poll, solution, error);
    return fused_solve(&work->fused, x, y, settings, origin, poll, solution, error);
}

static otis_code solve_bound(Workspace *work, const Prepared *x, const Prepared *y,
                             const otis_settings *settings, Origin origin, const Poll *poll,
                             Solution *solution, otis_error *error) {
    (void)origin;
    return bound_solve(&work->bound, workspace_simplex(work), x, y, settings, poll, solution,
                       error);
}

static otis_code solve_gaussian(Workspace *work, const Prepared *x, const Prepared *y,
                                const otis_settings *settings, Origin origin, const Poll *poll,
                                Solution *solution, otis_error *error) {
    (void)settings, (void)origin, (void)poll;
    *solution = (Solution){0};
    return gaussian_solve(&work->gaussian, x, y, &solution->value, NULL, error);
}

static otis_code prepare_gaussian(const Kernels *kernels, const Prepared *space,
                                  const otis_settings *settings, const Poll *poll, double *moments,
                                  otis_error *error) {
    (void)kernels, (void)settings, (void)poll;
    return gaussian_prepare(space, moments, error);
}

static double divergence_bytes(int64_t rows, int64_t cols, double alpha) {
    (void)alpha;
    return gibbs_bytes(MAX(rows, cols), MAX(rows, cols));
}

/* A few copies of the points, whatever their number. */
static double no_bytes(int64_t rows, int64_t cols, double alpha) {
    (void)rows, (void)cols, (void)alpha;
    return 0;
}

static const Metric METRICS[] = {
    {"w", METRIC_FUSED, 0, 0, solve_fused, .bytes = fused_bytes},
    {"gw", METRIC_FUSED, 1, 1, solve_fused, .bytes = fused_bytes},
    {"fgw", METRIC_FUSED, NAN, 0.5, solve_fused, .bytes = fused_bytes},
    {"tlb", METRIC_BOUND, NAN, 1, solve_bound, .bytes = bound_bytes},
    {"gaussian", METRIC_MOMENTS, 0, 0, solve_gaussian, no_bytes, prepare_gaussian},
    {"sinkhorn-divergence", METRIC_DIVERGENCE, 0, 0, divergence_solve, divergence_bytes,
     divergence_prepare},
};

otis_code metric_find(const char *name, const Metric **metric, otis_error *error) {
    char names[256] = "";
    for (*metric = METRICS; *metric < METRICS + COUNT_OF(METRICS); ++*metric) {
        if (name && strcmp(name, (*metric)->name) == 0)
            return OTIS_OK;
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", (*metric)->name);
    }
    REQUIRE(name, error, "--metric is needed: one of %s", names);
    return ERROR(error, OTIS_BAD_INPUT, "--metric is '%s', but must be one of %s", name, names);
}

double metric_bytes(const Metric *metric, int64_t rows, int64_t cols,
                    const otis_settings *settings) {
    if (metric->kind == METRIC_FUSED && is_regularised(settings))
        return settings->alpha > 0 ? gromov_spaces_bytes(rows, cols, settings)
                                   : gibbs_bytes(rows, cols);
    return metric->bytes(rows, cols, settings->alpha) + fused_variant_bytes(rows, cols, settings);
}

otis_code metric_check_alphas(const Metric *metric, RealList alphas, otis_error *error) {
    REQUIRE(isnan(metric->alpha) || (alphas.count == 1 && alphas.values[0] == metric->alpha), error,
            "--alpha is for --metric fgw or tlb; %s has alpha %g", metric->name, metric->alpha);
    return OTIS_OK;
}
