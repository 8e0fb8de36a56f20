#include "core/structure.h"

#include <math.h>
#include <string.h>

#include "core/graph.h"

bool structure_resolve(const otis_space *space, otis_structure wanted, otis_structure *used) {
    bool from_edges = wanted == OTIS_STRUCTURE_SHORTEST_PATH || wanted == OTIS_STRUCTURE_ADJACENCY;
    if (wanted != OTIS_STRUCTURE_DEFAULT && (from_edges ? !!space->edges : !!space->coords))
        *used = wanted;
    else if (space->structure)
        *used = OTIS_STRUCTURE_DEFAULT;
    else
        *used = space->edges ? OTIS_STRUCTURE_SHORTEST_PATH : OTIS_STRUCTURE_EUCLIDEAN;
    return space->structure || space->edges || space->coords;
}

static void from_coords(const otis_space *space, otis_structure kind, double *matrix) {
    int64_t n = space->size;
    int64_t dim = space->coord_dim;
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j <= i; j++) {
            const double *x = space->coords + i * dim;
            const double *y = space->coords + j * dim;
            double sum = 0;
            for (int64_t k = 0; k < dim; k++)
                sum += kind == OTIS_STRUCTURE_INNER ? x[k] * y[k] : (x[k] - y[k]) * (x[k] - y[k]);
            matrix[i * n + j] = matrix[j * n + i] =
                kind == OTIS_STRUCTURE_EUCLIDEAN ? sqrt(sum) : sum;
        }
    }
}

static void adjacency(const Graph *graph, double *matrix) {
    int64_t n = graph->nodes;
    memset(matrix, 0, n * n * sizeof *matrix);
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = graph->first[i]; k < graph->first[i + 1]; k++)
            matrix[i * n + graph->neighbor[k]] = graph->length ? graph->length[k] : 1;
}

/* Nodes with no path between them are `unreachable` times the largest finite distance apart, taken
 * as 1 where there is none above 0. */
static otis_code shortest_paths(const Graph *graph, double unreachable, double *matrix,
                                otis_error *error) {
    TRY(graph_distances(graph, matrix, error));
    int64_t count = (int64_t)graph->nodes * graph->nodes;
    double largest = 0;
    for (int64_t k = 0; k < count; k++)
        if (matrix[k] > largest && matrix[k] < INFINITY)
            largest = matrix[k];
    double apart = unreachable * (largest > 0 ? largest : 1);
    for (int64_t k = 0; k < count; k++)
        matrix[k] = matrix[k] < INFINITY ? matrix[k] : apart;
    return OTIS_OK;
}

otis_code structure_build(const otis_space *space, const otis_settings *settings, double *matrix,
                          otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    Graph graph;
    otis_structure kind;
    structure_resolve(space, settings->structure, &kind);
    switch (kind) {
    case OTIS_STRUCTURE_DEFAULT:
        memcpy(matrix, space->structure, space->size * space->size * sizeof *matrix);
        return OTIS_OK;
    case OTIS_STRUCTURE_ADJACENCY:
        TRY(graph_from_edges(space, &pool, &graph, error));
        adjacency(&graph, matrix);
        return OTIS_OK;
    case OTIS_STRUCTURE_SHORTEST_PATH:
        TRY(graph_from_edges(space, &pool, &graph, error));
        return shortest_paths(&graph, settings->unreachable, matrix, error);
    case OTIS_STRUCTURE_GEODESIC:
        from_coords(space, OTIS_STRUCTURE_EUCLIDEAN, matrix);
        TRY(graph_of_nearest(matrix, (int32_t)space->size, settings->neighbors, &pool, &graph,
                             error));
        return shortest_paths(&graph, settings->unreachable, matrix, error);
    default:
        from_coords(space, kind, matrix);
        return OTIS_OK;
    }
}

bool structure_is_symmetric(const otis_space *space, const otis_settings *settings) {
    otis_structure kind;
    structure_resolve(space, settings->structure, &kind);
    int64_t n = space->size;
    for (int64_t i = 0; kind == OTIS_STRUCTURE_DEFAULT && i < n; i++)
        for (int64_t j = 0; j < i; j++)
            if (space->structure[i * n + j] != space->structure[j * n + i])
                return false;
    return true;
}
