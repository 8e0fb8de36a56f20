#include "solvers/entropic_gromov/spaces.h"

#include <math.h>

/* A quadratic term below this share of its energy has lost too many digits. It is summed again,
 * term by term, over the entries above this share of the largest in their row. */
static const double CANCELLED = 1e-5;
static const double LARGE_SHARE = 1e-7;

typedef struct {
    GromovSpaces *work;
    Fused *exact;
    Regularised *regularised;
    Problem spaces; /* with the loss */
    const otis_settings *settings;
    const Poll *poll;
} Pair;

static bool starts_exactly(int64_t rows, int64_t cols) {
    return MAX(rows, cols) <= MOST_FOR_EXACT_STARTS;
}

/* An exact plan may be far from the best at a large eps, and a balanced one pairs outliers too. */
static bool tries_product(const Prepared *x, const Prepared *y, const otis_settings *settings) {
    return settings->rho > 0 || starts_exactly(x->size, y->size);
}

int64_t gromov_starts_count(const Prepared *x, const Prepared *y, const otis_settings *settings) {
    if (settings->starts > 0)
        return settings->starts;
    int64_t usual = starts_exactly(x->size, y->size) ? starts_count(x, y, settings) : 1;
    return usual + tries_product(x, y, settings);
}

otis_code gromov_check(const otis_settings *settings, otis_error *error) {
    REQUIRE(settings->loss != OTIS_LOSS_ABSOLUTE, error,
            "--loss absolute cannot go with --eps: on a dense plan, each step would take n^2 m^2 "
            "operations");
    return OTIS_OK;
}

static Structure structure_of(const Prepared *space) {
    return (Structure){space->size,       0,
                       space->size,       space->structure,
                       space->transposed, .symmetric = space->transposed == space->structure};
}

/* The exact solver builds the same factors in the same place. */
static otis_code set_up(const Pair *pair, otis_error *error) {
    const Prepared *x = pair->spaces.x;
    const Prepared *y = pair->spaces.y;
    GromovSpaces *work = pair->work;
    EntropicGromov *problem = &work->problem;
    const Gibbs *gibbs = &pair->regularised->sinkhorn.ascent.dual.gibbs;
    work->product.kernels = gibbs->kernels;
    work->product.threads = MAX(gibbs->threads, 1);
    *problem = (EntropicGromov){.alpha = pair->settings->alpha,
                                structure_of(x),
                                structure_of(y),
                                local_product(&work->product, problem)};
    TRY(regularised_problem_of(pair->regularised, pair->settings,
                               fused_feature_cost(x, y, pair->settings), x, y, &problem->linear,
                               error));
    if (pair->settings->mass > 0)
        problem->linear.mass = MIN(problem->linear.mass, MIN(x->total, y->total));
    if (pair->settings->loss == OTIS_LOSS_SQUARE)
        return OTIS_OK;
    Factors factors;
    TRY(factors_build(&pair->exact->factors, x, y, pair->spaces.loss, &factors, error));
    problem->x.own = factors.of_rows;
    problem->y.own = factors.of_cols;
    problem->y.matrix = factors.crossed[0];
    problem->y.transposed = factors.crossed[1];
    return OTIS_OK;
}

static otis_code list_large(const Pair *pair, const double *plan, Plan *large, otis_error *error) {
    Buffer *entries = &pair->work->entries;
    int32_t cols = pair->spaces.y->size;
    entries->size = 0;
    for (int32_t i = 0; i < pair->spaces.x->size; i++) {
        const double *row = plan + i * padded(cols);
        double largest = 0;
        for (int32_t j = 0; j < cols; j++)
            largest = MAX(largest, row[j]);
        for (int32_t j = 0; j < cols; j++)
            if (row[j] > LARGE_SHARE * largest)
                TRY(buffer_append(entries, &(Entry){i, j, row[j]}, sizeof(Entry), error));
    }
    *large = (Plan){entries->size / (int64_t)sizeof(Entry), entries->data};
    return OTIS_OK;
}

/* For P = S + T, the quadratic term is that of S, summed term by term, and <Q(P) - Q(T) / 2, T>,
 * whose rounding is as small as T. A sum that would take longer than about a hundred steps is
 * not made. */
static otis_code sum_without_cancelling(const Pair *pair, otis_error *error) {
    Objective *objective = &pair->work->solver.objective;
    double *rest = pair->work->solver.descent.here.plan;
    double rows = pair->spaces.x->size;
    double cols = pair->spaces.y->size;
    Plan large;
    TRY(list_large(pair, rest, &large, error));
    if ((double)large.count > sqrt(1e8 + 10 * rows * cols * (rows + cols)))
        return OTIS_OK;
    for (const Entry *entry = large.entries; entry < large.entries + large.count; entry++)
        rest[entry->row * padded(pair->spaces.y->size) + entry->col] = 0;
    double across = objective_inner(objective, objective->gradient, rest);
    TRY(objective_quadratic(objective, rest, error));
    objective->terms.quadratic = problem_objective(&pair->spaces, large, INFINITY) +
                                 MAX(across - objective->terms.quadratic, 0);
    gromov_add_up(objective, &pair->work->report);
    return OTIS_OK;
}

static otis_code descend(const Pair *pair, int64_t start, const Plan *plan, otis_error *error) {
    GromovSpaces *work = pair->work;
    const otis_settings *settings = pair->settings;
    GromovSettings own = {settings->tol, settings->max_iter, settings->seed, start, plan};
    TRY(gromov_solve(&work->solver, &pair->regularised->sinkhorn, &work->problem, own, pair->poll,
                     &work->report, error));
    const Terms *terms = &work->solver.objective.terms;
    return terms->quadratic < CANCELLED * terms->energy ? sum_without_cancelling(pair, error)
                                                        : OTIS_OK;
}

/* The product plan, where it is tried, comes in as start 1. */
static otis_code run_start(const Pair *pair, int64_t start, otis_error *error) {
    const Prepared *x = pair->spaces.x;
    const Prepared *y = pair->spaces.y;
    bool with_product = tries_product(x, y, pair->settings);
    if (with_product && start == 1)
        return descend(pair, PRODUCT_START, NULL, error);
    start -= with_product && start > 1;
    if (!starts_exactly(x->size, y->size))
        return descend(pair, start, NULL, error);
    otis_settings exact = *pair->settings;
    exact.tol = 1e-3;
    exact.max_iter = 0;
    Solution found;
    TRY(fused_solve(pair->exact, x, y, &exact, (Origin){.alone = true, .start = start}, pair->poll,
                    &found, error));
    return descend(pair, start, &found.plan, error);
}

/* Only the last plan is kept, so the best start may be run again. */
otis_code gromov_solve_spaces(GromovSpaces *work, Fused *exact, Regularised *regularised,
                              const Prepared *x, const Prepared *y, const otis_settings *settings,
                              Origin origin, const Poll *poll, otis_error *error) {
    TRY(gromov_check(settings, error));
    Problem spaces = {x, y, settings->alpha, .loss = loss_from(x, settings->loss)};
    Pair pair = {work, exact, regularised, spaces, settings, poll};
    TRY(set_up(&pair, error));
    if (origin.plan)
        return descend(&pair, 0, origin.plan, error);
    int64_t end = origin.alone ? origin.start + 1 : gromov_starts_count(x, y, settings);
    int64_t best = origin.start;
    double lowest = INFINITY;
    for (int64_t start = origin.start; start < end; start++) {
        TRY(run_start(&pair, start, error));
        if (starts_beats(work->report.value, lowest)) {
            lowest = work->report.value;
            best = start;
        }
    }
    return best == end - 1 ? OTIS_OK : run_start(&pair, best, error);
}

/* Beside the solver's: half of a product, and two lists of the plan's entries. */
double gromov_spaces_bytes(int64_t rows, int64_t cols, const otis_settings *settings) {
    double cells = (double)padded(rows) * (double)padded(cols);
    bool exactly = starts_exactly(rows, cols);
    return gromov_bytes(rows, cols) + cells * (sizeof(double) + 2 * sizeof(Entry)) +
           (exactly ? fused_bytes(rows, cols, settings->alpha) : 0) +
           (exactly || settings->loss == OTIS_LOSS_KL ? fused_variant_bytes(rows, cols, settings)
                                                      : 0);
}

void gromov_spaces_free(GromovSpaces *work) {
    gromov_free(&work->solver);
    local_product_free(&work->product);
    buffer_free(&work->entries);
}
