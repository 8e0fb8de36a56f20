#include "framework/solution.h"

#include <float.h>

#include "framework/c_transform.h"

otis_code solution_take_plan(const Task *task, Plan plan, const Subset sides[2], Pool *pool,
                             otis_solution *solution, otis_error *error) {
    for (Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++)
        *entry = (Entry){sides[0].points[entry->row], sides[1].points[entry->col], entry->mass};
    plan_sort(plan);
    otis_plan *copy = &solution->plan;
    *copy = (otis_plan){task_space(task, 0)->size, task_space(task, 1)->size, .count = plan.count};
    ALLOCATE(pool, copy->row, plan.count, error);
    ALLOCATE(pool, copy->col, plan.count, error);
    ALLOCATE(pool, copy->mass, plan.count, error);
    for (int64_t k = 0; k < plan.count; k++) {
        copy->row[k] = plan.entries[k].row;
        copy->col[k] = plan.entries[k].col;
        copy->mass[k] = plan.entries[k].mass;
    }
    return OTIS_OK;
}

static bool still_wanted(void *context, double done) {
    (void)done;
    return settings_go_on(context, 1);
}

/* The rows heed the columns that were solved for, and the columns then heed all rows. */
static otis_code extend(const Team *team, const Task *task, int side, const Subset sides[2],
                        otis_solution *solution, otis_error *error) {
    double *potentials[2] = {solution->u, solution->v};
    SCOPED(pool_free) Pool pool = {0};
    Subset own;
    Subset others = sides[1];
    TRY(task_subset(task, side, WEIGHTLESS_POINTS, &pool, &own, error));
    if (side == 1)
        TRY(task_subset(task, 0, ALL_POINTS, &pool, &others, error));
    Cost cost;
    double *known;
    double *found;
    TRY(task_cost(task, own, others, &pool, &cost, error));
    ALLOCATE(&pool, known, others.count, error);
    ALLOCATE(&pool, found, own.count, error);
    for (int32_t k = 0; k < others.count; k++)
        known[k] = potentials[1 - side][others.points[k]] + solution->multiplier;
    otis_settings watch = {.progress = still_wanted,
                           .progress_context = (void *)&task->comparison.settings};
    TRY(c_transform(team, &cost, known, &watch, found, error));
    double highest = task->comparison.settings.mass > 0 ? 0 : DBL_MAX;
    for (int32_t k = 0; k < own.count; k++)
        potentials[side][own.points[k]] = found[k] <= highest ? found[k] : 0;
    return OTIS_OK;
}

static otis_code take_potentials(const Team *team, const Task *task, const Solution *found,
                                 const Subset sides[2], Pool *pool, otis_solution *solution,
                                 otis_error *error) {
    ALLOCATE(pool, solution->u, task_space(task, 0)->size, error);
    ALLOCATE(pool, solution->v, task_space(task, 1)->size, error);
    const double *given[2] = {found->u, found->v};
    double *potentials[2] = {solution->u, solution->v};
    for (int side = 0; side < 2; side++)
        for (int32_t k = 0; k < sides[side].count; k++)
            potentials[side][sides[side].points[k]] = given[side][k];
    for (int side = 0; side < 2; side++)
        if (sides[side].count < task_space(task, side)->size)
            TRY(extend(team, task, side, sides, solution, error));
    return OTIS_OK;
}

otis_code solution_take(const Team *team, const Task *task, const Solution *found,
                        const Subset sides[2], Pool *pool, otis_solution *solution,
                        otis_error *error) {
    solution->value = found->value;
    solution->status = found->status;
    TRY(solution_take_plan(task, found->plan, sides, pool, solution, error));
    return found->u ? take_potentials(team, task, found, sides, pool, solution, error) : OTIS_OK;
}
