/* The objective and its gradient at a dense plan. That is (1 - alpha) M + Q(P), with
 *
 *     Q(P) = alpha ((f(C) + f(C')) P 1 1' + 1 1' P (g(D) + g(D')) - 2 C P h(D)' - 2 C' P h(D)).
 *
 * With soft margins, plans are scaled to a mass of 1: see mass.h. The functions are collective. */
#pragma once

#include "solvers/entropic_gromov/descent.h"

/* The parts of the objective at a plan. */
typedef struct {
    double linear;    /* (1 - alpha) <M, P> */
    double quadratic; /* <Q(P), P> / 2 */
    double energy;    /* the size of the terms that cancel in that */
    double entropy;   /* eps KL(P | a b') */
    double misses[2]; /* KL(P 1 | a) and KL(P' 1 | b), where the margins are soft */
} Terms;

/* A workspace. {0} is empty. */
typedef struct {
    const EntropicGromov *problem;
    const Kernels *kernels;
    Sinkhorn *sinkhorn;
    const Poll *poll;

    double totals[2];   /* of a and b */
    double *weights[2]; /* of all rows and all columns, scaled to sum to 1 */
    double *features;   /* (1 - alpha) M; NULL at alpha 1 */
    double linear_weight;
    double quadratic_weight;

    SinkhornReport report; /* these two are of the last plan */
    Terms terms;

    double *sums[2];   /* the marginals of the last plan, of all processes */
    double *images[2]; /* scratch of the same sizes */
    double *gradient;  /* scratch for the cross product */
    Scratch arrays;
} Objective;

otis_code objective_reset(Objective *objective, const EntropicGromov *problem, Sinkhorn *sinkhorn,
                          const Poll *poll, otis_error *error);

/* Sets `report`, and writes the plan for a cost. */
otis_code objective_transport(Objective *objective, const double *cost, SinkhornSettings settings,
                              double *plan, otis_error *error);

/* <matrix, plan>, for a matrix whose padding may be anything. */
double objective_inner(const Objective *objective, const double *matrix, const double *plan);

/* Sets `gradient` to Q(plan), and the quadratic term with its energy. */
otis_code objective_quadratic(Objective *objective, const double *plan, otis_error *error);

/* Writes the gradient at a plan, or for NULL at the product plan. */
otis_code objective_gradient(Objective *objective, const double *plan, double *out,
                             otis_error *error);

/* In the coordinates of the matrices themselves. */
Landscape objective_landscape(Objective *objective);

/* The most that this takes, with its descent. */
double objective_bytes(int64_t rows, int64_t cols);

void objective_free(Objective *objective);
