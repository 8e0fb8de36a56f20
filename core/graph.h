/* Undirected graphs as adjacency lists, and their shortest paths. */
#pragma once

#include "core/memory.h"

/* The neighbours of node i are neighbor[first[i]] to neighbor[first[i + 1] - 1]. */
typedef struct {
    int32_t nodes;
    int64_t *first;
    int32_t *neighbor;
    double *length; /* beside `neighbor`; NULL if all are 1 */
} Graph;

/* From the edges of a space. An edge given several times is kept once, at its shortest. */
otis_code graph_from_edges(const otis_space *space, Pool *pool, Graph *graph, otis_error *error);

/* Joins each point to its `neighbors` nearest by the n x n `distance`, and to all that tie with the
 * last of those, so that the numbering of the points plays no part. */
otis_code graph_of_nearest(const double *distance, int32_t nodes, int64_t neighbors, Pool *pool,
                           Graph *graph, otis_error *error);

/* Fills the n x n `distance`, with INFINITY where there is no path. */
otis_code graph_distances(const Graph *graph, double *distance, otis_error *error);
