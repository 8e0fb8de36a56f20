/* The dual of an entropic problem as a concave function of the columns' potentials alone, with the
 * rows' at their best. A point is a shift of the potentials that the kernel has absorbed, in units
 * of eps, so that it keeps digits that they have no room for.
 *
 * Variable number `cols` is the multiplier of the mass, which counts only if the columns are
 * bounded. Their potentials include it and may not exceed it. One that is held there is tied: it
 * moves with the multiplier, which takes its part of the gradient. */
#pragma once

#include <math.h>

#include "solvers/entropic/gibbs.h"

typedef struct {
    double *shift;
    double *gradient;
    double *target; /* the column sums that would make the gradient 0 */
    Pass pass;
    double objective;
    double error; /* the L1 norm of the gradient, over the mass */
} Point;

/* A workspace. Set up `gibbs`, and zero the rest. */
typedef struct {
    Gibbs gibbs;
    int32_t cols;
    double *potential; /* as absorbed */
    double *log_b;
    double *log_sums; /* scratch */
    Point here;
    Point trial;
    int64_t passes;
    int64_t builds;
    Scratch arrays;
} Dual;

/* `warm` keeps the potentials of the last problem, which had as many columns. */
otis_code dual_reset(Dual *dual, const Entropic *problem, bool warm, otis_error *error);

/* Absorbs the shift of `here`, and builds the kernel for this eps and this error. */
otis_code dual_rebuild(Dual *dual, double eps, double goal, const Poll *poll, otis_error *error);

/* Sets `trial` to here + step direction, within the bounds, and evaluates it. */
otis_code dual_try(Dual *dual, const double *direction, double step, const Poll *poll,
                   otis_error *error);

void dual_accept(Dual *dual);

/* Sinkhorn's step, which gives each column the sum that it should have and always ascends. */
void dual_plain_step(Dual *dual, double *direction);

static inline bool dual_is_tied(const Point *point, int32_t j) {
    return point->target[j] < 0;
}

/* eps / rho, by which the curvature of a soft margin exceeds that of a fixed one. */
static inline double dual_softness(const Dual *dual, MarginKind kind) {
    return kind == MARGIN_SOFT ? dual->gibbs.eps / dual->gibbs.problem->rho : 0;
}

/* What a Newton step adds to a column's curvature: that of a soft margin, and a damping. The term
 * |gradient| / reach bounds the step, by the maximum principle. */
static inline double dual_ground(const Dual *dual, int32_t j, double reach) {
    const Point *here = &dual->here;
    double damping =
        (fabs(here->gradient[j]) + 1e-3 * here->error * here->pass.col_sums[j]) / reach;
    return MAX(damping + dual_softness(dual, dual->gibbs.problem->col_kind) * here->target[j],
               1e-300);
}

void dual_free(Dual *dual);
