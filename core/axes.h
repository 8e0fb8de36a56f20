/* The first principal axes of a structure. With weights a, and C made symmetric and centred on both
 * sides, they solve C diag(a) x = lambda x for the largest |lambda|. For distances, these are the
 * coordinates of classical scaling. They only guide a start, so they need not be exact. */
#pragma once

#include "core/padded.h"

enum { AXES = 3 };

/* `structure` and `transposed` are padded. Fills AXES zeroed, padded rows of `axes`, each with a
 * mean of 0 and a variance of 1 under the weights, or all 0 where the structure has no further
 * axis. */
otis_code axes_find(int32_t size, const double *weights, const double *structure,
                    const double *transposed, double *axes, double eigenvalues[AXES],
                    otis_error *error);
