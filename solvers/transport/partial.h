/* Partial transport: min <cost, P> over P >= 0 with P 1 <= a, P' 1 <= b and a given total mass.
 *
 * It is a balanced problem with a spare column, which takes at no cost what the rows keep, and a
 * spare row, which fills the columns. The two must not meet (Chapel, Alaya and Gasso, 2020). */
#pragma once

#include "solvers/transport/transport.h"

/* The bounds are a = marginals.a times row_total, and b likewise. */
typedef struct {
    Marginals marginals;
    double row_total;
    double col_total;
    double mass;
} PartialMarginals;

/* A workspace. {0} is empty. */
typedef struct {
    int32_t rows; /* without the spare ones */
    int32_t cols;
    Marginals extended; /* a side that is used up leaves the other without a spare */
    double share;       /* the mass to move, in those units */
    double multiplier;  /* of the mass constraint, after partial_solve */
    Buffer weights;
    Buffer potentials;
    double *matrix; /* the extended costs, padded */
    int64_t capacity;
    Pool pool;
} Partial;

/* Refuses a mass that exceeds the total by more than rounding. */
otis_code partial_check_mass(double mass, double total, otis_error *error);

/* As transport_solve. The potentials u, v <= 0 and work->multiplier, lambda, prove the optimum:
 * u_i + v_j + lambda <= cost_ij, and the value is <a, u> + <b, v> + lambda mass. */
otis_code partial_solve(Partial *work, Simplex *simplex, const Cost *cost, PartialMarginals bounds,
                        int64_t max_pivots, const Poll *poll, Solution *solution,
                        otis_error *error);

/* The memory that takes, beside the costs themselves. */
double partial_bytes(int64_t rows, int64_t cols);

/* The steps of partial_solve, for a caller that keeps the basis from one cost to the next. */

/* Sets `extended` and `share`. */
otis_code partial_reset(Partial *work, PartialMarginals bounds, otis_error *error);

/* Sets `matrix`. */
void partial_extend(Partial *work, const Kernels *kernels, const Cost *cost);

/* Turns an optimal plan of the extended problem, in place, into a partial one of this mass. */
Plan partial_restrict(const Partial *work, Plan extended, double mass);

void partial_free(Partial *work);
