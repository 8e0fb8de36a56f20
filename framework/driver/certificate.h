/* The dual certificate of a linear problem: u_i + v_j + lambda <= cost_ij for all pairs, and
 * <cost, P> = <a, u> + <b, v> + lambda mass. The multiplier lambda is 0 unless the problem is
 * partial. The check takes linear memory, and owes nothing to the simplex. */
#pragma once

#include "framework/feasibility.h"
#include "framework/team.h"

/* A plan that has passed feasibility_check. */
typedef struct {
    const otis_solution *solution;
    const Margins *margins;
    double objective; /* <cost, P> */
    double scale;     /* <|cost|, P> */
} Primal;

/* `primal` and `proven` are rank 0's: no plan is better by more than that. A certificate that does
 * not hold is OTIS_FAILED. Progress goes to the callback in the task's settings. */
otis_code certificate_check(const Team *team, const Task *task, const Cost *cost,
                            const Primal *primal, double *proven, otis_error *error);
