/* Stochastic average gradient (Schmidt, Le Roux and Bach 2017) on the entropic semi-dual. It keeps
 * each row of the plan as it last saw it, and steps along the gradient of all those. */
#include "solvers/regularised/methods.h"
#include "solvers/regularised/sampler.h"

/* Of a whole pass, in steps of Sinkhorn. */
static const double PASS_LENGTH = 1.5;

typedef struct {
    Sampler sampler;
    double *plan;
    double *gradient; /* b less its column sums */
} Sag;

static void step(void *state, int32_t i, const double *row) {
    const Sag *sag = state;
    const Search *search = sag->sampler.search;
    const double *b = search->problem->b;
    double *kept = sag->plan + i * search->stride;
    double *gradient = sag->gradient;
    double *shift = sag->sampler.shift;
    double length = PASS_LENGTH / (search->rows + 1);
#pragma omp simd
    for (int32_t j = 0; j < search->cols; j++) {
        gradient[j] += kept[j] - row[j];
        kept[j] = row[j];
        double sum = b[j] - gradient[j];
        shift[j] += length * gradient[j] / MAX(b[j], sum);
    }
}

static otis_code begin(void *state, const Stage *stage, otis_error *error) {
    return sampler_begin(&((Sag *)state)->sampler, stage, error);
}

static otis_code advance(void *state, const Stage *stage, otis_error *error) {
    Sag *sag = state;
    TRY(sampler_pass(&sag->sampler, step, sag, error));
    return sampler_measure(&sag->sampler, stage, sag->sampler.shift, error);
}

otis_code sag_solve(Search *search, SinkhornReport *report, otis_error *error) {
    Sag sag;
    TRY(sampler_init(&sag.sampler, search, error));
    TRY(search_matrices(search, 1, &sag.plan, error));
    ALLOCATE(&search->work->pool, sag.gradient, search->cols, error);
    for (int32_t i = 0; i < search->rows; i++)
        for (int32_t j = 0; j < search->cols; j++)
            sag.plan[i * search->stride + j] = search->problem->a[i] * search->problem->b[j];
    return stages_solve_entropic(search, (Climber){&sag, begin, .advance = advance}, report, error);
}
