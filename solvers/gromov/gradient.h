/* The gradient of the objective on feasible plans, G = (1 - alpha) M + Q(P), with
 *
 *     Q(P) = -2 alpha (C P D' + C' P D).
 *
 * Q is linear, so a step costs in proportion to the rows of the plan that it changes. A direct
 * problem has Q(P)_ij = alpha sum_kl ((C_ik - D_jl)^2 + (C_ki - D_lj)^2) P_kl instead, which
 * differs from that by terms in i or j alone. */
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

/* Sets `trial` to G + Q(toward - away), for two vertices. */
void gradient_try(Gradient *gradient, const Problem *problem, Plan toward, Plan away);

/* Moves G that share of the way to `trial`. */
void gradient_accept(Gradient *gradient, const Problem *problem, double step);

void gradient_free(Gradient *gradient);
