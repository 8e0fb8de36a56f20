/* An approximate Cholesky factor of the Laplacian of a weighted graph (Kyng and Sachdeva 2016).
 * Eliminating a node joins all its neighbours; a random tree among them stands for that clique. It
 * takes no differences, so weights of any sizes keep their digits. */
#pragma once

#include "core/memory.h"
#include "core/random.h"

typedef struct {
    int32_t node;
    int32_t next; /* in a list of edges */
    double weight;
} Spoke;

/* {0} is ready for laplacian_reset. Node number `nodes` is the ground, whose potential is 0. */
typedef struct {
    int32_t nodes;
    Random random;
    int32_t *order; /* of elimination */
    int32_t *turn;  /* of each node in that order */
    int32_t *first; /* of each node's edges to later ones */
    int32_t *place; /* of each node in the star in hand, or -1 */
    double *pivot;
    int64_t *ends; /* of each turn's part of the factor */
    double *sums;
    Spoke *star;
    Spoke *edges;
    int32_t edge_count;
    Buffer factor; /* of Spoke */
    Scratch arrays;
} Laplacian;

/* Makes an empty graph with room for so many edges. The first `early` nodes are eliminated first.
 */
otis_code laplacian_reset(Laplacian *graph, int32_t nodes, int32_t early, int64_t edges,
                          otis_error *error);

void laplacian_add_edge(Laplacian *graph, int32_t from, int32_t to, double weight);

/* Adds what is left of a star of distinct nodes once its centre is eliminated, which is one edge
 * less. Sorts the star. */
void laplacian_add_star(Laplacian *graph, Spoke *star, int32_t count);

/* Every node must have a path to the ground. */
otis_code laplacian_factor(Laplacian *graph, otis_error *error);

/* Turns currents into potentials. `values` has room for the ground too. */
void laplacian_solve(const Laplacian *graph, double *values);

void laplacian_free(Laplacian *graph);
