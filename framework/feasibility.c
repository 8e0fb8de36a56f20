#include "framework/feasibility.h"

#include <inttypes.h>
#include <math.h>

static otis_code sum_side(const Task *task, const otis_plan *plan, int side, Pool *pool,
                          Margins *margins, otis_error *error) {
    Subset all;
    TRY(task_subset(task, side, ALL_POINTS, pool, &all, error));
    TRY(task_weights(task, all, task_total(task, side), pool, margins->weights + side, error));
    ALLOCATE(pool, margins->sums[side], all.count, error);
    const int64_t *points = side == 0 ? plan->row : plan->col;
    for (int64_t k = 0; k < plan->count; k++)
        margins->sums[side][points[k]] += plan->mass[k];
    return OTIS_OK;
}

static otis_code check_side(const Task *task, int side, Leeway leeway, Margins *margins,
                            otis_error *error) {
    double mass = task->comparison.settings.mass;
    double total = task_mass(task);
    long double moved = 0;
    for (int64_t k = 0; k < task_space(task, side)->size; k++) {
        double sum = margins->sums[side][k];
        double weight = margins->weights[side][k];
        double miss = mass > 0 ? sum - weight : fabs(sum - weight);
        margins->largest_miss = MAX(margins->largest_miss, miss / total);
        moved += sum;
        REQUIRE(miss <= leeway.share * weight + leeway.slack * total, error,
                "%s %" PRId64 " of the plan sums to %.12g, but its weight is %.12g",
                side == 0 ? "row" : "column", k, sum, weight);
    }
    REQUIRE(mass == 0 || fabsl(moved - mass) <= leeway.share * mass, error,
            "the plan moves a mass of %.12g, but --mass is %.12g", (double)moved, mass);
    return OTIS_OK;
}

otis_code feasibility_check(const Task *task, const otis_plan *plan, Leeway leeway, Pool *pool,
                            Margins *margins, otis_error *error) {
    int64_t rows = task_space(task, 0)->size;
    int64_t cols = task_space(task, 1)->size;
    REQUIRE(plan->rows == rows && plan->cols == cols, error,
            "the plan is %" PRId64 " x %" PRId64 ", but the problem is %" PRId64 " x %" PRId64,
            plan->rows, plan->cols, rows, cols);
    TRY(plan_check(plan, error));
    margins->largest_miss = 0;
    TRY(sum_side(task, plan, 0, pool, margins, error));
    TRY(sum_side(task, plan, 1, pool, margins, error));
    if (task->comparison.settings.rho > 0)
        return OTIS_OK;
    TRY(check_side(task, 0, leeway, margins, error));
    return task->comparison.settings.semi_relaxed ? OTIS_OK
                                                  : check_side(task, 1, leeway, margins, error);
}
