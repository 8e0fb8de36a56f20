/* A plan as a convex combination of vertices, so that a step can take weight off any of them. */
#pragma once

#include "core/memory.h"
#include "core/plan.h"

typedef struct {
    double weight;
    double linear; /* the linear term of the objective */
    double score;  /* <G, vertex> */
    int64_t count;
    int64_t first; /* of its entries */
} Vertex;

/* {0} is ready for mixture_reset. */
typedef struct {
    int32_t count;
    int64_t room; /* for the entries of one vertex */
    Buffer vertices;
    Buffer entries;
    Buffer merged;
} Mixture;

static inline Vertex *mixture_vertex(const Mixture *mixture, int32_t k) {
    return (Vertex *)mixture->vertices.data + k;
}

static inline Plan mixture_plan(const Mixture *mixture, int32_t k) {
    const Vertex *vertex = mixture_vertex(mixture, k);
    return (Plan){vertex->count, (Entry *)mixture->entries.data + vertex->first};
}

/* Empties the mixture, for vertices of up to `room` entries. */
void mixture_reset(Mixture *mixture, int64_t room);

/* Makes room for vertex number `count`, which the caller may fill and then count in. */
otis_code mixture_reserve(Mixture *mixture, otis_error *error);

/* The last vertex takes its number. */
void mixture_remove(Mixture *mixture, int32_t k);

/* The weighted sum of the vertices, valid until the mixture changes. */
otis_code mixture_sum(Mixture *mixture, Plan *plan, otis_error *error);

void mixture_free(Mixture *mixture);
