/* The network simplex for the transport problem, min <cost, P> over plans P.
 *
 * It works in rounds. A round computes the potentials afresh and prices every arc in double
 * precision, which either proves the basis optimal or leads to a batch of pivots: on a mask tree
 * for a small problem, else on a link tree and a short list of arcs. No error passes from one round
 * to the next, and there is no cap on them unless the caller sets one. */
#pragma once

#include <math.h>

#include "solvers/transport/link_tree.h"

/* A workspace. Set `kernels` and zero the rest. */
typedef struct {
    const Kernels *kernels;
    int threads;         /* that may share the pricing of a large problem; 0 is 1 */
    Basis basis;         /* the caller starts it, and may keep it from one cost to the next */
    int64_t pivots_left; /* the caller may lower it after simplex_reset */
    double ceiling;      /* on basic costs: rounds lower it */

    double *u; /* the potentials less their errors, so that a negative price is truly so */
    double *v;
    double noise; /* the size of those errors */

    MaskTree *mask_tree;

    LinkTree link_tree;
    Scan scan;
    Buffer candidates;
    bool unsolved; /* no round has followed the start, which a coarser problem is to improve */
    bool new_cost; /* no round has followed simplex_change_cost */

    Entry *entries;
    Scratch matrix; /* for transport_solve */
    int32_t capacity;
    Pool pool;
} Simplex;

/* Takes new marginals. A start must follow. */
otis_code simplex_reset(Simplex *simplex, Marginals marginals, otis_error *error);
void simplex_start_corner(Simplex *simplex, const int32_t *row_order, const int32_t *col_order);

/* Must come between two rounds on different costs. */
static inline void simplex_change_cost(Simplex *simplex) {
    simplex->ceiling = INFINITY;
    simplex->new_cost = true;
}

/* Whether rounds need the costs as a padded matrix. */
static inline bool simplex_is_small(const Simplex *simplex) {
    return simplex->basis.fits_masks;
}

/* One round. Sets `optimal`, and leaves the basis alone, if its plan is within `slack` of the
 * optimum. Costs that are not finite need a ceiling that is. */
otis_code simplex_round_on(Simplex *simplex, const Cost *cost, double slack, const Poll *poll,
                           bool *optimal, otis_error *error);

/* The same on a padded matrix. */
otis_code simplex_round(Simplex *simplex, const double *cost, double slack, const Poll *poll,
                        bool *optimal, otis_error *error);

/* Sets u and v for the basis as it stands. */
otis_code simplex_price(Simplex *simplex, const Cost *cost, otis_error *error);

void simplex_free(Simplex *simplex);

typedef struct {
    double value;
    otis_status status;
    Plan plan;
    const double *u; /* of a linear problem, else NULL: u_i + v_j <= cost_ij, with = on the plan, to
                        rounding */
    const double *v;
} Solution;
