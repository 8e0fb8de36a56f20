/* Exact linear transport, min <cost, P>, of any size. */
#pragma once

#include "solvers/transport/cost.h"
#include "solvers/transport/simplex.h"

/* The plan and the potentials are the workspace's, until its next use. Where every plan uses a
 * forbidden pair, the value is INFINITY and the plan has mass on such a pair. `max_pivots` is 0 for
 * no limit. */
otis_code transport_solve(Simplex *simplex, const Cost *cost, Marginals marginals,
                          int64_t max_pivots, const Poll *poll, Solution *solution,
                          otis_error *error);

/* The memory that takes, beside the costs themselves. */
double transport_bytes(int64_t rows, int64_t cols);
