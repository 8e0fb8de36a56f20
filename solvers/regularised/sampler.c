#include "solvers/regularised/sampler.h"

#include <math.h>
#include <string.h>

static int32_t group_count(const Search *search) {
    return (search->rows + ROW_GROUP - 1) / ROW_GROUP;
}

otis_code sampler_init(Sampler *sampler, Search *search, otis_error *error) {
    *sampler = (Sampler){search, .random = random_stream(search->seed, 0)};
    Pool *pool = &search->work->pool;
    ALLOCATE(pool, sampler->anchor, search->stride, error);
    ALLOCATE(pool, sampler->shift, search->stride, error);
    ALLOCATE(pool, sampler->log_b, search->stride, error);
    ALLOCATE(pool, sampler->row, search->stride, error);
    ALLOCATE(pool, sampler->groups, group_count(search), error);
    for (int32_t j = 0; j < search->cols; j++)
        sampler->log_b[j] = log(search->problem->b[j]);
    return OTIS_OK;
}

otis_code sampler_begin(Sampler *sampler, const Stage *stage, otis_error *error) {
    const Search *search = sampler->search;
    TRY(stage_measure(stage, error));
    sampler->eps = stage->eps;
    memcpy(sampler->anchor, search->v, search->stride * sizeof *search->v);
    memset(sampler->shift, 0, search->stride * sizeof *sampler->shift);
    return OTIS_OK;
}

static void fill_row(const Sampler *sampler, int32_t i, const double *cost) {
    const Search *search = sampler->search;
    const double *anchor = sampler->anchor;
    const double *shift = sampler->shift;
    const double *log_b = sampler->log_b;
    double *row = sampler->row;
    double base = search->kernels->row_peak(cost, anchor, search->cols);
    double inverse = 1 / sampler->eps;
    double peak = -INFINITY;
#pragma omp simd reduction(max : peak)
    for (int32_t j = 0; j < search->cols; j++) {
        row[j] = (anchor[j] - cost[j] - base) * inverse + shift[j] + log_b[j];
        peak = MAX(peak, row[j]);
    }
    double scale = search->problem->a[i] / search_exponentials(search, row, search->cols, peak);
    for (int32_t j = 0; j < search->cols; j++)
        row[j] *= scale;
}

/* The rows of a group stay together, since their costs are computed together. */
otis_code sampler_pass(Sampler *sampler, RowStep step, void *state, otis_error *error) {
    Search *search = sampler->search;
    random_permutation(&sampler->random, sampler->groups, group_count(search));
    for (int32_t group = 0; group < group_count(search); group++) {
        int32_t first = sampler->groups[group] * ROW_GROUP;
        int32_t count = MIN(ROW_GROUP, search->rows - first);
        int32_t order[ROW_GROUP];
        random_permutation(&sampler->random, order, count);
        for (int32_t k = 0; k < count; k++) {
            const double *cost;
            TRY(search_row(search, first + order[k], &cost, error));
            fill_row(sampler, first + order[k], cost);
            step(state, first + order[k], sampler->row);
        }
    }
    search->iterations++;
    return OTIS_OK;
}

otis_code sampler_measure(const Sampler *sampler, const Stage *stage, const double *shift,
                          otis_error *error) {
    for (int32_t j = 0; j < sampler->search->cols; j++)
        sampler->search->v[j] = sampler->anchor[j] + sampler->eps * shift[j];
    return stage_measure(stage, error);
}
