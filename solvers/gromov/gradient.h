/* The gradient of the objective on feasible plans, G = (1 - alpha) M + Q(P), with
 *
 *     Q(P) = -2 alpha (C P D' + C' P D).
 *
 * Q is linear, so a step costs in proportion to the rows of the plan that it changes. A direct
 * problem has Q(P)_ij = alpha sum_kl (L(C_ik, D_jl) + L(C_ki, D_lj)) P_kl instead, which
 * differs from that by terms in i or j alone. Those matter where a marginal is free, so a problem
 * with factors has the whole sum too, as
 *
 *     Q(P) = alpha ((f(C) + f(C')) P 1 1' + 1 1' P (g(D) + g(D')) - 2 C P h(D)' - 2 C' P h(D)). */
#pragma once

#include "solvers/gromov/problem.h"
#include "solvers/kernels/kernels.h"

/* A workspace. Set `kernels` and zero the rest. */
typedef struct {
    const Kernels *kernels;
    double *current; /* G, padded */
    double *trial;   /* G after the move last tried */

    double *moved; /* the changed rows of the move, times D' or D */
    double *lines; /* rows of C and D for a batch of entries, in a direct problem */
    double *slab;  /* for the kernel */
    int32_t *changed_rows;
    int32_t *place; /* of each row among those, or -1 */
    int32_t *to;    /* the move, entry by entry: its place, column and mass */
    int32_t *from;
    double *amount;
    int64_t cell_capacity;
    int64_t node_capacity;
    int64_t entry_capacity;
    Pool pool;
    Pool move_pool;
} Gradient;

otis_code gradient_reserve(Gradient *gradient, const Problem *problem, otis_error *error);

/* Makes room for a move of more entries than two vertices have. */
otis_code gradient_reserve_moves(Gradient *gradient, int64_t entries, otis_error *error);

/* Sets G for any plan. */
void gradient_at(Gradient *gradient, const Problem *problem, Plan plan);

/* Sets G to base + Q(plan), for a plan with entries. `base` may be G itself, or NULL for 0. */
void gradient_add(Gradient *gradient, const Problem *problem, Plan plan, const double *base);

/* Sets G for the product plan a b', of a problem with factors. */
void gradient_at_product(Gradient *gradient, const Problem *problem);

/* Sets `trial` to G + Q(toward - away), for two plans that gradient_reserve_moves has allowed for.
 */
void gradient_try(Gradient *gradient, const Problem *problem, Plan toward, Plan away);

/* Moves G that share of the way to `trial`. */
void gradient_accept(Gradient *gradient, const Problem *problem, double step);

void gradient_free(Gradient *gradient);
