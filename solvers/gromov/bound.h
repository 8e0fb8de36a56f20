/* The third lower bound (TLB) of Memoli, 2011. Any plan couples row i of C with row j of D, so
 *
 *     E(P) >= <(1 - alpha) M + alpha T, P>,
 *
 * where T_ij is the cost of 1-D transport between the entries of those rows, under a and b. For
 * each of the losses, that matches them in sorted order. */
#pragma once

#include "solvers/gromov/fused.h"

/* A workspace. {0} is empty. */
typedef struct {
    Buffer reals;
    Buffer rankings; /* of spaces that were prepared without */
} Bound;

/* The linear problem on the right. The plan and the potentials are the simplex's. */
otis_code bound_solve(Bound *work, Simplex *simplex, const Prepared *x, const Prepared *y,
                      const otis_settings *settings, const Poll *poll, Solution *solution,
                      otis_error *error);

/* What that takes for a pair of these sizes. */
double bound_bytes(int64_t rows, int64_t cols, double alpha);

void bound_free(Bound *work);
