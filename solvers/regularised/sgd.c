/* Averaged stochastic gradient ascent on the entropic semi-dual. Its steps shrink as one over the
 * root of the passes, and its answer is a mean of where those ended, in which late ones weigh most.
 */
#include <math.h>

#include "solvers/regularised/methods.h"
#include "solvers/regularised/sampler.h"

/* The steps of a pass add up to about one of Sinkhorn, and shrink after so many passes. */
static const double STEADY_PASSES = 30;

typedef struct {
    Sampler sampler;
    double *mean;
    double *middle;
    double passes; /* of this stage */
} Sgd;

/* A row is taken as it would be halfway along its step, to first order. Else each would be seen
 * just before it lowers its own columns, and the mean would be off by the length of a step. The
 * divisor is b_j, or what keeps the step within 2. */
static void step(void *state, int32_t i, const double *row) {
    const Sgd *sgd = state;
    const Search *search = sgd->sampler.search;
    const double *b = search->problem->b;
    double a = search->problem->a[i];
    double *shift = sgd->sampler.shift;
    double length = 1 / sqrt(1 + sgd->passes / STEADY_PASSES);
    double *middle = sgd->middle;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int32_t j = 0; j < search->cols; j++) {
        middle[j] = row[j] * b[j] / (b[j] + length / 2 * (row[j] - a * b[j]));
        sum += middle[j];
    }
    double scale = a / sum;
#pragma omp simd
    for (int32_t j = 0; j < search->cols; j++) {
        double mass = scale * middle[j];
        double least = length * mass / 2;
        shift[j] += length * (a * b[j] - mass) / MAX(b[j], least);
    }
}

static otis_code begin(void *state, const Stage *stage, otis_error *error) {
    Sgd *sgd = state;
    sgd->passes = 0;
    return sampler_begin(&sgd->sampler, stage, error);
}

static otis_code advance(void *state, const Stage *stage, otis_error *error) {
    Sgd *sgd = state;
    sgd->passes++;
    TRY(sampler_pass(&sgd->sampler, step, sgd, error));
    double share = 4 / (sgd->passes + 3);
    for (int32_t j = 0; j < stage->search->cols; j++)
        sgd->mean[j] = (1 - share) * sgd->mean[j] + share * sgd->sampler.shift[j];
    return sampler_measure(&sgd->sampler, stage, sgd->mean, error);
}

otis_code sgd_solve(Search *search, SinkhornReport *report, otis_error *error) {
    Sgd sgd;
    TRY(sampler_init(&sgd.sampler, search, error));
    ALLOCATE(&search->work->pool, sgd.mean, search->cols, error);
    ALLOCATE(&search->work->pool, sgd.middle, search->cols, error);
    return stages_solve_entropic(search, (Climber){&sgd, begin, .advance = advance}, report, error);
}
