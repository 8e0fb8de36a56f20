#include "solvers/regularised/search.h"

#include <math.h>
#include <string.h>

enum { BINADES = 2048, EXPONENT_BIAS = 1023 };

/* Below this, an exponential counts as 0, lest products be subnormal. */
static const double LEAST_EXPONENT = -200;

otis_code search_place_dual(const Search *search, otis_error *error) {
    TRY(dual_reset(search_dual(search), search->problem, false, error));
    memcpy(search_dual(search)->potential, search->v, search->cols * sizeof *search->v);
    return OTIS_OK;
}

otis_code search_row(Search *search, int32_t i, const double **row, otis_error *error) {
    int32_t first = i - i % ROW_GROUP;
    if (first != search->first_row)
        cost_fill(search->kernels, &search->problem->cost, first,
                  MIN(ROW_GROUP, search->rows - first), search->costs);
    search->first_row = first;
    *row = search->costs + (i - first) * search->stride;
    return i == first ? poll_caller(search->poll, error) : OTIS_OK;
}

otis_code search_matrices(Search *search, int count, double **matrices, otis_error *error) {
    int64_t reals = size_product(count, search->rows * search->stride);
    double bytes = (double)reals * sizeof(double) + gibbs_bytes(search->rows, search->cols);
    TRY(error_within(memory_require(bytes, error), error, "this --solver on %d x %d points",
                     search->rows, search->cols));
    ALLOCATE(&search->work->pool, *matrices, reals, error);
    return OTIS_OK;
}

otis_code search_transform(Search *search, double *u, double *v, otis_error *error) {
    for (int64_t j = search->cols; j < search->stride; j++)
        v[j] = NAN;
    const double *cost;
    for (int32_t i = 0; i < search->rows; i++) {
        TRY(search_row(search, i, &cost, error));
        u[i] = -search->kernels->row_peak(cost, v, search->cols);
    }
    for (int32_t j = 0; j < search->cols; j++)
        v[j] = INFINITY;
    for (int32_t i = 0; i < search->rows; i++) {
        TRY(search_row(search, i, &cost, error));
        double potential = u[i];
        for (int32_t j = 0; j < search->cols; j++)
            v[j] = MIN(cost[j] - potential, v[j]);
    }
    return OTIS_OK;
}

double search_exponentials(const Search *search, double *x, int64_t count, double peak) {
    for (int64_t k = 0; k < count; k++)
        x[k] -= peak;
    search->kernels->exponentials(x, count, x);
    double least = exp(LEAST_EXPONENT);
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t k = 0; k < count; k++) {
        x[k] = x[k] > least ? x[k] : 0;
        sum += x[k];
    }
    return sum;
}

/* Positive numbers, counted by their power of two. */
typedef struct {
    int64_t counts[BINADES];
    int64_t total;
} Histogram;

static void tally(Histogram *histogram, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    histogram->counts[bits >> 52]++;
    histogram->total++;
}

static double lower_quartile(const Histogram *histogram) {
    int binade = 0;
    for (int64_t left = histogram->total / 4; left >= histogram->counts[binade]; binade++)
        left -= histogram->counts[binade];
    return ldexp(1, binade - EXPONENT_BIAS);
}

/* Most pairs may have a huge penalty, so the usual excess is also kept near the least of a row. */
static otis_code survey(Search *search, otis_error *error) {
    Histogram all = {0};
    Histogram nearest = {0};
    for (int32_t i = 0; i < search->rows; i++) {
        const double *cost;
        TRY(search_row(search, i, &cost, error));
        double least = INFINITY;
        for (int32_t j = 0; j < search->cols; j++) {
            double excess = cost[j] - search->u[i] - search->v[j];
            if (!(excess > 0 && excess < INFINITY))
                continue;
            tally(&all, excess);
            least = MIN(least, excess);
            search->largest_excess = MAX(search->largest_excess, excess);
        }
        if (least < INFINITY)
            tally(&nearest, least);
        search->least_excess = MIN(search->least_excess, least);
        search->base_size += search->problem->a[i] * fabs(search->u[i]);
    }
    if (all.total == 0)
        search->least_excess = search->usual_excess = search->largest_excess =
            search->base_size > 0 ? search->base_size : 1;
    else
        search->usual_excess =
            MIN(lower_quartile(&all), lower_quartile(&nearest) * search->cols * search->cols);
    return OTIS_OK;
}

otis_code search_begin(Search *search, Regularised *work, const Entropic *problem,
                       const otis_settings *settings, const Poll *poll, otis_error *error) {
    *search = (Search){work,
                       problem,
                       poll,
                       work->sinkhorn.ascent.dual.gibbs.kernels,
                       problem->cost.rows,
                       problem->cost.cols,
                       padded(problem->cost.cols),
                       (uint64_t)settings->seed,
                       MAX(settings->tol, 10 * LEAST_MARGINAL_ERROR),
                       settings->max_iter > 0 ? settings->max_iter : INT64_MAX,
                       .least_excess = INFINITY,
                       .first_row = -1};
    pool_free(&work->pool);
    ALLOCATE(&work->pool, search->u, search->rows, error);
    ALLOCATE(&work->pool, search->v, search->stride, error);
    ALLOCATE(&work->pool, search->costs, ROW_GROUP * search->stride, error);
    TRY(rounding_check_feasible(&work->sinkhorn.rounding, problem, poll, error));
    TRY(search_transform(search, search->u, search->v, error));
    double sum = 0;
    for (int32_t i = 0; i < search->rows; i++)
        sum += problem->a[i] * search->u[i];
    for (int32_t j = 0; j < search->cols; j++)
        sum += problem->b[j] * search->v[j];
    REQUIRE(isfinite(sum), error, "the inf entries leave no feasible plan, or the costs overflow");
    return survey(search, error);
}

/* The plan is the kernel of the cost -log P at eps 1. A kernel of stored costs is stored, so the
 * true costs can then take their place. */
otis_code search_adopt(Search *search, double *plan, otis_error *error) {
    for (int64_t i = 0; i < search->rows; i++)
        for (double *entry = plan + i * search->stride, *end = entry + search->cols; entry < end;
             entry++)
            *entry = *entry > 0 ? -log(*entry) : INFINITY;
    Entropic *problem = &search->work->sinkhorn.problem;
    *problem = *search->problem;
    problem->cost = (Cost){search->rows, search->cols, plan, .stride = search->stride};
    problem->eps = 1;
    Dual *dual = search_dual(search);
    TRY(dual_reset(dual, problem, false, error));
    for (int32_t j = 0; j < search->cols; j++)
        dual->potential[j] = -dual->log_b[j];
    TRY(dual_rebuild(dual, 1, LEAST_MARGINAL_ERROR, search->poll, error));
    problem->cost = search->problem->cost;
    return OTIS_OK;
}

otis_code search_round(Search *search, SinkhornReport *report, otis_error *error) {
    Rounding *rounding = &search->work->sinkhorn.rounding;
    bool cheap;
    TRY(rounding_try(rounding, search_dual(search), search->tol / 4, search->poll, &cheap, error));
    if (!cheap)
        TRY(rounding_route(rounding, search_dual(search), search->poll, error));
    *report = (SinkhornReport){.status = OTIS_ITERATION_LIMIT,
                               .passes = search->iterations,
                               .error = search->error,
                               .eps = search->problem->eps,
                               .value = rounding->value,
                               .regularised = rounding->value,
                               .mass = 1,
                               .u = search->u,
                               .v = search->v,
                               .row_sums = rounding->row_sums,
                               .col_sums = rounding->plan.col_sums};
    return OTIS_OK;
}
