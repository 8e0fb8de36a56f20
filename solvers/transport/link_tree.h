/* Pivots of a transport problem of any size, on a tree held as links to parents. */
#pragma once

#include "core/poll.h"
#include "solvers/transport/basis.h"
#include "solvers/transport/scan.h"

/* {0} is ready for link_tree_load. */
typedef struct {
    int32_t cols;
    int32_t nodes;
    int32_t root;
    double ceiling;
    struct Link *link; /* by node */
    double *potential;
    double *remainder; /* what rounding took from each potential */
    int32_t *order;    /* each node after its parent, as of the last potentials */
    int32_t *next_order;
    int32_t *stamp;
    int32_t *paths;
    int32_t epoch;
    int32_t capacity;
    Pool pool;
} LinkTree;

/* Copies a basis, with the costs of its arcs capped at `ceiling`. */
otis_code link_tree_load(LinkTree *tree, Basis *basis, const Cost *cost, double ceiling,
                         otis_error *error);

/* Writes the potentials, by node, each lowered by a bound on its error. Returns the largest bound.
 */
double link_tree_potentials(LinkTree *tree, double *potential);

/* Pivots until no arc of the list gains, or `pivots` reaches `limit`. */
otis_code link_tree_optimize(LinkTree *tree, const Arc *arcs, int64_t count, int64_t limit,
                             const Poll *poll, int64_t *pivots, otis_error *error);

/* Writes the tree back. */
void link_tree_store(const LinkTree *tree, Basis *basis);

void link_tree_free(LinkTree *tree);
