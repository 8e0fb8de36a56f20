/* Pivots of a transport problem of any size, on a tree held as links to parents. */
#pragma once

#include "solvers/transport/basis.h"

typedef struct {
    int32_t row;
    int32_t col;
    double cost;
} Arc;

/* {0} is ready for link_tree_load. */
typedef struct {
    int32_t cols;
    Buffer links;
} LinkTree;

/* Copies a hung basis, whose arcs cost arc_cost[slot]. */
otis_code link_tree_load(LinkTree *tree, const Basis *basis, const double *arc_cost,
                         otis_error *error);

/* Brings the arc in if its cycle costs less than 0, beyond rounding. Returns whether it did. */
bool link_tree_pivot(LinkTree *tree, Arc arc);

/* Writes the tree back. */
void link_tree_store(const LinkTree *tree, Basis *basis, double *arc_cost);

void link_tree_free(LinkTree *tree);
