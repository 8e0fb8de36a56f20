/* The rows of the table of metrics that take --eps. Their plans stay in the workspace, for
 * regularised_plan. */
#pragma once

#include "framework/metrics.h"

/* `w` */
otis_code solve_regularised_pair(Workspace *work, const Prepared *x, const Prepared *y,
                                 const otis_settings *settings, const Poll *poll,
                                 Solution *solution, otis_error *error);

/* `gw` and `fgw` */
otis_code solve_entropic_gromov(Workspace *work, const Prepared *x, const Prepared *y,
                                const otis_settings *settings, Origin origin, const Poll *poll,
                                Solution *solution, otis_error *error);

/* T(x, y) - T(x, x) / 2 - T(y, y) / 2, where T is the regularised value (Feydy and others 2019). */
static inline double sinkhorn_divergence(double between, double first, double second) {
    return MAX(between - (first + second) / 2, 0);
}

/* Writes T(x, x), and the status of its solve. */
otis_code divergence_prepare(const Kernels *kernels, const Prepared *space,
                             const otis_settings *settings, const Poll *poll, double *moments,
                             otis_error *error);

otis_code divergence_solve(Workspace *work, const Prepared *x, const Prepared *y,
                           const otis_settings *settings, Origin origin, const Poll *poll,
                           Solution *solution, otis_error *error);
