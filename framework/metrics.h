/* The table of metrics, through which every command and the library dispatch. */
#pragma once

#include "core/option.h"
#include "solvers/entropic/regularised.h"
#include "solvers/entropic_gromov/spaces.h"
#include "solvers/gaussian/gaussian.h"
#include "solvers/gromov/bound.h"
#include "solvers/gromov/fused.h"

/* What one thread's solvers keep from pair to pair. */
typedef struct {
    _Alignas(ALIGNMENT) Fused fused;
    Bound bound;
    Gaussian gaussian;
    Regularised regularised;
    GromovSpaces entropic_gromov;
} Workspace;

Workspace workspace_new(const Kernels *kernels);

/* Its one simplex. Raise `threads` there to share the pricing of a large problem. */
static inline Simplex *workspace_simplex(Workspace *work) {
    return &work->fused.starts.frank_wolfe.simplex;
}

void workspace_free(Workspace *work);

typedef enum {
    METRIC_FUSED,      /* a descent from some starts, or a linear problem at alpha 0 */
    METRIC_BOUND,      /* a linear problem, on costs that come from the structure too */
    METRIC_DIVERGENCE, /* a regularised linear problem, less those of each space with itself */
    METRIC_MOMENTS     /* a closed form, with no plan */
} MetricKind;

typedef struct {
    const char *name;
    MetricKind kind;
    double alpha;       /* the weight of structure, or NAN where the settings give it */
    double usual_alpha; /* for a user who names none */

    /* With x as the rows. The plan is the workspace's, until its next use. */
    otis_code (*solve)(Workspace *work, const Prepared *x, const Prepared *y,
                       const otis_settings *settings, Origin origin, const Poll *poll,
                       Solution *solution, otis_error *error);

    /* The memory that takes. */
    double (*bytes)(int64_t rows, int64_t cols, double alpha);

    /* Fills the `moments` of a space. May be NULL. */
    otis_code (*prepare)(const Kernels *kernels, const Prepared *space,
                         const otis_settings *settings, const Poll *poll, double *moments,
                         otis_error *error);
} Metric;

otis_code metric_find(const char *name, const Metric **metric, otis_error *error);

/* What a workspace takes for a pair of these sizes, with all that the settings add. */
double metric_bytes(const Metric *metric, int64_t rows, int64_t cols,
                    const otis_settings *settings);

/* Refuses, for a metric whose alpha is fixed, any other that a user names. */
otis_code metric_check_alphas(const Metric *metric, RealList alphas, otis_error *error);

/* Whether swapping the two spaces leaves the problem the same. */
static inline bool metric_is_symmetric(const otis_settings *settings) {
    return !settings->semi_relaxed && settings->loss != OTIS_LOSS_KL;
}

/* Whether a space is at 0 from itself, by the identity plan. */
static inline bool metric_vanishes_on_copies(const otis_settings *settings) {
    return !is_regularised(settings);
}

/* The parts of a space that count at this weight of structure. */
static inline Needs needs_at(double alpha) {
    return (Needs){.features = (alpha < 1), .structure = (alpha > 0)};
}
