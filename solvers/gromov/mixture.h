/* A plan as a convex combination of vertices, so that a step can take weight off any of them. */
#pragma once

#include "core/memory.h"
#include "core/plan.h"

typedef struct {
    double weight;
    double linear; /* the linear term of the objective */
    double score;  /* <G, vertex> */
    int64_t count;
    int64_t first; /* of its entries, */
    int64_t place; /* and of its products, which both stay put when it is renumbered */
} Vertex;

/* {0} is ready for mixture_reset. */
typedef struct {
    int32_t count;
    int64_t room; /* for the entries of each new vertex */
    Buffer vertices;
    Buffer entries;
    Buffer products; /* a triangle, by place */
    Buffer merged;
} Mixture;

static inline Vertex *mixture_vertex(const Mixture *mixture, int32_t k) {
    return (Vertex *)mixture->vertices.data + k;
}

static inline Plan mixture_plan(const Mixture *mixture, int32_t k) {
    const Vertex *vertex = mixture_vertex(mixture, k);
    return (Plan){vertex->count, (Entry *)mixture->entries.data + vertex->first};
}

/* <Q(V_k), V_l>, up to terms in k or l alone. */
static inline double *mixture_product(const Mixture *mixture, int32_t k, int32_t l) {
    int64_t high = MAX(mixture_vertex(mixture, k)->place, mixture_vertex(mixture, l)->place);
    int64_t low = MIN(mixture_vertex(mixture, k)->place, mixture_vertex(mixture, l)->place);
    return (double *)mixture->products.data + high * (high + 1) / 2 + low;
}

/* The best t from 0 to `most` for a change of slope t + curvature t^2 / 2, with slope < 0. */
static inline double line_search(double slope, double curvature, double most) {
    return curvature * most > -slope ? -slope / curvature : most;
}

/* Empties the mixture, for vertices of up to `room` entries. */
void mixture_reset(Mixture *mixture, int64_t room);

/* Makes room for vertex number `count`, which the caller may fill and then count in. */
otis_code mixture_reserve(Mixture *mixture, otis_error *error);

/* The last vertex takes its number. */
void mixture_remove(Mixture *mixture, int32_t k);

/* Shifts weight among the vertices, with no look at their entries, until their scores are within
 * `spread` of each other or that has had its share of work. Drops those left with none. */
void mixture_balance(Mixture *mixture, double spread);

/* The weighted sum of the vertices, valid until the mixture changes. `cells` is scratch space for a
 * matrix of this stride. */
otis_code mixture_sum(Mixture *mixture, double *cells, int64_t stride, Plan *plan,
                      otis_error *error);

void mixture_free(Mixture *mixture);
