/* The table of metrics, through which every command and the library dispatch. Each is symmetric,
 * and 0 between a space and itself. */
#pragma once

#include "solvers/gromov/fused.h"

/* What one thread's solvers keep from pair to pair. */
typedef struct {
    _Alignas(ALIGNMENT) Fused fused;
} Workspace;

Workspace workspace_new(const Kernels *kernels);
void workspace_free(Workspace *work);

typedef struct {
    const char *name;
    double alpha; /* the weight of structure, or NAN where the settings give it */

    /* With x as the rows. The plan is the workspace's, until its next use. */
    otis_code (*solve)(Workspace *work, const Prepared *x, const Prepared *y,
                       const otis_settings *settings, const Poll *poll, Solution *solution,
                       otis_error *error);

    /* The memory that takes. */
    double (*bytes)(int64_t rows, int64_t cols, double alpha);
} Metric;

otis_code metric_find(const char *name, const Metric **metric, otis_error *error);

/* The parts of a space that count at this weight of structure. */
static inline Needs needs_at(double alpha) {
    return (Needs){.features = alpha<1, .structure = alpha> 0};
}
