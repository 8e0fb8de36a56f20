#include "solvers/entropic/dual.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The kernel reaches so much deeper than the goal needs, so that it serves shifts of this size. */
static const double SPARE_DEPTH = 6;

static const double TIED = -1;

static double *lay_out_point(Point *point, double *next, int64_t rows, int64_t size) {
    *point = (Point){
        next, next + size, next + 2 * size,
        .pass = {next + 3 * size, .col_sums = next + 4 * size, .row_scale = next + 5 * size}};
    memset(point->shift, 0, size * sizeof *next);
    point->pass.row_sums = point->pass.row_scale + padded(rows);
    return point->pass.row_sums + padded(rows);
}

static void absorb(Dual *dual) {
    for (int32_t j = 0; j <= dual->cols; j++) {
        bool tied = j < dual->cols && dual->builds > 0 && dual_is_tied(&dual->here, j);
        dual->potential[j] += tied ? INFINITY : dual->gibbs.eps * dual->here.shift[j];
        dual->here.shift[j] = 0;
    }
    for (int32_t j = 0; j < dual->cols; j++)
        if (dual->gibbs.problem->col_kind == MARGIN_BOUNDED || dual->potential[j] == INFINITY)
            dual->potential[j] = MIN(dual->potential[j], dual->potential[dual->cols]);
}

otis_code dual_reset(Dual *dual, const Entropic *problem, bool warm, otis_error *error) {
    TRY(gibbs_reset(&dual->gibbs, problem, error));
    int32_t cols = dual->cols = problem->cost.cols;
    int64_t size = padded(cols) + PASS_TOTALS;
    if (warm)
        absorb(dual);
    TRY(scratch_reserve(&dual->arrays, (void *)&dual->potential,
                        13 * size + 4 * padded(problem->cost.rows), sizeof(double), error));
    if (!warm)
        memset(dual->potential, 0, size * sizeof(double));
    dual->log_b = dual->potential + size;
    dual->log_sums = dual->log_b + size;
    double *next = lay_out_point(&dual->here, dual->log_sums + size, problem->cost.rows, size);
    lay_out_point(&dual->trial, next, problem->cost.rows, size);
    for (int32_t j = 0; j < cols; j++)
        dual->log_b[j] =
            j > 0 && problem->b[j] == problem->b[j - 1] ? dual->log_b[j - 1] : log(problem->b[j]);
    dual->passes = dual->builds = 0;
    dual->gibbs.eps = problem->eps;
    return OTIS_OK;
}

/* How far the shift of a bounded column may exceed that of the multiplier. */
static double headroom(const Dual *dual, int32_t j) {
    return (dual->potential[dual->cols] - dual->potential[j]) / dual->gibbs.eps;
}

static void judge_bounded(const Dual *dual, Point *point) {
    const Entropic *problem = dual->gibbs.problem;
    double multiplier = point->shift[dual->cols];
    double rest = problem->mass;
    point->objective += multiplier * problem->mass;
    for (int32_t j = 0; j < dual->cols; j++) {
        double sum = point->pass.col_sums[j];
        bool tied = point->shift[j] >= multiplier + headroom(dual, j) && sum <= problem->b[j];
        point->target[j] = tied ? TIED : problem->b[j];
        point->objective += problem->b[j] * (point->shift[j] - multiplier);
        rest -= tied ? sum : problem->b[j];
    }
    point->gradient[dual->cols] = rest;
}

static void judge_soft(const Dual *dual, Point *point) {
    double softness = dual_softness(dual, MARGIN_SOFT);
    for (int32_t j = 0; j < dual->cols; j++) {
        point->target[j] = exp(dual->gibbs.log_target[j] - softness * point->shift[j]);
        point->objective +=
            point->target[j] * expm1(MIN(softness * point->shift[j], 700)) / softness;
    }
}

/* Adds the columns' part to a pass. */
static void judge(const Dual *dual, Point *point) {
    const Entropic *problem = dual->gibbs.problem;
    const double *sums = point->pass.col_sums;
    point->objective = point->pass.objective;
    point->gradient[dual->cols] = 0;
    if (problem->col_kind == MARGIN_BOUNDED)
        judge_bounded(dual, point);
    else if (problem->col_kind == MARGIN_SOFT)
        judge_soft(dual, point);
    else
        memcpy(point->target, problem->col_kind == MARGIN_FREE ? sums : problem->b,
               dual->cols * sizeof *sums);
    double error = fabs(point->gradient[dual->cols]);
    double linear = 0;
    for (int32_t j = 0; j < dual->cols; j++) {
        point->gradient[j] = dual_is_tied(point, j) ? 0 : point->target[j] - sums[j];
        error += fabs(point->gradient[j]);
        linear += problem->b[j] * point->shift[j];
    }
    point->objective += problem->col_kind == MARGIN_FIXED ? linear : 0;
    point->error =
        error / (problem->col_kind == MARGIN_SOFT ? MAX(point->pass.mass, 1e-280) : problem->mass);
}

static double log_add(double x, double y) {
    return MIN(x, y) == -INFINITY ? MAX(x, y) : MAX(x, y) + log1p(exp(-fabs(x - y)));
}

/* The multiplier's step at which the columns, each cut off at its bound, hold the mass. It rises
 * from below as more are cut off. `reach` is the log of a column's sum if it were tied. */
static double fill_bounded(const Dual *dual, const double *reach) {
    const Entropic *problem = dual->gibbs.problem;
    double step = -INFINITY;
    for (;;) {
        double rest = problem->mass;
        double open = -INFINITY;
        for (int32_t j = 0; j < dual->cols; j++) {
            if (reach[j] + step >= dual->log_b[j])
                rest -= problem->b[j];
            else
                open = log_add(open, reach[j]);
        }
        double next = log(rest) - open;
        if (!(next > step && next < INFINITY))
            return isfinite(step) ? step : 0;
        step = next;
    }
}

/* From `log_sums`. A column that no row can reach stays as it is. */
static void step_from_sums(Dual *dual, double *direction) {
    const Entropic *problem = dual->gibbs.problem;
    const double *shift = dual->here.shift;
    double softness = dual_softness(dual, problem->col_kind);
    double multiplier = 0;
    if (problem->col_kind == MARGIN_BOUNDED) {
        for (int32_t j = 0; j < dual->cols; j++)
            direction[j] = dual->log_sums[j] + (shift[dual->cols] + headroom(dual, j) - shift[j]);
        multiplier = fill_bounded(dual, direction);
    }
    for (int32_t j = 0; j < dual->cols; j++) {
        double wanted = dual->gibbs.log_target[j] - softness * shift[j];
        direction[j] = (wanted - dual->log_sums[j]) / (1 + softness);
        if (problem->col_kind == MARGIN_BOUNDED)
            direction[j] = MIN(direction[j], multiplier + shift[dual->cols] + headroom(dual, j) -
                                                 shift[j] + 1e-9);
        if (!isfinite(direction[j]))
            direction[j] =
                problem->col_kind == MARGIN_SOFT ? 700 / softness * (dual->here.target[j] > 0) : 0;
    }
    direction[dual->cols] = multiplier;
}

void dual_plain_step(Dual *dual, double *direction) {
    for (int32_t j = 0; j < dual->cols; j++)
        dual->log_sums[j] = log(MAX(dual->here.pass.col_sums[j], DBL_MIN));
    step_from_sums(dual, direction);
}

static otis_code build(Dual *dual, const Poll *poll, otis_error *error) {
    Gibbs *gibbs = &dual->gibbs;
    const Entropic *problem = gibbs->problem;
    for (int32_t j = 0; j < dual->cols; j++) {
        gibbs->level[j] = dual->potential[j] + gibbs->eps * dual->log_b[j];
        gibbs->log_target[j] =
            dual->log_b[j] -
            (problem->col_kind == MARGIN_SOFT ? dual->potential[j] / problem->rho : 0);
    }
    TRY(gibbs_build(gibbs, &dual->here.pass, poll, error));
    dual->passes++;
    dual->builds++;
    judge(dual, &dual->here);
    return OTIS_OK;
}

/* Whether the kernel is too far from the optimum to say by how much. */
static bool is_adrift(const Dual *dual) {
    const Point *here = &dual->here;
    double least = exp(SPARE_DEPTH - dual->gibbs.depth);
    bool adrift = !(here->error < 1e6) ||
                  here->gradient[dual->cols] > (1 - least) * dual->gibbs.problem->mass;
    for (int32_t j = 0; j < dual->cols; j++)
        adrift |= here->target[j] > 1e-250 && here->pass.col_sums[j] < least * here->target[j];
    return adrift;
}

otis_code dual_rebuild(Dual *dual, double eps, double goal, const Poll *poll, otis_error *error) {
    absorb(dual);
    dual->gibbs.eps = eps;
    dual->gibbs.goal = goal;
    dual->gibbs.depth = log(dual->cols / goal) + SPARE_DEPTH;
    TRY(build(dual, poll, error));
    if (!is_adrift(dual))
        return OTIS_OK;
    TRY(gibbs_column_peaks(&dual->gibbs, &dual->here.pass, dual->log_sums, poll, error));
    for (int32_t j = 0; j < dual->cols; j++)
        if (isfinite(dual->here.pass.col_sums[j]))
            dual->log_sums[j] = MAX(dual->log_sums[j], log(dual->here.pass.col_sums[j]));
    step_from_sums(dual, dual->trial.shift);
    for (int32_t j = 0; j <= dual->cols; j++) {
        dual->here.shift[j] = dual->trial.shift[j];
        dual->here.target[j] = 0;
    }
    absorb(dual);
    return build(dual, poll, error);
}

otis_code dual_try(Dual *dual, const double *direction, double step, const Poll *poll,
                   otis_error *error) {
    Point *trial = &dual->trial;
    int32_t cols = dual->cols;
    for (int32_t j = 0; j <= cols; j++)
        trial->shift[j] = dual->here.shift[j] + step * direction[j];
    for (int32_t j = 0; dual->gibbs.problem->col_kind == MARGIN_BOUNDED && j < cols; j++) {
        double highest = trial->shift[cols] + headroom(dual, j);
        bool stays_tied = dual_is_tied(&dual->here, j) && direction[j] == direction[cols];
        trial->shift[j] = stays_tied ? highest : MIN(trial->shift[j], highest);
    }
    dual->gibbs.kernels->exponentials(trial->shift, cols, trial->pass.scaling);
    memset(trial->pass.scaling + cols, 0, (padded(cols) - cols) * sizeof(double));
    TRY(gibbs_pass(&dual->gibbs, &trial->pass, poll, error));
    dual->passes++;
    judge(dual, trial);
    return OTIS_OK;
}

void dual_accept(Dual *dual) {
    Point left = dual->here;
    dual->here = dual->trial;
    dual->trial = left;
}

void dual_free(Dual *dual) {
    gibbs_free(&dual->gibbs);
    scratch_free(&dual->arrays);
}
