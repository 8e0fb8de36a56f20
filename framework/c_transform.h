/* The c-transform of potentials, in linear memory. It shares no pricing with the simplex. */
#pragma once

#include "framework/team.h"
#include "solvers/transport/line.h"

/* Sets out_i = min_j cost_ij - v_j on rank 0, which is INFINITY where a row is all forbidden.
 * Points on a line take O(n log n) time. Progress goes to the callback in `settings`. */
otis_code c_transform(const Team *team, const Cost *cost, const double *v,
                      const otis_settings *settings, double *out, otis_error *error);
