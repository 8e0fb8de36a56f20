/* The fused Gromov-Wasserstein problem, of which W and GW are the ends:
 *
 *     E(P) = (1 - alpha) <M, P> + alpha sum_ijkl L(C_ik, D_jl) P_ij P_kl
 *
 * Plans sum to 1. A partial problem is brought to that by multiplying alpha by its mass. */
#pragma once

#include "core/plan.h"
#include "solvers/gromov/factors.h"
#include "solvers/transport/basis.h"

/* P 1 = a and P' 1 = b; both at most those, times total / mass; only the first. */
typedef enum { PLANS_BALANCED, PLANS_PARTIAL, PLANS_SEMI_RELAXED } Plans;

typedef struct {
    const Prepared *x; /* the rows, with C and a */
    const Prepared *y; /* the columns, with D and b */
    double alpha;
    const double *cost; /* (1 - alpha) M, padded; NULL at alpha 1 */
    bool direct;        /* the gradient is summed term by term, which is slower but cannot cancel */

    /* All 0 for balanced plans and the square loss. */
    Loss loss;
    Plans plans;
    double mass;
    const Factors *factors; /* NULL for the absolute loss, which is always direct */
} Problem;

static inline Marginals problem_marginals(const Problem *problem) {
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    return (Marginals){x->size, y->size, x->weights, y->weights, x->uniform && y->uniform};
}

static inline bool problem_is_plain(const Problem *problem) {
    return problem->plans == PLANS_BALANCED && problem->loss.kind == OTIS_LOSS_SQUARE;
}

/* The most that a plan may put in a row, */
static inline double problem_row_room(const Problem *problem, int32_t row) {
    double scale = problem->plans == PLANS_PARTIAL ? problem->x->total / problem->mass : 1;
    return MIN(problem->x->weights[row] * scale, 2);
}

/* or in a column, where that marginal is not fixed. */
static inline double problem_col_room(const Problem *problem, int32_t col) {
    if (problem->plans == PLANS_SEMI_RELAXED)
        return 2;
    return MIN(problem->y->weights[col] * (problem->y->total / problem->mass), 2);
}

/* The size of the terms that cancel in the objective: alpha (a' C^2 a + b' D^2 b) if it is plain.
 */
static inline double problem_energy(const Problem *problem) {
    const Summary *x = &problem->x->summary;
    const Summary *y = &problem->y->summary;
    return problem->alpha * (problem_is_plain(problem)
                                 ? x->energy + y->energy
                                 : loss_energy(problem->loss.kind, x->largest, y->largest));
}

/* (1 - alpha) <M, P> */
static inline double problem_linear_term(const Problem *problem, Plan plan) {
    return problem->cost ? plan_inner(plan, problem->cost, padded(problem->y->size)) : 0;
}

/* E(P), summed over the entries of the plan: quadratic in their number, but nothing cancels. Once
 * the sum reaches `enough`, it is returned as it stands. */
double problem_objective(const Problem *problem, Plan plan, double enough);

/* E(a b') of a plain problem, by the fast formula. */
double problem_at_product(const Problem *problem);
