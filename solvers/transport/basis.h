/* A feasible basis of a transport problem: a spanning tree over its columns and rows, with a flow
 * on each arc. It depends on the marginals alone, so it stays feasible when the costs change.
 *
 * Flows are integers. Each row supplies a little more than its mass and the last column takes the
 * excess, so no basic flow is ever 0 and every pivot makes progress (Orden's perturbation). */
#pragma once

#include "core/memory.h"
#include "core/plan.h"

/* Weights come rounded, so a plan may be off by a mass of this size. */
static const double NEGLIGIBLE_MASS = 1e-13;

/* Wide enough to tell weights of 1e-30 from 0, as the tails of a histogram need. */
typedef __int128 Flow;

/* Positive weights, each list summing to 1. Borrowed while the basis is in use. */
typedef struct {
    int32_t rows;
    int32_t cols;
    const double *a;
    const double *b;
    bool uniform; /* both are */
} Marginals;

/* Column j is node j, and row i is node cols + i. {0} is ready for basis_reset. */
typedef struct {
    Marginals marginals;
    int32_t nodes;
    int32_t root;
    Flow *supply; /* by node, in units of flow */
    int32_t mass_shift;
    bool has_slight_weights; /* which 64 bits of flow would round too coarsely */
    bool fits_masks;         /* it is small, and its flows keep to the 64 bits of a mask tree */

    int32_t *row; /* by slot, of which there are nodes - 1 */
    int32_t *col;
    Flow *flow;

    /* The tree as it hangs from the root: set by basis_hang, and outdated by a pivot. */
    bool hung;
    int32_t *order; /* each node before its parent */
    struct BasisNode {
        int32_t parent;
        int32_t slot; /* of the arc to the parent */
        int32_t degree;
    } * node;

    double *rest; /* scratch */
    double *noise;
    int32_t capacity;
    Pool pool;
} Basis;

/* Takes new marginals. A start must follow. */
otis_code basis_reset(Basis *basis, Marginals marginals, otis_error *error);

/* The north-west corner rule, over rows and columns in the given orders; NULL is 0, 1, 2... */
void basis_start_corner(Basis *basis, const int32_t *row_order, const int32_t *col_order);

void basis_hang(Basis *basis);

/* The plan, without the perturbation, in `entries`, which has room for `nodes`. */
Plan basis_plan(Basis *basis, Entry *entries);

void basis_free(Basis *basis);
