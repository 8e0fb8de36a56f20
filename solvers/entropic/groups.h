/* A guess of the Hessian for a blurred plan. That is D - P' R^-1 P, with D and R diagonal. Rows of
 * P that are alike are added up into a few groups Q, which errs only by their spread within a
 * group. Woodbury's formula then inverts it:
 *
 *     (D - Q' R^-1 Q)^-1 = D^-1 + D^-1 Q' (R - Q D^-1 Q')^-1 Q D^-1. */
#pragma once

#include "solvers/entropic/dual.h"

/* {0} is empty. */
typedef struct {
    const Kernels *kernels;
    int32_t cols;
    double *inverse_root; /* D^-1/2 */
    double *scaled;       /* Q D^-1/2 */
    double *factor;       /* Cholesky's, of R - Q D^-1 Q' */
    int32_t *whole_row;   /* the columns of all blocks */
    double *spare;
    Scratch arrays;
} Groups;

/* Whether the kernel is stored, and so full that this is cheap beside a few passes. */
bool groups_pay(const Dual *dual);

/* Collective. At `here`, and damped as by curvature_factor. */
otis_code groups_factor(Groups *groups, const Dual *dual, double reach, otis_error *error);

void groups_solve(const Groups *groups, double *values);

void groups_free(Groups *groups);
