#include "solvers/regularised/quasi_newton.h"

#include <math.h>
#include <string.h>

#include "solvers/entropic/minimizer.h"

/* A gain below this is mostly the rounding of the objective, and the slopes tell it instead. */
static const double LEAST_GAIN = 1e-11;

/* The minimiser sees -gain / slope as a function of shift_j / scale_j. Its gradient then starts
 * with a length of 1, and its Hessian with a diagonal near 1. */
typedef struct {
    SemiDual function;
    const Stage *stage;
    double *first_gradient;
    double *curvature;
    double *scale;
    double slope;
    double *shift;
    double *best;
    double best_gain;
} Run;

static otis_code begin(void *state, const Stage *stage, otis_error *error) {
    Run *run = state;
    run->stage = stage;
    return run->function.anchor(run->function.state, stage, run->first_gradient, run->curvature,
                                error);
}

/* Returns whether it is within reach. */
static bool set_shift(Run *run, const double *x) {
    Range range = {0, 0};
    for (int32_t j = 0; j < run->stage->search->cols; j++) {
        run->shift[j] = run->scale[j] * x[j];
        if (!isfinite(run->shift[j]))
            return false;
        range = (Range){MIN(range.low, run->shift[j]), MAX(range.high, run->shift[j])};
    }
    return range.high - range.low <= SHIFT_REACH;
}

static otis_code evaluate(void *context, const double *x, double *value, double *gradient,
                          bool *enough, otis_error *error) {
    Run *run = context;
    Search *search = run->stage->search;
    *enough = !set_shift(run, x);
    if (*enough)
        return OTIS_OK;
    double gain;
    TRY(run->function.evaluate(run->function.state, run->shift, &gain, gradient, error));
    double by_slopes = 0;
    double off = 0;
    for (int32_t j = 0; j < search->cols; j++) {
        by_slopes += run->shift[j] * (run->first_gradient[j] + gradient[j]) / 2;
        off += fabs(gradient[j]);
        gradient[j] *= -run->scale[j] / run->slope;
    }
    gain = fabs(gain) < LEAST_GAIN ? by_slopes : gain;
    *value = -gain / run->slope;
    bool reached = off <= 0.7 * run->stage->goal;
    if (reached || gain > run->best_gain) {
        run->best_gain = gain;
        memcpy(run->best, run->shift, search->cols * sizeof *run->best);
    }
    *enough = ++search->iterations >= run->stage->pause || reached;
    return OTIS_OK;
}

/* A run that finds no better point takes a short step along the gradient. */
static otis_code advance(void *state, const Stage *stage, otis_error *error) {
    Run *run = state;
    Search *search = stage->search;
    run->slope = run->best_gain = 0;
    for (int32_t j = 0; j < search->cols; j++) {
        double gradient = run->first_gradient[j];
        run->curvature[j] = MAX(run->curvature[j], fabs(gradient));
        run->best[j] = gradient / run->curvature[j] / 2;
        run->slope += gradient * (gradient / run->curvature[j]);
    }
    for (int32_t j = 0; j < search->cols; j++)
        run->scale[j] = sqrt(run->slope) / sqrt(run->curvature[j]);
    TRY(search->work->minimizer->minimize(&(Smooth){search->cols, run, evaluate}, error));
    for (int32_t j = 0; j < search->cols; j++)
        search->v[j] += stage->eps * run->best[j];
    return begin(run, stage, error);
}

otis_code quasi_newton_climber(Search *search, SemiDual function, Climber *climber,
                               otis_error *error) {
    Run *run;
    ALLOCATE(&search->work->pool, run, 1, error);
    run->function = function;
    double **vectors[] = {&run->first_gradient, &run->curvature, &run->scale, &run->shift,
                          &run->best};
    for (int k = 0; k < COUNT_OF(vectors); k++)
        ALLOCATE(&search->work->pool, *vectors[k], search->cols + 1, error);
    *climber = (Climber){run, begin, .advance = advance};
    return OTIS_OK;
}
