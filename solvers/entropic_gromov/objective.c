#include "solvers/entropic_gromov/objective.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "solvers/entropic/entropic_plan.h"
#include "solvers/gromov/loss.h"

/* Steps that a descent remembers, at three matrices each. */
static int depth_for(int64_t rows, int64_t cols) {
    return rows * cols <= 1 << 20 ? 8 : 3;
}

double objective_bytes(int64_t rows, int64_t cols) {
    return (8 + 3 * depth_for(rows, cols)) * (double)padded(rows) * (double)padded(cols) *
           sizeof(double);
}

static const Structure *structure_of(const Objective *objective, int side) {
    return side == 0 ? &objective->problem->x : &objective->problem->y;
}

static int64_t size_of_both(const Objective *objective) {
    return padded(objective->problem->x.size) + padded(objective->problem->y.size);
}

static void take_weights(Objective *objective) {
    const EntropicGromov *problem = objective->problem;
    memset(objective->weights[0], 0, size_of_both(objective) * sizeof(double));
    memcpy(objective->weights[0] + problem->x.first, problem->linear.a,
           problem->x.count * sizeof(double));
    share_sum(problem->linear.share, objective->weights[0], problem->x.size);
    memcpy(objective->weights[1], problem->linear.b, problem->y.size * sizeof(double));
    for (int side = 0; side < 2; side++) {
        long double total = 0;
        for (int32_t k = 0; k < structure_of(objective, side)->size; k++)
            total += objective->weights[side][k];
        objective->totals[side] = (double)total;
        for (int32_t k = 0; k < structure_of(objective, side)->size; k++)
            objective->weights[side][k] /= objective->totals[side];
    }
}

otis_code objective_reset(Objective *objective, const EntropicGromov *problem, Sinkhorn *sinkhorn,
                          const Poll *poll, otis_error *error) {
    *objective = (Objective){problem,
                             sinkhorn->ascent.dual.gibbs.kernels,
                             sinkhorn,
                             poll,
                             .linear_weight = 1,
                             .quadratic_weight = 1,
                             .arrays = objective->arrays};
    bool fused = problem->alpha < 1;
    double *next;
    TRY(reserve_reals(problem->linear.share, &objective->arrays, &next,
                      3 * size_of_both(objective) + (1 + fused) * plan_room(problem), error));
    double **pairs[] = {objective->weights, objective->sums, objective->images};
    for (int k = 0; k < COUNT_OF(pairs); k++, next += size_of_both(objective)) {
        pairs[k][0] = next;
        pairs[k][1] = next + padded(problem->x.size);
    }
    objective->gradient = next;
    take_weights(objective);
    if (fused) {
        objective->features = next + plan_room(problem);
        cost_fill(objective->kernels, &problem->linear.cost, 0, problem->x.count,
                  objective->features);
    }
    return OTIS_OK;
}

otis_code objective_transport(Objective *objective, const double *cost, SinkhornSettings settings,
                              double *plan, otis_error *error) {
    const EntropicGromov *problem = objective->problem;
    int64_t stride = padded(problem->y.size);
    Entropic step = problem->linear;
    step.cost = (Cost){problem->x.count, problem->y.size, cost, .stride = stride};
    if (is_unbalanced(problem)) {
        step.a = objective->weights[0] + problem->x.first;
        step.b = objective->weights[1];
    }
    TRY(sinkhorn_solve(objective->sinkhorn, &step, settings, objective->poll, &objective->report,
                       error));
    return entropic_plan_dense(objective->sinkhorn, (DensePlan){plan, .stride = stride},
                               objective->poll, error);
}

double objective_inner(const Objective *objective, const double *matrix, const double *plan) {
    const EntropicGromov *problem = objective->problem;
    double sum = 0;
    for (int64_t at = 0; at < plan_cells(problem); at += padded(problem->y.size))
        sum += sum_of_products(problem->y.size, matrix + at, plan + at);
    share_sum(problem->linear.share, &sum, 1);
    return sum;
}

static void sum_marginals(const Objective *objective, const double *plan) {
    const EntropicGromov *problem = objective->problem;
    memset(objective->sums[0], 0, size_of_both(objective) * sizeof(double));
    double *restrict col_sums = objective->sums[1];
    for (int64_t i = 0; i < problem->x.count; i++) {
        const double *row = plan + i * padded(problem->y.size);
        double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
        for (int32_t j = 0; j < problem->y.size; j++) {
            sum += row[j];
            col_sums[j] += row[j];
        }
        objective->sums[0][problem->x.first + i] = sum;
    }
    share_sum(problem->linear.share, objective->sums[0], size_of_both(objective));
}

/* Row i of f(C) + f(C'), times a marginal. */
static double own_term(const Structure *structure, int64_t i, const double *marginal) {
    int64_t at = i * padded(structure->size);
    if (structure->own)
        return sum_of_products(structure->size, structure->own + at, marginal);
    const double *outward = structure->matrix + at;
    const double *inward = structure->transposed + at;
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
    for (int32_t k = 0; k < structure->size; k++)
        sum += (outward[k] * outward[k] + inward[k] * inward[k]) * marginal[k];
    return sum;
}

/* Completes Q from its crossed terms, for the marginals in `sums`. */
static void add_own_terms(Objective *objective) {
    const EntropicGromov *problem = objective->problem;
    memset(objective->images[0], 0, size_of_both(objective) * sizeof(double));
    for (int side = 0; side < 2; side++) {
        const Structure *structure = structure_of(objective, side);
        for (int32_t i = 0; i < structure->count; i++)
            objective->images[side][structure->first + i] =
                problem->alpha * own_term(structure, i, objective->sums[side]);
    }
    share_sum(problem->linear.share, objective->images[0], size_of_both(objective));
    objective->terms.energy = 0;
    for (int64_t k = 0; k < size_of_both(objective); k++)
        objective->terms.energy += fabs(objective->images[0][k]) * objective->sums[0][k] / 2;
    for (int64_t i = 0; i < problem->x.count; i++) {
        double *restrict row = objective->gradient + i * padded(problem->y.size);
        double of_row = objective->images[0][problem->x.first + i];
        for (int32_t j = 0; j < problem->y.size; j++)
            row[j] += of_row + objective->images[1][j];
    }
}

otis_code objective_quadratic(Objective *objective, const double *plan, otis_error *error) {
    const EntropicGromov *problem = objective->problem;
    TRY(problem->cross.multiply(problem->cross.context, plan, -2 * problem->alpha,
                                objective->gradient, objective->poll, error));
    sum_marginals(objective, plan);
    add_own_terms(objective);
    objective->terms.quadratic = objective_inner(objective, objective->gradient, plan) / 2;
    return OTIS_OK;
}

/* Its crossed terms are (C a) (h(D) b)' and (C' a) (h(D)' b)'. */
static void quadratic_at_product(Objective *objective) {
    const EntropicGromov *problem = objective->problem;
    double mass = problem->linear.mass;
    for (int64_t k = 0; k < size_of_both(objective); k++)
        objective->sums[0][k] = mass * objective->weights[0][k];
    memset(objective->gradient, 0, plan_cells(problem) * sizeof(double));
    int terms = problem->x.symmetric && problem->y.symmetric ? 1 : 2;
    for (int term = 0; term < terms; term++) {
        memset(objective->images[0], 0, size_of_both(objective) * sizeof(double));
        for (int side = 0; side < 2; side++) {
            const Structure *structure = structure_of(objective, side);
            const double *rows = term ? structure->transposed : structure->matrix;
            for (int64_t i = 0; i < structure->count; i++)
                objective->images[side][structure->first + i] = sum_of_products(
                    structure->size, rows + i * padded(structure->size), objective->weights[side]);
        }
        share_sum(problem->linear.share, objective->images[0], size_of_both(objective));
        for (int64_t i = 0; i < problem->x.count; i++)
            add_scaled(problem->y.size,
                       -4 * problem->alpha * mass / terms *
                           objective->images[0][problem->x.first + i],
                       objective->images[1], objective->gradient + i * padded(problem->y.size));
    }
    add_own_terms(objective);
}

/* out = the weighted sum of M and Q, less `cost` unless that is NULL, with a padding of 0. */
static void blend(const Objective *objective, const double *cost, double *restrict out) {
    int32_t cols = objective->problem->y.size;
    for (int64_t at = 0; at < plan_cells(objective->problem); at += padded(cols)) {
        memset(out + at, 0, padded(cols) * sizeof *out);
        add_scaled(cols, objective->quadratic_weight, objective->gradient + at, out + at);
        if (objective->features)
            add_scaled(cols, objective->linear_weight, objective->features + at, out + at);
        if (cost)
            add_scaled(cols, -1, cost + at, out + at);
    }
}

otis_code objective_gradient(Objective *objective, const double *plan, double *out,
                             otis_error *error) {
    if (plan)
        TRY(objective_quadratic(objective, plan, error));
    else
        quadratic_at_product(objective);
    blend(objective, NULL, out);
    return OTIS_OK;
}

static void add_constant(const EntropicGromov *problem, double constant, double *matrix) {
    for (int64_t at = 0; at < plan_cells(problem); at += padded(problem->y.size))
        for (int32_t j = 0; j < problem->y.size; j++)
            matrix[at + j] += constant;
}

/* Takes out the terms in i or j alone, which no balanced plan feels. */
static void centre(const Objective *objective, double *matrix) {
    const EntropicGromov *problem = objective->problem;
    int32_t cols = problem->y.size;
    double *means = memset(objective->images[1], 0, cols * sizeof *means);
    for (int64_t i = 0; i < problem->x.count; i++) {
        double *row = matrix + i * padded(cols);
        double mean = sum_of_products(cols, objective->weights[1], row);
        for (int32_t j = 0; j < cols; j++)
            row[j] -= mean;
        add_scaled(cols, objective->weights[0][problem->x.first + i], row, means);
    }
    share_sum(problem->linear.share, means, cols);
    for (int64_t i = 0; i < problem->x.count; i++)
        add_scaled(cols, -1, means, matrix + i * padded(cols));
}

/* With soft margins, a constant in the cost changes only the mass. A least cost of 0 keeps that
 * from overflow and underflow. */
static void lower_to_zero(const Objective *objective, double *cost) {
    const EntropicGromov *problem = objective->problem;
    double depth =
        -objective->kernels
             ->finite_range(cost, problem->x.count, problem->y.size, padded(problem->y.size))
             .low;
    share_max(problem->linear.share, &depth, 1);
    add_constant(problem, depth, cost);
}

static void scale_to_unit_mass(Objective *objective, double *plan) {
    double mass = objective->report.mass;
    for (int64_t k = 0; k < plan_cells(objective->problem); k++)
        plan[k] /= mass;
    objective->terms.entropy =
        (objective->terms.entropy - objective->report.eps * kl_of(mass, 1, 0)) / mass;
}

/* Rounding moves a partial plan's sums off the bounds that they are tied to. This is what the dual
 * value, which does not feel that, has more. */
static double slack_of_bounds(const Objective *objective) {
    const Entropic *linear = &objective->problem->linear;
    const SinkhornReport *report = &objective->report;
    double slack = 0;
    for (int32_t i = 0; i < objective->problem->x.count; i++)
        slack += (linear->a[i] - report->row_sums[i]) * report->u[i];
    share_sum(linear->share, &slack, 1);
    for (int32_t j = 0; j < objective->problem->y.size; j++)
        slack += (linear->b[j] - report->col_sums[j]) * report->v[j];
    return slack + report->eps * (linear->mass - objective->sinkhorn->ascent.dual.here.pass.mass);
}

static void measure_misses(Objective *objective) {
    for (int side = 0; side < 2; side++) {
        objective->terms.misses[side] = 0;
        for (int32_t k = 0; k < structure_of(objective, side)->size; k++)
            objective->terms.misses[side] +=
                kl_of(objective->sums[side][k], objective->weights[side][k], DBL_MIN);
    }
}

/* Marginals that are off by e move the objective by e times the residual on the plan, and by e^2
 * times the curvature of the dual. A residual that is small everywhere moves the plan by about
 * <P, |R|> / eps. */
static void judge(Objective *objective, Iterate *at) {
    const Entropic *linear = &objective->problem->linear;
    const SinkhornReport *report = &objective->report;
    double residual = 0;
#pragma omp simd reduction(+ : residual) simdlen(8)
    for (int64_t k = 0; k < plan_cells(objective->problem); k++)
        residual += at->plan[k] * fabs(at->residual[k]);
    share_sum(linear->share, &residual, 1);
    double stiffness = linear->mass * report->eps + linear->rho;
    double size = objective->terms.energy + objective->linear_weight * objective->terms.linear +
                  (fabs(report->regularised) + fabs(report->value)) * linear->mass / report->mass +
                  linear->mass * report->eps;
    at->noise = 1e-14 * size + report->error * (residual + 10 * report->error * stiffness);
    Landscape landscape = objective_landscape(objective);
    double largest = descent_gap(&landscape, at->residual, NULL);
    at->misfit = MIN(largest, MAX(residual / linear->mass / linear->eps, largest * largest));
}

static otis_code evaluate(void *context, Iterate *at, SinkhornSettings settings,
                          otis_error *error) {
    Objective *objective = context;
    const EntropicGromov *problem = objective->problem;
    Terms *terms = &objective->terms;
    bool soft = is_unbalanced(problem);
    if (soft)
        lower_to_zero(objective, at->cost);
    TRY(objective_transport(objective, at->cost, settings, at->plan, error));
    terms->entropy = objective->report.regularised - objective->report.value;
    if (soft)
        scale_to_unit_mass(objective, at->plan);
    TRY(objective_quadratic(objective, at->plan, error));
    terms->linear =
        objective->features ? objective_inner(objective, objective->features, at->plan) : 0;
    blend(objective, at->cost, at->residual);
    if (is_balanced(problem))
        centre(objective, at->residual);
    if (soft) {
        add_constant(problem, -objective_inner(objective, at->residual, at->plan), at->residual);
        measure_misses(objective);
    }
    at->objective = objective->linear_weight * terms->linear +
                    objective->quadratic_weight * terms->quadratic + terms->entropy +
                    problem->linear.rho * (terms->misses[0] + terms->misses[1]);
    if (problem->linear.row_kind == MARGIN_BOUNDED)
        at->objective += slack_of_bounds(objective);
    judge(objective, at);
    return OTIS_OK;
}

Landscape objective_landscape(Objective *objective) {
    const EntropicGromov *problem = objective->problem;
    return (Landscape){plan_cells(problem),
                       plan_room(problem),
                       problem->linear.share,
                       depth_for(problem->x.size, problem->y.size),
                       problem->linear.eps,
                       evaluate,
                       objective};
}

void objective_free(Objective *objective) {
    scratch_free(&objective->arrays);
}
