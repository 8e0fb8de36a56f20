/* The Gaussian closed form as it is written, with matrix roots by Jacobi's method in extended
 * precision. It shares no code with the solver, which forms no covariance. */
#pragma once

#include "core/poll.h"

typedef struct {
    int64_t size;
    const double *weights; /* summing to 1 */
    const double *points;  /* size x dim */
} WeightedPoints;

/* `doubt` is a bound on the error of `value`: the root of a rounded 0 is far from 0. */
otis_code audit_gaussian(WeightedPoints x, WeightedPoints y, int64_t dim, const Poll *poll,
                         double *value, double *doubt, otis_error *error);
