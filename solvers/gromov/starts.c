#include "solvers/gromov/starts.h"

#include <math.h>

#include "core/random.h"
#include "solvers/gromov/alignment.h"
#include "solvers/gromov/embedding.h"
#include "solvers/gromov/growth.h"
#include "solvers/gromov/permutation.h"

enum { TINY_STARTS = 8, RELAXED_STARTS = 8 };

typedef struct {
    Starts *work;
    const Problem *problem;
    const otis_settings *settings;
    const Poll *poll;
    Leaning leaning;
    Solution last; /* of the latest descent */
    Solution *best;
} Contest;

/* From a plan, or from the vertex of the basis for NULL. */
static otis_code descend_from(Contest *contest, const Plan *plan, otis_error *error) {
    Starts *work = contest->work;
    Stopping stopping = {contest->settings->tol, contest->settings->max_iter};
    Solution *found = &contest->last;
    TRY(frank_wolfe_descend(&work->frank_wolfe, contest->problem, plan, stopping, contest->poll,
                            found, error));
    if (!starts_beats(found->value, contest->best->value))
        return OTIS_OK;
    work->best.size = 0;
    TRY(buffer_append(&work->best, found->plan.entries, found->plan.count * (int64_t)sizeof(Entry),
                      error));
    *contest->best = *found;
    contest->best->plan.entries = work->best.data;
    return OTIS_OK;
}

static otis_code descend(Contest *contest, otis_error *error) {
    return descend_from(contest, NULL, error);
}

/* From the best vertex for the gradient as it stands. */
static otis_code follow_gradient(Contest *contest, otis_error *error) {
    FrankWolfe *work = &contest->work->frank_wolfe;
    if (contest->problem->plans != PLANS_BALANCED) {
        Plan vertex = {0, contest->work->scratch.data};
        TRY(linear_step_solve(&work->simplex, &work->partial, contest->problem,
                              work->gradient.current, INFINITY, contest->poll, &vertex, error));
        return descend_from(contest, &vertex, error);
    }
    bool optimal;
    simplex_change_cost(&work->simplex);
    TRY(simplex_round(&work->simplex, work->gradient.current, 0, contest->poll, &optimal, error));
    return descend(contest, error);
}

/* The simplex sets out from the corner plan of the order that
 * counts most, which saves pivots and settles ties in favour of like with like. */
static otis_code start_aligned(Contest *contest, Alignment alignment, otis_error *error) {
    FrankWolfe *work = &contest->work->frank_wolfe;
    const Problem *problem = contest->problem;
    const Prepared *y = problem->y;
    gradient_at_alignment(&work->gradient, problem, alignment);
    if (contest->leaning.axis_leads)
        simplex_start_corner(&work->simplex, problem->x->along,
                             y->along + (alignment.overlap[0] < 0 ? y->size : 0));
    else
        simplex_start_corner(&work->simplex, NULL, NULL);
    return follow_gradient(contest, error);
}

static otis_code start_mirrored(Contest *contest, int64_t image, otis_error *error) {
    return start_aligned(contest, alignment_mirrored(contest->leaning, image), error);
}

static otis_code start_at_random(Contest *contest, Random *random, otis_error *error) {
    int32_t rows = contest->problem->x->size;
    int32_t *orders = contest->work->scratch.data;
    random_permutation(random, orders, rows);
    random_permutation(random, orders + rows, contest->problem->y->size);
    simplex_start_corner(&contest->work->frank_wolfe.simplex, orders, orders + rows);
    return descend(contest, error);
}

/* A vertex attracts itself, which makes many shallow optima. Raising the cost of its own entries,
 * by about the objective, pushes the descent on to a neighbouring one. */
static otis_code shake(Contest *contest, Random *random, otis_error *error) {
    int32_t cols = contest->problem->y->size;
    double *gradient = contest->work->frank_wolfe.gradient.current;
    Plan plan = contest->last.plan;
    double scale = contest->last.value * cols;
    for (const Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++)
        gradient[entry->row * padded(cols) + entry->col] +=
            scale * entry->mass * random_uniform(random);
    return follow_gradient(contest, error);
}

/* An alignment is by the square loss. This start is by the problem's own. */
static otis_code start_from_product(Contest *contest, otis_error *error) {
    FrankWolfe *work = &contest->work->frank_wolfe;
    gradient_at_product(&work->gradient, contest->problem);
    if (contest->problem->plans == PLANS_BALANCED)
        simplex_start_corner(&work->simplex, NULL, NULL);
    return follow_gradient(contest, error);
}

static otis_code start_from_best_permutation(Contest *contest, otis_error *error) {
    int32_t matching[PERMUTATION_MAX_SIZE];
    best_permutation(contest->problem, matching);
    simplex_start_corner(&contest->work->frank_wolfe.simplex, NULL, matching);
    return descend(contest, error);
}

/* Spaces with one structure, such as a shape and its rotation or one graph under two signals, are
 * in the same order. The plan that follows it is tried if it beats the best as it is. */
static otis_code start_from_identity(Contest *contest, otis_error *error) {
    const Prepared *x = contest->problem->x;
    Plan identity = {x->size, contest->work->scratch.data};
    for (int32_t i = 0; i < x->size; i++)
        identity.entries[i] = (Entry){i, i, x->weights[i]};
    double enough = contest->best->value * (1 - 1e-9);
    if (problem_objective(contest->problem, identity, enough) >= enough)
        return OTIS_OK;
    simplex_start_corner(&contest->work->frank_wolfe.simplex, NULL, NULL);
    return descend(contest, error);
}

static bool is_tiny(const Prepared *x, const Prepared *y) {
    return MAX(x->size, y->size) <= PERMUTATION_MAX_SIZE;
}

static bool has_few_permutations(const Prepared *x, const Prepared *y) {
    return is_tiny(x, y) && x->size == y->size && x->uniform && y->uniform;
}

/* The likeliest alignment, as far as it is trusted. With no trust, this is the product plan. */
static otis_code first_start(Contest *contest, otis_error *error) {
    const Problem *problem = contest->problem;
    Alignment alignment = contest->leaning.likeliest;
    for (int k = 0; k < AXES; k++)
        alignment.overlap[k] *= contest->leaning.trust;
    TRY(start_aligned(contest, alignment, error));
    if (problem->factors)
        TRY(start_from_product(contest, error));
    if (contest->leaning.close_call)
        TRY(start_mirrored(contest, 1, error));
    if (has_few_permutations(problem->x, problem->y))
        return start_from_best_permutation(contest, error);
    return problem->x->size == problem->y->size ? start_from_identity(contest, error) : OTIS_OK;
}

/* Each mirror image in full, and then random vertices. */
static otis_code further_start(Contest *contest, int64_t start, otis_error *error) {
    Random random = random_stream(contest->settings->seed, start);
    int64_t images = 1;
    for (int k = 0; k < MIRRORED_AXES; k++)
        images *= contest->leaning.likeliest.overlap[k] != 0 ? 2 : 1;
    TRY(start <= images ? start_mirrored(contest, start - 1, error)
                        : start_at_random(contest, &random, error));
    return shake(contest, &random, error);
}

static otis_code begin_relaxed(Contest *contest, otis_error *error) {
    FrankWolfe *work = &contest->work->frank_wolfe;
    return linear_step_begin(&work->simplex, &work->partial, contest->problem, error);
}

static otis_code begin_balanced(Contest *contest, otis_error *error) {
    FrankWolfe *work = &contest->work->frank_wolfe;
    contest->leaning = alignment_leaning(&work->gradient, contest->problem);
    return simplex_reset(&work->simplex, problem_marginals(contest->problem), error);
}

static bool has_empty_point(const Prepared *space) {
    for (int32_t i = 0; i < space->size; i++)
        if (space->weights[i] == 0)
            return true;
    return false;
}

/* A balanced plan is feasible too. This must be the first descent, whose plan it replaces. */
static otis_code start_from_balanced(Contest *contest, otis_error *error) {
    Problem problem = *contest->problem;
    problem.plans = PLANS_BALANCED;
    if (problem_is_plain(&problem))
        problem.factors = NULL;
    Solution found = {.value = INFINITY};
    Contest balanced = {contest->work, &problem, contest->settings, contest->poll, .best = &found};
    TRY(begin_balanced(&balanced, error));
    TRY(first_start(&balanced, error));
    TRY(begin_relaxed(contest, error));
    return descend_from(contest, &found.plan, error);
}

static otis_code start_grown(Contest *contest, int64_t start, otis_error *error) {
    Starts *work = contest->work;
    Random random = random_stream(contest->settings->seed, start);
    Plan plan = {0, work->scratch.data};
    TRY(begin_relaxed(contest, error));
    TRY(growth_plan(&work->search, &work->frank_wolfe.gradient, contest->problem, start % 2,
                    &random, contest->poll, &plan, error));
    TRY(descend_from(contest, &plan, error));
    return shake(contest, &random, error);
}

/* Each that is found sets a higher bar for the next. */
static otis_code start_from_embeddings(Contest *contest, otis_error *error) {
    double rounding = LEAST_GAP_IN_ENERGY * problem_energy(contest->problem);
    for (double bar = INFINITY; contest->best->value > rounding && contest->best->value < bar;) {
        bar = contest->best->value / 2;
        Plan plan = {0, contest->work->scratch.data};
        TRY(embedding_find(&contest->work->search, contest->problem, bar / 2, contest->poll, &plan,
                           error));
        if (plan.count > 0)
            TRY(descend_from(contest, &plan, error));
    }
    return OTIS_OK;
}

/* Where a marginal is free: the balanced plan, the product plan and a plan of no loss. */
static otis_code first_relaxed_start(Contest *contest, otis_error *error) {
    const Problem *problem = contest->problem;
    bool can_balance = !has_empty_point(problem->x) && !has_empty_point(problem->y);
    TRY(can_balance ? start_from_balanced(contest, error) : start_grown(contest, 0, error));
    if (problem->factors)
        TRY(start_from_product(contest, error));
    return start_from_embeddings(contest, error);
}

static otis_code run_start(Contest *contest, int64_t start, otis_error *error) {
    if (contest->problem->plans == PLANS_BALANCED)
        return start == 0 ? first_start(contest, error) : further_start(contest, start, error);
    return start == 0 ? first_relaxed_start(contest, error) : start_grown(contest, start, error);
}

int64_t starts_count(const Prepared *x, const Prepared *y, const otis_settings *settings) {
    if (settings->starts > 0)
        return settings->starts;
    if (settings->mass > 0 || settings->semi_relaxed)
        return RELAXED_STARTS;
    return is_tiny(x, y) && !has_few_permutations(x, y) ? TINY_STARTS : 1;
}

otis_code starts_run(Starts *work, const Problem *problem, const otis_settings *settings,
                     Origin origin, const Poll *poll, Solution *best, otis_error *error) {
    TRY(gradient_reserve(&work->frank_wolfe.gradient, problem, error));
    int64_t nodes = problem->x->size + problem->y->size + 2;
    TRY(buffer_resize(&work->scratch, nodes * (int64_t)sizeof(Entry), error));
    Contest contest = {work, problem, settings, poll, .best = best};
    best->value = INFINITY;
    bool balanced = problem->plans == PLANS_BALANCED;
    TRY(balanced ? begin_balanced(&contest, error) : begin_relaxed(&contest, error));
    if (origin.plan) {
        if (balanced)
            simplex_start_corner(&work->frank_wolfe.simplex, NULL, NULL);
        return descend_from(&contest, origin.plan, error);
    }
    int64_t end = origin.alone ? origin.start + 1 : starts_count(problem->x, problem->y, settings);
    for (int64_t start = origin.start; start < end && best->value > 0; start++)
        TRY(run_start(&contest, start, error));
    return OTIS_OK;
}

void starts_free(Starts *work) {
    frank_wolfe_free(&work->frank_wolfe);
    buffer_free(&work->best);
    buffer_free(&work->scratch);
    buffer_free(&work->search);
}
