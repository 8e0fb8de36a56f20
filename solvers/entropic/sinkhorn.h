/* Solves an entropic problem at any eps: a large eps first, then ever smaller ones, each from the
 * potentials of the last. The plan is then rounded to be feasible. All functions that return a code
 * are collective. */
#pragma once

#include "solvers/entropic/ascent.h"
#include "solvers/entropic/rounding.h"

/* A workspace, from sinkhorn_workspace. */
typedef struct {
    Ascent ascent;
    Rounding rounding;
    Entropic problem;
} Sinkhorn;

Sinkhorn sinkhorn_workspace(const Kernels *kernels, int threads);

typedef struct {
    double tol;       /* on the L1 error of the marginals, as a share of the mass */
    int64_t max_iter; /* passes over the kernel; 0 is no limit */
    bool warm;        /* start from the potentials of the last problem, which was of this shape */
    bool rough; /* leave the plan unrounded, and the report's `value` NAN: this saves a pass or two
                 */
} SinkhornSettings;

/* No error is asked to be below this, which is rounding. */
static const double LEAST_MARGINAL_ERROR = 1e-13;

typedef struct {
    otis_status status;
    int64_t passes;
    double error;       /* of the marginals, before the rounding */
    double eps;         /* the problem's, unless that is lost in the rounding of the potentials */
    double value;       /* <cost, P>, with the terms of soft margins */
    double regularised; /* the same with eps KL(P | a b') */
    double mass;

    /* The workspace's, until its next use. `u` and `row_sums` are of this process's rows. The plan
     * is a_i b_j exp((u_i + v_j + multiplier - cost_ij) / eps), to within `error`. */
    const double *u;
    const double *v;
    double multiplier;
    const double *row_sums;
    const double *col_sums;
} SinkhornReport;

/* Forbidden pairs that leave no plan are OTIS_BAD_INPUT. The problem's arrays must outlast any use
 * of the plan. */
otis_code sinkhorn_solve(Sinkhorn *work, const Entropic *problem, SinkhornSettings settings,
                         const Poll *poll, SinkhornReport *report, otis_error *error);

void sinkhorn_free(Sinkhorn *work);
