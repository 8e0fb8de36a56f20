/* The search for a plan of no loss where a marginal is free: a subgraph in a larger graph, a part
 * that two spaces share, or a block structure on its quotient. Descents seldom find these.
 *
 * Two entries may be in such a plan only if C_ik = D_jl and C_ki = D_lj. The search adds one entry
 * at a time, strikes out those that clash with it, and turns back when the rest cannot hold the
 * mass. It turns first to the points that have most often run out of partners. Its work is bounded,
 * so it may miss a plan. */
#pragma once

#include "core/poll.h"
#include "solvers/gromov/problem.h"

/* Failing that, it looks for a plan none of whose terms is above `allowance`, as in noisy data.
 * `plan` has room for rows + cols entries, and gets none if nothing is found. */
otis_code embedding_find(Buffer *scratch, const Problem *problem, double allowance,
                         const Poll *poll, Plan *plan, otis_error *error);
