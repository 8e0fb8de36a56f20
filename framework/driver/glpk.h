/* The adapter for GLPK: the transport problem as a general LP, solved in rational arithmetic. It
 * shares nothing with our simplex, which it is there to check. */
#pragma once

#include "core/poll.h"

/* min <cost, P> over P >= 0 with marginals a and b, each scaled to sum to 1. */
typedef struct {
    int32_t rows;
    int32_t cols;
    const double *a; /* NULL means uniform */
    const double *b;
    const double *cost; /* rows x cols; INFINITY forbids a pair */
} LinearProblem;

typedef struct {
    double value;        /* INFINITY if more than rounding must go to forbidden pairs */
    double largest_cost; /* in size, of the arcs that carry mass */
} Optimum;

otis_code glpk_optimum(const LinearProblem *problem, const Poll *poll, Optimum *optimum,
                       otis_error *error);

/* The same, with other constraints. With a mass above 0, P sums to that, and its marginals are at
 * most a and b as given, or 1/n for NULL. If semi-relaxed, b is ignored. */
otis_code glpk_variant_optimum(const LinearProblem *problem, double mass, bool semi_relaxed,
                               const Poll *poll, Optimum *optimum, otis_error *error);

/* Whether this build of GLPK may be called from several threads at once. */
bool glpk_is_thread_safe(void);

const char *glpk_version(void);
