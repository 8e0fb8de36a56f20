/* Anderson's extrapolation for the cost G of entropic GW. With P the plan for G, the residual R is
 * the gradient at P less G. Along a past step, the objective has the slope <dP, R>, and two steps
 * have the curvature <dP, dR>. So this takes Newton's step within the span of the last few. */
#pragma once

#include "solvers/entropic_gromov/eigen.h"
#include "solvers/entropic_gromov/problem.h"

/* Arrays of one length, in any coordinates in which <plan, cost> is what it is for matrices. */
typedef struct {
    double *cost;
    double *plan;
    double *residual;
    double objective; /* with the regulariser */
    double noise;     /* in that, from rounding */
    double tol;       /* to which its Sinkhorn was solved */
    double misfit;    /* about how far the plain step would move the plan, or more */
} Iterate;

/* A workspace. {0} is empty. */
typedef struct {
    Square curvature;
    int64_t length;
    const RowShare *share; /* over which the arrays are spread; or NULL */
    int depth;
    int count;
    int newest;
    double *steps;            /* for each: dG, dP and dR */
    double spread[MOST_RANK]; /* -<dP, dG>, which is about eps times the square of its length */
    Scratch arrays;
} Anderson;

/* All functions but the last are collective. */
otis_code anderson_reset(Anderson *anderson, int64_t length, int depth, const RowShare *share,
                         otis_error *error);

void anderson_remember(Anderson *anderson, const Iterate *from, const Iterate *to);

/* Writes the next cost: `damping` times the plain step from the extrapolated point, which is at
 * most `reach` away in the units of `spread`. Returns how far it is. */
double anderson_propose(const Anderson *anderson, const Iterate *here, double damping, double reach,
                        double *cost);

void anderson_free(Anderson *anderson);
