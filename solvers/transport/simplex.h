/* The network simplex for the transport problem, min <cost, P> over plans P.
 *
 * It works in rounds. A round computes the potentials afresh and prices every arc in double
 * precision, which either proves the basis optimal or leads to a batch of pivots: on a mask tree
 * for a small problem, else on a link tree and a short list of arcs. No error passes from one round
 * to the next, and there is no cap on them unless the caller sets one. */
#pragma once

#include "core/poll.h"
#include "solvers/kernels/kernels.h"
#include "solvers/transport/basis.h"
#include "solvers/transport/link_tree.h"

/* A workspace. Set `kernels` and zero the rest. */
typedef struct {
    const Kernels *kernels;
    int threads;         /* that may share the pricing of a large problem; 0 is 1 */
    Basis basis;         /* the caller starts it, and may keep it from one cost to the next */
    int64_t pivots_left; /* the caller may lower it after simplex_reset */
    double ceiling;      /* on basic costs: rounds lower it, and a new cost needs INFINITY */

    double *arc_cost;  /* by slot */
    double *potential; /* by node */
    double *error;     /* a bound on the rounding of each potential */
    double *u;         /* the potentials less their errors, so that a negative price is truly so */
    double *v;
    double noise; /* the size of those errors */

    MaskTree *mask_tree;

    LinkTree link_tree;
    Buffer candidates;
    double *col_low;
    double *col_best;

    Entry *entries;
    int32_t capacity;
    Pool pool;
} Simplex;

/* Takes new marginals. A start must follow. */
otis_code simplex_reset(Simplex *simplex, Marginals marginals, otis_error *error);
void simplex_start_corner(Simplex *simplex, const int32_t *row_order, const int32_t *col_order);

/* One round, on a padded matrix of finite costs. Sets `optimal`, and leaves the basis alone, if its
 * plan is within `slack` of the optimum. */
otis_code simplex_round(Simplex *simplex, const double *cost, double slack, const Poll *poll,
                        bool *optimal, otis_error *error);

typedef struct {
    double value;
    otis_status status;
    Plan plan;
    const double *u; /* of a linear problem, else NULL: u_i + v_j <= cost_ij, and = on the plan */
    const double *v;
} Solution;

/* Rounds until the optimum, or until no pivots are left. The plan is the workspace's, until its
 * next use. */
otis_code simplex_solve(Simplex *simplex, const double *cost, const Poll *poll, Solution *solution,
                        otis_error *error);

void simplex_free(Simplex *simplex);
