#include "solvers/entropic_gromov/sketch.h"

#include <math.h>
#include <string.h>

enum { COORDINATES = MOST_RANK * MOST_RANK, DEPTH = 8 };

/* Rows that are expanded at once: as many as the kernel has in a tile, so that they stream. */
enum { BAND = 4 };

otis_code sketch_reset(Sketch *sketch, Objective *objective, otis_error *error) {
    const EntropicGromov *problem = objective->problem;
    const RowShare *share = problem->linear.share;
    sketch->objective = objective;
    for (int side = 0; side < 2; side++)
        TRY(spectrum_find(sketch->spectra + side, objective->kernels,
                          side == 0 ? &problem->x : &problem->y, objective->weights[side], share,
                          objective->poll, error));
    return reserve_reals(share, &sketch->arrays, &sketch->lines,
                         padded(problem->y.size) * 2 * MOST_RANK + SLAB_SIZE, error);
}

/* out = base + scale left' right, for matrices of `depth` x MOST_RANK. */
static void multiply(const Sketch *sketch, int64_t depth, const double *left, const double *right,
                     double scale, const double *base, double *out) {
    sketch->objective->kernels->combine(&(Combination){TERM_PRODUCT, MOST_RANK, MOST_RANK, depth,
                                                       left, .right = right, .scale = scale,
                                                       .base = base, .out = out});
}

static double *slab_of(const Sketch *sketch) {
    return sketch->lines + padded(sketch->objective->problem->y.size) * 2 * MOST_RANK;
}

void sketch_reduce(const Sketch *sketch, const double *matrix, double *out) {
    const EntropicGromov *problem = sketch->objective->problem;
    int32_t cols = problem->y.size;
    double *turned = sketch->lines + MOST_RANK * padded(cols);
    sketch->objective->kernels->combine(
        &(Combination){TERM_PRODUCT, MOST_RANK, cols, problem->x.count,
                       sketch->spectra[0].by_point + (int64_t)problem->x.first * MOST_RANK,
                       .right = matrix, .scale = 1, .out = sketch->lines, .slab = slab_of(sketch)});
    turn_to_points(sketch->lines, cols, turned);
    multiply(sketch, cols, turned, sketch->spectra[1].by_point, 1, NULL, out);
    share_sum(problem->linear.share, out, COORDINATES);
}

void sketch_expand(const Sketch *sketch, const double *coordinates, const double *base,
                   double *out) {
    const EntropicGromov *problem = sketch->objective->problem;
    const Kernels *kernels = sketch->objective->kernels;
    Square turned;
    turn_to_points(coordinates, MOST_RANK, turned.at[0]);
    kernels->combine(&(Combination){TERM_PRODUCT, MOST_RANK, problem->y.size, MOST_RANK,
                                    turned.at[0], .right = sketch->spectra[1].by_vector, .scale = 1,
                                    .out = sketch->lines});
    for (int64_t first = 0; first < problem->x.count; first += BAND) {
        int64_t at = first * padded(problem->y.size);
        kernels->combine(&(Combination){
            TERM_PRODUCT, (int32_t)MIN(BAND, problem->x.count - first), problem->y.size, MOST_RANK,
            sketch->spectra[0].by_vector + problem->x.first + first, padded(problem->x.size),
            .right = sketch->lines, .scale = 1, .base = base + at, .out = out + at});
    }
}

/* out = -2 alpha (C S D' + C' S D), with the reduced structures. */
static void reduced_gradient(const Sketch *sketch, const Square *move, double *out) {
    double scale = -2 * sketch->objective->problem->alpha;
    Square sides[2] = {sketch->spectra[0].reduced, sketch->spectra[1].reduced};
    for (int term = 0; term < 2; term++) {
        Square half;
        multiply(sketch, MOST_RANK, move->at[0], sides[0].at[0], 1, NULL, half.at[0]);
        multiply(sketch, MOST_RANK, half.at[0], sides[1].at[0], scale, term ? out : NULL, out);
        for (int side = 0; side < 2; side++)
            turn_to_points(sketch->spectra[side].reduced.at[0], MOST_RANK, sides[side].at[0]);
    }
}

/* The dual value of the Sinkhorn step, whose error is the square of that of the marginals. */
static void add_dual_value(const Objective *objective, Iterate *at) {
    const Entropic *linear = &objective->problem->linear;
    const SinkhornReport *report = &objective->report;
    double of_rows = sum_of_products(objective->problem->x.count, linear->a, report->u);
    share_sum(linear->share, &of_rows, 1);
    double of_cols = sum_of_products(objective->problem->y.size, linear->b, report->v);
    at->objective += of_rows + of_cols;
    at->noise += 1e-14 * (fabs(of_rows) + fabs(of_cols) + report->eps) +
                 10 * report->error * report->error * report->eps;
}

/* With S = U' (P - P0) V, the objective is <G0, P> + eps KL + <Q(S), S> / 2 and a constant. */
static otis_code evaluate(void *context, Iterate *at, SinkhornSettings settings,
                          otis_error *error) {
    Sketch *sketch = context;
    Objective *objective = sketch->objective;
    settings.rough = true;
    sketch_expand(sketch, at->cost, sketch->base, objective->gradient);
    TRY(objective_transport(objective, objective->gradient, settings, sketch->plan, error));
    sketch_reduce(sketch, sketch->plan, at->plan);
    Square move;
    memcpy(&move, at->plan, sizeof move);
    add_scaled(COORDINATES, -1, sketch->anchor.at[0], move.at[0]);
    reduced_gradient(sketch, &move, at->residual);
    double quadratic = sum_of_products(COORDINATES, at->residual, move.at[0]) / 2;
    double added = sum_of_products(COORDINATES, at->cost, at->plan);
    add_scaled(COORDINATES, -1, at->cost, at->residual);
    at->objective = quadratic - added;
    at->noise =
        1e-14 * (fabs(quadratic) + fabs(added)) +
        objective->report.error * sqrt(sum_of_products(COORDINATES, at->residual, at->residual));
    add_dual_value(objective, at);
    Landscape landscape = sketch_landscape(sketch);
    at->misfit = descent_gap(&landscape, at->residual, NULL);
    return OTIS_OK;
}

Landscape sketch_landscape(Sketch *sketch) {
    return (Landscape){
        COORDINATES, COORDINATES, NULL, DEPTH, sketch->objective->problem->linear.eps,
        evaluate,    sketch};
}

double sketch_value(const Sketch *sketch, const Iterate *at) {
    double twice_quadratic = sum_of_products(COORDINATES, at->cost, at->plan) +
                             sum_of_products(COORDINATES, at->residual, at->plan);
    return objective_inner(sketch->objective, sketch->base, sketch->plan) + twice_quadratic / 2;
}

void sketch_free(Sketch *sketch) {
    spectrum_free(sketch->spectra);
    spectrum_free(sketch->spectra + 1);
    scratch_free(&sketch->arrays);
}
