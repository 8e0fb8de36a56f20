#include "framework/metrics.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

Workspace workspace_new(const Kernels *kernels) {
    return (Workspace){.fused = fused_workspace(kernels)};
}

void workspace_free(Workspace *work) {
    fused_free(&work->fused);
}

static otis_code solve_fused(Workspace *work, const Prepared *x, const Prepared *y,
                             const otis_settings *settings, const Poll *poll, Solution *solution,
                             otis_error *error) {
    return fused_solve(&work->fused, x, y, settings, poll, solution, error);
}

static const Metric METRICS[] = {
    {"w", 0, solve_fused, fused_bytes},
    {"gw", 1, solve_fused, fused_bytes},
    {"fgw", NAN, solve_fused, fused_bytes},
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
