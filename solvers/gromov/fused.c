#include "solvers/gromov/fused.h"

#include <math.h>

#include "core/random.h"
#include "solvers/gromov/permutation.h"

enum { TINY_STARTS = 8 };

Fused fused_workspace(const Kernels *kernels) {
    return (Fused){.frank_wolfe = {.simplex.kernels = kernels, .gradient.kernels = kernels}};
}

double fused_bytes(int64_t rows, int64_t cols, double alpha) {
    int matrices = (alpha < 1) + (alpha > 0 ? 3 : 0);
    return matrices * (double)padded(rows) * (double)padded(cols) * sizeof(double);
}

static otis_code reserve(Fused *work, const Problem *problem, otis_error *error) {
    int64_t cells = problem->alpha < 1 ? padded(problem->x->size) * padded(problem->y->size) : 0;
    int32_t nodes = problem->x->size + problem->y->size;
    if (cells <= work->cell_capacity && nodes <= work->node_capacity)
        return OTIS_OK;
    cells = MAX(cells, work->cell_capacity);
    nodes = MAX(nodes, work->node_capacity);
    work->cell_capacity = work->node_capacity = 0;
    pool_free(&work->pool);
    ALLOCATE(&work->pool, work->cost, cells, error);
    ALLOCATE(&work->pool, work->entries, nodes, error);
    ALLOCATE(&work->pool, work->orders, nodes, error);
    work->cell_capacity = cells;
    work->node_capacity = nodes;
    return OTIS_OK;
}

/* (1 - alpha) M */
static void fill_cost(Fused *work, const Problem *problem, const otis_settings *settings) {
    const Kernels *kernels = work->frank_wolfe.simplex.kernels;
    Combination cost = {.term = TERM_SQUARED,
                        .rows = problem->x->size,
                        .cols = problem->y->size,
                        .depth = problem->x->feature_dim,
                        .left = problem->x->features,
                        .right = problem->y->features,
                        .scale = 1 - problem->alpha,
                        .out = work->cost};
    if (settings->use == OTIS_USE_LABELS)
        cost.term = TERM_UNEQUAL;
    else if (settings->cost == OTIS_COST_CITYBLOCK)
        cost.term = TERM_ABSOLUTE;
    else if (settings->cost == OTIS_COST_EUCLIDEAN)
        cost.term = TERM_SQUARED_THEN_ROOT;
    else if (settings->cost == OTIS_COST_COSINE)
        cost.scale /= 2;
    kernels->combine(&cost);
}

/* The best of several descents. */
typedef struct {
    Fused *work;
    const Problem *problem;
    const otis_settings *settings;
    const Poll *poll;
    Solution *best;
} Contest;

/* A start must win by more than rounding, so that ties go the same way in any units. */
static otis_code descend(const Contest *contest, otis_error *error) {
    Fused *work = contest->work;
    Stopping stopping = {contest->settings->tol, contest->settings->max_iter};
    Solution found;
    TRY(frank_wolfe_descend(&work->frank_wolfe, contest->problem, stopping, contest->poll, &found,
                            error));
    if (found.value >= contest->best->value * (1 - 1e-12))
        return OTIS_OK;
    work->best.size = 0;
    TRY(buffer_append(&work->best, found.plan.entries, found.plan.count * (int64_t)sizeof(Entry),
                      error));
    *contest->best = found;
    contest->best->plan.entries = work->best.data;
    return OTIS_OK;
}

/* From the best vertex for the gradient at the product plan. The simplex sets out from the corner
 * plan of the sorted spaces, which settles ties in favour of like with like. */
static otis_code start_from_product(const Contest *contest, otis_error *error) {
    FrankWolfe *work = &contest->work->frank_wolfe;
    gradient_at_product(&work->gradient, contest->problem);
    simplex_start_corner(&work->simplex, NULL, NULL);
    bool optimal;
    TRY(simplex_round(&work->simplex, work->gradient.current, 0, contest->poll, &optimal, error));
    return descend(contest, error);
}

static otis_code start_at_random(const Contest *contest, int64_t start, otis_error *error) {
    int32_t rows = contest->problem->x->size;
    int32_t *orders = contest->work->orders;
    Random random = random_stream(contest->settings->seed, start);
    random_permutation(&random, orders, rows);
    random_permutation(&random, orders + rows, contest->problem->y->size);
    simplex_start_corner(&contest->work->frank_wolfe.simplex, orders, orders + rows);
    return descend(contest, error);
}

static otis_code start_from_best_permutation(const Contest *contest, otis_error *error) {
    int32_t matching[PERMUTATION_MAX_SIZE];
    best_permutation(contest->problem, matching);
    simplex_start_corner(&contest->work->frank_wolfe.simplex, NULL, matching);
    return descend(contest, error);
}

/* Copies that differ by rounding, such as a shape and its rotation, have the same canonical order
 * but not the same content. The plan that follows that order is tried where it promises a gain. */
static otis_code start_from_identity(const Contest *contest, otis_error *error) {
    const Prepared *x = contest->problem->x;
    Plan identity = {x->size, contest->work->entries};
    for (int32_t i = 0; i < x->size; i++)
        identity.entries[i] = (Entry){i, i, x->weights[i]};
    double enough = 1e-3 * contest->best->value;
    if (problem_objective(contest->problem, identity, enough) >= enough)
        return OTIS_OK;
    simplex_start_corner(&contest->work->frank_wolfe.simplex, NULL, NULL);
    return descend(contest, error);
}

static otis_code run_starts(const Contest *contest, otis_error *error) {
    const Prepared *x = contest->problem->x;
    const Prepared *y = contest->problem->y;
    bool tiny = MAX(x->size, y->size) <= PERMUTATION_MAX_SIZE;
    bool matchable = tiny && x->size == y->size && x->uniform && y->uniform;
    int64_t starts = contest->settings->starts;
    if (starts == 0)
        starts = tiny && !matchable ? TINY_STARTS : 1;
    contest->best->value = INFINITY;
    TRY(start_from_product(contest, error));
    if (matchable)
        TRY(start_from_best_permutation(contest, error));
    else if (x->size == y->size)
        TRY(start_from_identity(contest, error));
    for (int64_t start = 1; start < starts; start++)
        TRY(start_at_random(contest, start, error));
    return OTIS_OK;
}

otis_code fused_solve(Fused *work, const Prepared *x, const Prepared *y,
                      const otis_settings *settings, const Poll *poll, Solution *solution,
                      otis_error *error) {
    Problem problem = {.x = x, .y = y, .alpha = settings->alpha};
    Simplex *simplex = &work->frank_wolfe.simplex;
    TRY(reserve(work, &problem, error));
    TRY(simplex_reset(simplex, problem_marginals(&problem), error));
    if (problem.alpha < 1) {
        fill_cost(work, &problem, settings);
        problem.cost = work->cost;
    }
    if (problem.alpha == 0) {
        if (settings->max_iter > 0)
            simplex->pivots_left = settings->max_iter;
        simplex_start_corner(simplex, NULL, NULL);
        return simplex_solve(simplex, problem.cost, poll, work->entries, solution, error);
    }
    TRY(gradient_reserve(&work->frank_wolfe.gradient, &problem, error));
    return run_starts(&(Contest){work, &problem, settings, poll, solution}, error);
}

void fused_free(Fused *work) {
    frank_wolfe_free(&work->frank_wolfe);
    buffer_free(&work->best);
    pool_free(&work->pool);
}
