#include "solvers/gromov/frank_wolfe.h"

#include <math.h>

/* The plan P, as the gradient sees it. */
typedef struct {
    double linear;    /* (1 - alpha) <M, P> */
    double energy;    /* alpha (a' C^2 a + b' D^2 b) */
    double score;     /* <G, P> */
    double objective; /* energy + <(1 - alpha) M + G, P> / 2 */
    int32_t worst;    /* the vertex of highest score */
} Standing;

static Standing take_stock(const Mixture *mixture, const Problem *problem) {
    Standing now = {.energy =
                        problem->alpha * (problem->x->summary.energy + problem->y->summary.energy)};
    for (int32_t k = 0; k < mixture->count; k++) {
        const Vertex *vertex = mixture_vertex(mixture, k);
        now.linear += vertex->weight * vertex->linear;
        now.score += vertex->weight * vertex->score;
        if (vertex->score > mixture_vertex(mixture, now.worst)->score)
            now.worst = k;
    }
    now.objective = now.energy + (now.linear + now.score) / 2;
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

/* Looks for a vertex X with a gap <G, P - X> above `allowed`, and leaves it in the spare place. One
 * round of the simplex gives a nearly optimal X; only to prove that there is none takes more.
 * `score` is that of the basis's vertex on entry. */
static otis_code find_descent(FrankWolfe *work, const Problem *problem, Standing now, double score,
                              double allowed, const Poll *poll, bool *found, otis_error *error) {
    Mixture *mixture = &work->mixture;
    const double *gradient = work->gradient.current;
    TRY(mixture_reserve(mixture, error));
    work->simplex.ceiling = INFINITY;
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
    double step = curvature * away->weight > -slope ? -slope / curvature : away->weight;

    for (int32_t k = 0; k <= added; k++) {
        double trial = k == added   ? toward_trial
                       : k == worst ? away_trial
                                    : score_under(gradient->trial, mixture, k, problem);
        mixture_vertex(mixture, k)->score += step * (trial - mixture_vertex(mixture, k)->score);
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

static otis_code begin(FrankWolfe *work, const Problem *problem, otis_error *error) {
    Mixture *mixture = &work->mixture;
    mixture_reset(mixture, work->simplex.basis.nodes);
    TRY(mixture_reserve(mixture, error));
    Vertex *vertex = read_vertex(work);
    mixture->count = 1;
    gradient_at(&work->gradient, problem, mixture_plan(mixture, 0));
    vertex->weight = 1;
    vertex->linear = problem_linear_term(problem, mixture_plan(mixture, 0));
    vertex->score = score_under(work->gradient.current, mixture, 0, problem);
    return OTIS_OK;
}

otis_code frank_wolfe_descend(FrankWolfe *work, const Problem *problem, Stopping stopping,
                              const Poll *poll, Solution *solution, otis_error *error) {
    TRY(begin(work, problem, error));
    double score = mixture_vertex(&work->mixture, 0)->score;
    Standing now;
    bool found;
    for (int64_t steps = 0;; steps++) {
        now = take_stock(&work->mixture, problem);
        double allowed = MAX(stopping.tol * now.objective, gap_rounding(now.linear, now.energy));
        TRY(find_descent(work, problem, now, score, allowed, poll, &found, error));
        if (!found || (stopping.max_iter > 0 && steps == stopping.max_iter))
            break;
        score = take_step(work, problem, now.worst);
        TRY(poll_caller(poll, error));
    }
    solution->status = found ? OTIS_ITERATION_LIMIT : OTIS_CONVERGED;
    TRY(mixture_sum(&work->mixture, &solution->plan, error));
    bool cancels = now.objective < 1e-4 * now.energy;
    solution->value =
        cancels ? problem_objective(problem, solution->plan, INFINITY) : now.objective;
    return OTIS_OK;
}

void frank_wolfe_free(FrankWolfe *work) {
    simplex_free(&work->simplex);
    gradient_free(&work->gradient);
    mixture_free(&work->mixture);
}
