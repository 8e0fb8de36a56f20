/* The plan that sinkhorn_solve has found, in the forms that callers want. Rows are those of this
 * process. The functions are collective. */
#pragma once

#include "solvers/entropic/sinkhorn.h"

/* Where a plan goes: entry (i, j) to values[rows[i] * stride + cols[j]]. NULL is 0, 1, 2... */
typedef struct {
    double *values;
    int64_t stride;
    const int32_t *rows;
    const int32_t *cols;
} DensePlan;

/* Writes the whole stride of each of its rows, with 0 where the plan has nothing. */
otis_code entropic_plan_dense(Sinkhorn *work, DensePlan out, const Poll *poll, otis_error *error);

/* No fewer than the entries of the plan, over all processes. */
int64_t entropic_plan_count(const Sinkhorn *work);

/* Makes `entries` those of the plan, each an Entry, in row-major order. */
otis_code entropic_plan_sparse(Sinkhorn *work, Buffer *entries, const Poll *poll,
                               otis_error *error);

/* out = P values, for values of cols x dim and out of rows x dim. */
otis_code entropic_plan_apply(Sinkhorn *work, const double *values, int64_t dim, double *out,
                              const Poll *poll, otis_error *error);
