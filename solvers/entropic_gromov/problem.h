/* Entropic fused Gromov-Wasserstein (Peyre, Cuturi and Solomon 2016):
 *
 *     min (1 - alpha) <M, P> + alpha sum_ijkl L(C_ik, D_jl) P_ij P_kl + eps KL(P | a b'),
 *
 * for a loss L(c, d) = f(c) + g(d) - 2 c h(d). mass.h says what soft margins change.
 *
 * A process has some rows of the plan, the same rows of C, and any rows of D. Its matrices of the
 * plan's shape are padded, and have room for padded(rows) rows. */
#pragma once

#include "core/poll.h"
#include "solvers/entropic/problem.h"

/* A run of rows of C, or of h(D). Over all processes, each row is held once. The arrays are
 * borrowed, and padded with finite numbers. */
typedef struct {
    int32_t size;
    int32_t first;
    int32_t count;
    const double *matrix;
    const double *transposed; /* the same rows of the transpose; `matrix` itself if symmetric */
    const double *own;        /* of f(C) + f(C'), or g(D) + g(D'); NULL if f or g is the square */
    bool symmetric;
} Structure;

/* Collective: out = scale (C P h(D)' + C' P h(D)), on this process's rows of P and of `out`. The
 * padding of P is 0, and that of `out` may be left as anything. */
typedef struct {
    otis_code (*multiply)(void *context, const double *plan, double scale, double *out,
                          const Poll *poll, otis_error *error);
    void *context;
} CrossProduct;

typedef struct {
    Entropic linear; /* weights, margins, eps and share; its cost is (1 - alpha) M, unread at 1 */
    double alpha;
    Structure x;
    Structure y;
    CrossProduct cross;
} EntropicGromov;

static inline bool is_balanced(const EntropicGromov *problem) {
    return problem->linear.row_kind == MARGIN_FIXED && problem->linear.col_kind == MARGIN_FIXED;
}

static inline bool is_unbalanced(const EntropicGromov *problem) {
    return problem->linear.row_kind == MARGIN_SOFT;
}

/* Of this process's rows of a plan, */
static inline int64_t plan_cells(const EntropicGromov *problem) {
    return problem->x.count * padded(problem->y.size);
}

/* and of the room for them. */
static inline int64_t plan_room(const EntropicGromov *problem) {
    return padded(problem->x.count) * padded(problem->y.size);
}

/* scratch_reserve for doubles, with all processes failing if one does. */
static inline otis_code reserve_reals(const RowShare *share, Scratch *scratch, double **reals,
                                      int64_t count, otis_error *error) {
    return share_agree(share, scratch_reserve(scratch, (void *)reals, count, sizeof **reals, error),
                       error);
}

static inline double sum_of_products(int64_t count, const double *x, const double *y) {
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
    for (int64_t k = 0; k < count; k++)
        sum += x[k] * y[k];
    return sum;
}

static inline void add_scaled(int64_t count, double scale, const double *x, double *restrict out) {
    for (int64_t k = 0; k < count; k++)
        out[k] += scale * x[k];
}
