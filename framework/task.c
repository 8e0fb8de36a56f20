#include "framework/task.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/features.h"
#include "framework/pair.h"

static otis_code check_costs(const double *cost, RowRange rows, int64_t cols, otis_error *error) {
    for (int64_t k = 0; k < rows.count * cols; k++)
        REQUIRE(cost[k] > -INFINITY, error,
                "cost[%" PRId64 ", %" PRId64
                "] is %s; it must be a number, or inf to forbid the pair",
                rows.first + k / cols, k % cols, isnan(cost[k]) ? "NaN" : "-inf");
    return OTIS_OK;
}

static otis_code init_matrix(Task *task, SpaceList a, SpaceList b, otis_settings settings,
                             otis_error *error) {
    REQUIRE(!settings.metric || strcmp(settings.metric, "w") == 0, error,
            "a cost matrix is a problem of --metric w, not of %s", settings.metric);
    settings.metric = "w";
    TRY(comparison_init_weights(&task->comparison, a, b, &settings, error));
    return error_within(check_costs(task->cost, task->own, b.spaces->size, error), error, "%s",
                        a.name);
}

otis_code task_init(Task *task, SpaceList a, SpaceList b, const double *cost,
                    const otis_settings *settings, otis_extras extras, otis_error *error) {
    return task_init_portion(task, a, b, cost, (Portion){0, 1}, settings, extras, error);
}

otis_code task_init_portion(Task *task, SpaceList a, SpaceList b, const double *cost,
                            Portion portion, const otis_settings *settings, otis_extras extras,
                            otis_error *error) {
    *task = (Task){
        .cost = cost, extras, portion.count > 1, .own = portion_rows(portion, a.spaces->size)};
    TRY(cost ? init_matrix(task, a, b, *settings, error)
             : comparison_init(&task->comparison, a, b, settings, error));
    REQUIRE(!extras.init || task->comparison.metric->kind != METRIC_MOMENTS, error,
            "--metric %s is a closed form, which takes no --init", settings->metric);
    return extras.bound ? pair_check_bound(&task->comparison, error) : OTIS_OK;
}

static double weight_of(const otis_space *space, int32_t point) {
    return space->weights ? space->weights[point] : 1;
}

otis_code task_subset(const Task *task, int side, Selection selection, Pool *pool, Subset *subset,
                      otis_error *error) {
    const otis_space *space = task_space(task, side);
    int32_t *points;
    ALLOCATE(pool, points, space->size, error);
    *subset = (Subset){.side = side, .points = points};
    for (int32_t k = 0; k < space->size; k++)
        if (selection == ALL_POINTS || (weight_of(space, k) > 0) == (selection == WEIGHTY_POINTS))
            points[subset->count++] = k;
    return OTIS_OK;
}

otis_code task_weights(const Task *task, Subset subset, double total, Pool *pool, double **weights,
                       otis_error *error) {
    const otis_space *space = task_space(task, subset.side);
    ALLOCATE(pool, *weights, subset.count, error);
    long double sum = 0;
    for (int32_t k = 0; k < subset.count; k++)
        sum += weight_of(space, subset.points[k]);
    for (int32_t k = 0; k < subset.count; k++)
        (*weights)[k] = (double)(weight_of(space, subset.points[k]) / sum * total);
    return OTIS_OK;
}

static otis_code stored_cost(const Task *task, Subset rows, Subset cols, Pool *pool, Cost *cost,
                             otis_error *error) {
    *cost = (Cost){rows.count, cols.count, .stored = task->cost, .stride = cols.count};
    int64_t steps[2] = {task_space(task, 1)->size, 1};
    if (rows.side == 0 && rows.count == task->own.count && cols.count == steps[0])
        return OTIS_OK;
    double *copy;
    ALLOCATE(pool, copy, (int64_t)rows.count * cols.count, error);
    cost->stored = copy;
    for (int32_t i = 0; i < rows.count; i++)
        for (int32_t j = 0; j < cols.count; j++)
            *copy++ = task->cost[rows.points[i] * steps[rows.side] +
                                 cols.points[j] * steps[cols.side] - task->own.first * steps[0]];
    return OTIS_OK;
}

/* Sets no more of `prepared` than a feature cost reads. */
static otis_code gather_features(const Task *task, Subset subset, Pool *pool, Prepared *prepared,
                                 otis_error *error) {
    const otis_space *space = task_space(task, subset.side);
    int64_t dim = features_dim(space, &task->comparison.settings);
    SCOPED(pool_free) Pool scratch = {0};
    double *all;
    double *gathered;
    ALLOCATE(&scratch, all, space->size * dim, error);
    ALLOCATE(pool, gathered, padded(subset.count) * dim, error);
    TRY(features_build(space, &task->comparison.settings, all, error));
    for (int32_t i = 0; i < subset.count; i++)
        for (int64_t k = 0; k < dim; k++)
            gathered[k * padded(subset.count) + i] = all[subset.points[i] * dim + k];
    *prepared = (Prepared){.size = subset.count, .feature_dim = dim, .features = gathered};
    return OTIS_OK;
}

otis_code task_cost(const Task *task, Subset rows, Subset cols, Pool *pool, Cost *cost,
                    otis_error *error) {
    if (task->cost)
        return stored_cost(task, rows, cols, pool, cost, error);
    Prepared x;
    Prepared y;
    TRY(gather_features(task, rows, pool, &x, error));
    TRY(gather_features(task, cols, pool, &y, error));
    *cost = fused_feature_cost(&x, &y, &task->comparison.settings);
    return OTIS_OK;
}
