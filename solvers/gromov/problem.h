/* The fused Gromov-Wasserstein problem, of which W and GW are the ends:
 *
 *     E(P) = (1 - alpha) <M, P> + alpha sum_ijkl (C_ik - D_jl)^2 P_ij P_kl */
#pragma once

#include "core/plan.h"
#include "core/prepared.h"
#include "solvers/transport/basis.h"

typedef struct {
    const Prepared *x; /* the rows, with C and a */
    const Prepared *y; /* the columns, with D and b */
    double alpha;
    const double *cost; /* (1 - alpha) M, padded; NULL at alpha 1 */
    bool direct;        /* the gradient is summed term by term, which is slower but cannot cancel */
} Problem;

static inline Marginals problem_marginals(const Problem *problem) {
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    return (Marginals){x->size, y->size, x->weights, y->weights, x->uniform && y->uniform};
}

/* (1 - alpha) <M, P> */
static inline double problem_linear_term(const Problem *problem, Plan plan) {
    return problem->cost ? plan_inner(plan, problem->cost, padded(problem->y->size)) : 0;
}

/* E(P), summed over the entries of the plan: quadratic in their number, but nothing cancels. Once
 * the sum reaches `enough`, it is returned as it stands. */
double problem_objective(const Problem *problem, Plan plan, double enough);
