#include "core/features.h"

#include <math.h>
#include <string.h>

#include "core/graph.h"
#include "core/hash.h"

int64_t features_dim(const otis_space *space, const otis_settings *settings) {
    switch (settings->use) {
    case OTIS_USE_FEATURES:
        return space->features ? space->feature_dim : 0;
    case OTIS_USE_LABELS:
        return space->labels ? space->label_dim + settings->wl : 0;
    default:
        return space->coords ? space->coord_dim : 0;
    }
}

static double hash_as_real(uint64_t hash) {
    return (double)(hash >> 11);
}

/* A node's next label is the hash of its own and of the multiset of its neighbours'. */
static void relabel(const Graph *graph, const uint64_t *label, uint64_t *next) {
    for (int32_t node = 0; node < graph->nodes; node++) {
        uint64_t around = 0;
        for (int64_t k = graph->first[node]; k < graph->first[node + 1]; k++)
            around += hash_next(1, label[graph->neighbor[k]]);
        next[node] = hash_next(label[node], around);
    }
}

static otis_code from_labels(const otis_space *space, int64_t rounds, double *matrix,
                             otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    int64_t n = space->size;
    int64_t dim = space->label_dim + rounds;
    uint64_t *label;
    ALLOCATE(&pool, label, 2 * n, error);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t k = 0; k < space->label_dim; k++) {
            uint64_t given = (uint64_t)space->labels[i * space->label_dim + k];
            matrix[i * dim + k] = hash_as_real(hash_next(0, given));
            label[i] = hash_next(label[i], given);
        }
    }
    Graph graph;
    if (rounds > 0)
        TRY(graph_from_edges(space, &pool, &graph, error));
    for (int64_t round = 0; round < rounds; round++) {
        uint64_t *next = label + (round + 1) % 2 * n;
        relabel(&graph, label + round % 2 * n, next);
        for (int64_t i = 0; i < n; i++)
            matrix[i * dim + space->label_dim + round] = hash_as_real(next[i]);
    }
    return OTIS_OK;
}

/* Returns false for a row of zeros. */
static bool normalize(double *row, int64_t dim) {
    double largest = 0;
    for (int64_t k = 0; k < dim; k++)
        largest = MAX(largest, fabs(row[k]));
    if (largest == 0)
        return false;
    double squares = 0;
    for (int64_t k = 0; k < dim; k++) {
        row[k] /= largest;
        squares += row[k] * row[k];
    }
    for (int64_t k = 0; k < dim; k++)
        row[k] /= sqrt(squares);
    return true;
}

otis_code features_build(const otis_space *space, const otis_settings *settings, double *matrix,
                         otis_error *error) {
    if (settings->use == OTIS_USE_LABELS)
        return from_labels(space, settings->wl, matrix, error);
    int64_t dim = features_dim(space, settings);
    const double *source = settings->use == OTIS_USE_FEATURES ? space->features : space->coords;
    memcpy(matrix, source, space->size * dim * sizeof *matrix);
    for (int64_t i = 0; settings->cost == OTIS_COST_COSINE && i < space->size; i++)
        REQUIRE(normalize(matrix + i * dim, dim) || (space->weights && space->weights[i] == 0),
                error, "point %lld is all zeros, so it has no cosine with anything", (long long)i);
    return OTIS_OK;
}
