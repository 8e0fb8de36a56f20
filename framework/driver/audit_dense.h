/* What the audit needs for regularised plans, which are dense and may be unbalanced. */
#pragma once

#include "core/plan.h"
#include "core/poll.h"

/* KL(sums | weights) = sum x log(x / y) - x + y. For `squared`, that of the products of each with
 * itself. */
double audit_divergence(int64_t count, const double *sums, const double *weights, bool squared);

typedef struct {
    int32_t size;
    const double *structure;
} SquareMatrix;

/* sum_ijkl (C_ik - D_jl)^2 P_ij P_kl, by matrix products in extended precision. */
otis_code audit_square_loss(SquareMatrix x, SquareMatrix y, Plan plan, const Poll *poll,
                            double *loss, otis_error *error);
