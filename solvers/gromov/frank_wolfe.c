#include "solvers/gromov/frank_wolfe.h"

#include <math.h>
#include <string.h>

enum { VERTICES_TO_BALANCE = 6, STEPS_BEFORE_PRODUCT = 32 };

/* The plan P, as the gradient sees it. */
typedef struct {
    double linear;    /* (1 - alpha) <M, P> */
    double energy;    /* see problem_energy */
    double score;     /* <G, P> */
    double objective; /* <(1 - alpha) M + G, P> / 2, plus the energy unless G has all its terms */
    int32_t worst;    /* the vertex of highest score */
} Standing;

static Standing take_stock(const Mixture *mixture, const Problem *problem) {
    Standing now = {.energy = problem_energy(problem)};
    for (int32_t k = 0; k < mixture->count; k++) {
        const Vertex *vertex = mixture_vertex(mixture, k);
        now.linear += vertex->weight * vertex->linear;
        now.score += vertex->weight * vertex->score;
        if (vertex->score > mixture_vertex(mixture, now.worst)->score)
            now.worst = k;
    }
    now.objective =
        (problem->direct || problem->factors ? 0 : now.energy) + (now.linear + now.score) / 2;
    return now;
}

static double score_under(const double *gradient, const Mixture *mixture, int32_t k,
                          const Problem *problem) {
    return plan_inner(mixture_plan(mixture, k), gradient, padded(problem->y->size));
}

/* Puts the vertex of the basis in the mixture's spare place. */
static Vertex *read_vertex(FrankWolfe *work) {
    Mixture *mixture = &work->mixture;
    Vertex *vertex = mixture_vertex(mixture, mixture->count);
    Entry *entries = mixture_plan(mixture, mixture->count).entries;
    vertex->count = basis_plan(&work->simplex.basis, entries).count;
    return vertex;
}

/* Puts the vertex of the linear step in the spare place, where a marginal is free. */
static otis_code solve_step(FrankWolfe *work, const Problem *problem, double enough,
                            const Poll *poll, otis_error *error) {
    Mixture *mixture = &work->mixture;
    Vertex *vertex = mixture_vertex(mixture, mixture->count);
    Plan plan = mixture_plan(mixture, mixture->count);
    TRY(linear_step_solve(&work->simplex, &work->partial, problem, work->gradient.current, enough,
                          poll, &plan, error));
    vertex->count = plan.count;
    vertex->score = score_under(work->gradient.current, mixture, mixture->count, problem);
    return OTIS_OK;
}

/* Looks for a vertex X with a gap <G, P - X> above `allowed`, and leaves it in the spare place. One
 * round of the simplex gives a nearly optimal X; only to prove that there is none takes more.
 * `score` is that of the basis's vertex on entry. */
static otis_code find_descent(FrankWolfe *work, const Problem *problem, Standing now, double score,
                              double allowed, const Poll *poll, bool *found, otis_error *error) {
    Mixture *mixture = &work->mixture;
    const double *gradient = work->gradient.current;
    TRY(mixture_reserve(mixture, error));
    if (problem->plans != PLANS_BALANCED) {
        TRY(solve_step(work, problem, now.score - 2 * allowed, poll, error));
        *found = now.score - mixture_vertex(mixture, mixture->count)->score > allowed;
        return OTIS_OK;
    }
    simplex_change_cost(&work->simplex);
    if (isinf(score)) {
        read_vertex(work);
        score = score_under(gradient, mixture, mixture->count, problem);
    }
    for (bool optimal = false;;) {
        double slack = allowed - (now.score - score);
        TRY(simplex_round(&work->simplex, gradient, MAX(slack, 0), poll, &optimal, error));
        *found = false;
        if (optimal && slack >= 0)
            return OTIS_OK;
        Vertex *vertex = read_vertex(work);
        score = vertex->score = score_under(gradient, mixture, mixture->count, problem);
        *found = now.score - score > allowed;
        if (*found || optimal)
            return OTIS_OK;
    }
}

/* Moves weight from the worst vertex V to the spare one X. Along S = X - V, the objective changes
 * by <G, S> t + <Q(S), S> t^2 / 2. Returns the new score of X. */
static double take_step(FrankWolfe *work, const Problem *problem, int32_t worst) {
    Mixture *mixture = &work->mixture;
    Gradient *gradient = &work->gradient;
    int32_t added = mixture->count++;
    Vertex *toward = mixture_vertex(mixture, added);
    Vertex *away = mixture_vertex(mixture, worst);
    gradient_try(gradient, problem, mixture_plan(mixture, added), mixture_plan(mixture, worst));
    double toward_trial = score_under(gradient->trial, mixture, added, problem);
    double away_trial = score_under(gradient->trial, mixture, worst, problem);
    double slope = toward->score - away->score;
    double curvature = toward_trial - away_trial - slope;
    double step = line_search(slope, curvature, away->weight);

    for (int32_t k = 0; k <= added; k++) {
        double trial = k == added   ? toward_trial
                       : k == worst ? away_trial
                                    : score_under(gradient->trial, mixture, k, problem);
        double change = trial - mixture_vertex(mixture, k)->score;
        *mixture_product(mixture, added, k) = *mixture_product(mixture, worst, k) + change;
        mixture_vertex(mixture, k)->score += step * change;
    }
    gradient_accept(gradient, problem, step);
    double score = toward->score;
    toward->linear = problem_linear_term(problem, mixture_plan(mixture, added));
    toward->weight = step;
    away->weight -= step;
    if (away->weight <= 0)
        mixture_remove(mixture, worst);
    return score;
}

static otis_code sum_mixture(FrankWolfe *work, const Problem *problem, Plan *plan,
                             otis_error *error) {
    return mixture_sum(&work->mixture, work->gradient.trial, padded(problem->y->size), plan, error);
}

/* Computes the gradient and the scores afresh. */
static otis_code refresh(FrankWolfe *work, const Problem *problem, otis_error *error) {
    Mixture *mixture = &work->mixture;
    Plan plan;
    TRY(sum_mixture(work, problem, &plan, error));
    gradient_at(&work->gradient, problem, plan);
    for (int32_t k = 0; k < mixture->count; k++)
        mixture_vertex(mixture, k)->score =
            score_under(work->gradient.current, mixture, k, problem);
    return OTIS_OK;
}

/* A given plan takes the place of a vertex, with room for however many entries it has. */
static otis_code begin(FrankWolfe *work, const Problem *problem, const Plan *start,
                       otis_error *error) {
    Mixture *mixture = &work->mixture;
    int64_t nodes = (int64_t)problem->x->size + problem->y->size + 2;
    mixture_reset(mixture, start ? MAX(start->count, nodes) : nodes);
    TRY(mixture_reserve(mixture, error));
    mixture->room = nodes;
    Vertex *vertex = mixture_vertex(mixture, 0);
    if (start) {
        TRY(gradient_reserve_moves(&work->gradient, start->count + 2 * nodes, error));
        vertex->count = start->count;
        memcpy(mixture_plan(mixture, 0).entries, start->entries, start->count * sizeof(Entry));
    } else {
        read_vertex(work);
    }
    mixture->count = 1;
    vertex->weight = 1;
    vertex->linear = problem_linear_term(problem, mixture_plan(mixture, 0));
    *mixture_product(mixture, 0, 0) = 0;
    return refresh(work, problem, error);
}

/* Whether the fast formula for the objective has lost too many digits. */
static bool cancels(const FrankWolfe *work, Standing fast) {
    return fast.objective < 1e-4 * fast.energy || work->simplex.basis.has_slight_weights;
}

/* One descent, which may go on after a change of formula. */
typedef struct {
    Stopping stopping;
    double least_gap; /* as a share of the energy */
    int64_t steps;
    double basis_score; /* of the simplex's vertex, or -INFINITY where that is not known */
    Standing now;
    bool unfinished;
} Descent;

/* Where the optimum is spread over nearly all pairs, it would take a vertex for every few of them.
 * So a long descent that is still above the product plan goes on from that. Not if its value would
 * have to be summed term by term, which is too slow for so many entries. */
static otis_code try_product(FrankWolfe *work, const Problem *problem, Descent *descent,
                             otis_error *error) {
    if (!problem_is_plain(problem) || problem->direct)
        return OTIS_OK;
    Standing product = {.energy = descent->now.energy, .objective = problem_at_product(problem)};
    if (product.objective >= descent->now.objective || cancels(work, product))
        return OTIS_OK;
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    TRY(buffer_resize(&work->product, (int64_t)x->size * y->size * (int64_t)sizeof(Entry), error));
    Plan plan = {0, work->product.data};
    for (int32_t i = 0; i < x->size; i++)
        for (int32_t j = 0; j < y->size; j++)
            plan.entries[plan.count++] = (Entry){i, j, x->weights[i] * y->weights[j]};
    descent->basis_score = -INFINITY;
    return begin(work, problem, &plan, error);
}

/* Where the objective is convex the optimum lies inside a face, and single steps would zigzag among
 * its vertices. So once there are several, their weights are balanced after each step. */
static otis_code take_steps(FrankWolfe *work, const Problem *problem, Descent *descent,
                            const Poll *poll, otis_error *error) {
    for (;; descent->steps++) {
        Standing now = descent->now = take_stock(&work->mixture, problem);
        double allowed = MAX(descent->stopping.tol, LEAST_TOL) * now.objective;
        allowed = MAX(allowed, descent->least_gap * now.energy);
        TRY(find_descent(work, problem, now, descent->basis_score, allowed, poll,
                         &descent->unfinished, error));
        int64_t limit = descent->stopping.max_iter;
        if (!descent->unfinished || (limit > 0 && descent->steps >= limit))
            return OTIS_OK;
        double gap = now.score - mixture_vertex(&work->mixture, work->mixture.count)->score;
        descent->basis_score = take_step(work, problem, now.worst);
        if (work->mixture.count >= VERTICES_TO_BALANCE) {
            mixture_balance(&work->mixture, gap / 4);
            TRY(refresh(work, problem, error));
            descent->basis_score = -INFINITY;
        }
        if (descent->steps == STEPS_BEFORE_PRODUCT)
            TRY(try_product(work, problem, descent, error));
        TRY(poll_caller(poll, error));
    }
}

otis_code frank_wolfe_descend(FrankWolfe *work, const Problem *problem, const Plan *start,
                              Stopping stopping, const Poll *poll, Solution *solution,
                              otis_error *error) {
    TRY(begin(work, problem, start, error));
    Descent descent = {stopping, LEAST_TOL,
                       .basis_score = start ? -INFINITY : mixture_vertex(&work->mixture, 0)->score};
    TRY(take_steps(work, problem, &descent, poll, error));
    Standing fast = descent.now;
    TRY(sum_mixture(work, problem, &solution->plan, error));
    solution->value =
        cancels(work, fast) ? problem_objective(problem, solution->plan, INFINITY) : fast.objective;

    /* The rounding of the fast formula may hide a gap above the tolerance. */
    if (!descent.unfinished && !problem->direct &&
        solution->value > LEAST_GAP_IN_ENERGY * fast.energy &&
        stopping.tol * solution->value < LEAST_TOL * fast.energy) {
        Problem direct = *problem;
        direct.direct = true;
        descent.least_gap = LEAST_GAP_IN_ENERGY;
        descent.basis_score = -INFINITY;
        TRY(refresh(work, &direct, error));
        TRY(take_steps(work, &direct, &descent, poll, error));
        TRY(sum_mixture(work, problem, &solution->plan, error));
        solution->value = problem_objective(problem, solution->plan, INFINITY);
    }
    solution->u = solution->v = NULL;
    solution->status = descent.unfinished ? OTIS_ITERATION_LIMIT : OTIS_CONVERGED;
    return OTIS_OK;
}

void frank_wolfe_free(FrankWolfe *work) {
    simplex_free(&work->simplex);
    gradient_free(&work->gradient);
    mixture_free(&work->mixture);
    partial_free(&work->partial);
    buffer_free(&work->product);
}
