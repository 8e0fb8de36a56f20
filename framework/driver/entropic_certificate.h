/* The potentials of an entropic problem give a plan, a_i b_j exp((u_i + v_j + multiplier - c_ij) /
 * eps), which is the optimum if its marginals are those that they call for. It is summed here term
 * by term, with no truncation and in linear memory. */
#pragma once

#include "framework/task.h"
#include "framework/team.h"

/* Collective, for a converged linear task with these costs between all points. The solution is rank
 * 0's, and so is `miss`, the L1 error of those marginals as a share of the mass. Any plan that it
 * holds, and its value, must be those of the potentials. One that does not hold is OTIS_FAILED. */
otis_code entropic_certificate_check(const Team *team, const Task *task, const Cost *cost,
                                     const otis_solution *solution, double *miss,
                                     otis_error *error);
