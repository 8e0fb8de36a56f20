/* One problem, checked: between two spaces, or with a matrix of costs. */
#pragma once

#include "core/settings.h"
#include "framework/comparison.h"
#include "framework/team.h"

/* Every array is borrowed. */
typedef struct {
    Comparison comparison; /* of one space with one; with `cost`, only their weights count */
    const double *cost;    /* or NULL */
    otis_extras extras;

    /* Whether ranks share the rows. A rank's `cost` then holds its own rows alone, and so do the
     * dense plan, the entries, `u` and `mapped` of its solution. */
    bool spread;
    RowRange own;                  /* all rows, unless it is spread */
    bool structure_in_portions[2]; /* a space's `structure` holds only this rank's rows */
} Task;

/* The spaces have passed space_check. With a `cost`, the name of `a` stands for it in messages. */
otis_code task_init(Task *task, SpaceList a, SpaceList b, const double *cost,
                    const otis_settings *settings, otis_extras extras, otis_error *error);

/* The same for one of several ranks, if the portion is not the only one. */
otis_code task_init_portion(Task *task, SpaceList a, SpaceList b, const double *cost,
                            Portion portion, const otis_settings *settings, otis_extras extras,
                            otis_error *error);

/* Side 0 has the rows, and side 1 the columns. */
static inline const otis_space *task_space(const Task *task, int side) {
    return comparison_space(&task->comparison, side);
}

/* Whether it is min <cost, P> with the costs of task_cost, perhaps regularised. */
static inline bool task_is_linear(const Task *task) {
    MetricKind kind = task->comparison.metric->kind;
    return (kind == METRIC_FUSED && task->comparison.settings.alpha == 0) ||
           kind == METRIC_DIVERGENCE;
}

/* Whether it is GW or FGW, with starts. */
static inline bool task_descends(const Task *task) {
    return task->comparison.metric->kind == METRIC_FUSED && task->comparison.settings.alpha > 0;
}

/* What a plan moves. */
static inline double task_mass(const Task *task) {
    return task->comparison.settings.mass > 0 ? task->comparison.settings.mass : 1;
}

/* What the weights of a side sum to: only a partial or unbalanced problem keeps them as they are.
 */
static inline double task_total(const Task *task, int side) {
    return settings_keep_weights(&task->comparison.settings)
               ? prepared_total(task_space(task, side))
               : 1;
}

/* Some of the points of one side, in their given order. */
typedef struct {
    int side;
    int32_t count;
    const int32_t *points;
} Subset;

typedef enum { ALL_POINTS, WEIGHTY_POINTS, WEIGHTLESS_POINTS } Selection;

otis_code task_subset(const Task *task, int side, Selection selection, Pool *pool, Subset *subset,
                      otis_error *error);

/* The weights of a subset that has all of a side's mass, scaled to sum to `total`. */
otis_code task_weights(const Task *task, Subset subset, double total, Pool *pool, double **weights,
                       otis_error *error);

/* The costs of a linear task between subsets of its two sides, either of which may be the rows. A
 * whole stored matrix is not copied. */
otis_code task_cost(const Task *task, Subset rows, Subset cols, Pool *pool, Cost *cost,
                    otis_error *error);
