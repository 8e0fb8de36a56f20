/* The rounds of a large problem. Pivots take their arcs from a short list, and all arcs are priced
 * only to extend that list or to prove the optimum. Each call sets `moved` if the basis was not
 * optimal, even when no pivots are left. */
#pragma once

#include "solvers/transport/simplex.h"

/* After a start, replaces the basis with a better one, by way of a coarse problem. After a change
 * of cost, pivots on the list as it stands. */
otis_code shortlist_catch_up(Simplex *simplex, const Cost *cost, const Poll *poll, bool *moved,
                             otis_error *error);

/* Follows simplex_price. Lists arcs of negative reduced cost and pivots, unless none is below
 * -slack. */
otis_code shortlist_extend(Simplex *simplex, const Cost *cost, double slack, const Poll *poll,
                           bool *moved, otis_error *error);
