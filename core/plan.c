#include "core/plan.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static int compare_places(const void *left, const void *right) {
    const Entry *x = left;
    const Entry *y = right;
    return x->row != y->row ? x->row - y->row : x->col - y->col;
}

void plan_sort(Plan plan) {
    qsort(plan.entries, plan.count, sizeof *plan.entries, compare_places);
}

otis_code plan_check(const otis_plan *plan, otis_error *error) {
    REQUIRE(plan->rows > 0 && plan->cols > 0 && plan->count >= 0, error,
            "the plan is %" PRId64 " x %" PRId64 ", with %" PRId64 " entries", plan->rows,
            plan->cols, plan->count);
    REQUIRE(plan->row && plan->col && plan->mass, error, "the plan lacks row, col or mass");
    for (int64_t k = 0; k < plan->count; k++) {
        int64_t row = plan->row[k];
        int64_t col = plan->col[k];
        REQUIRE(row >= 0 && row < plan->rows && col >= 0 && col < plan->cols, error,
                "the plan is %" PRId64 " x %" PRId64 ", but has an entry at [%" PRId64 ", %" PRId64
                "]",
                plan->rows, plan->cols, row, col);
        REQUIRE(isfinite(plan->mass[k]) && plan->mass[k] >= 0, error,
                "plan[%" PRId64 ", %" PRId64 "] is %g; it must be finite and not negative", row,
                col, plan->mass[k]);
    }
    return OTIS_OK;
}

void otis_plans_free(otis_plans *plans) {
    if (!plans)
        return;
    free(plans->pairs);
    free(plans->offsets);
    free(plans->row);
    free(plans->col);
    free(plans->mass);
    *plans = (otis_plans){0};
}

otis_code plan_from_dense(const double *matrix, Pool *pool, otis_plan *plan, otis_error *error) {
    int64_t count = 0;
    for (int64_t k = 0; k < plan->rows * plan->cols; k++)
        count += matrix[k] != 0;
    plan->count = 0;
    ALLOCATE(pool, plan->row, count, error);
    ALLOCATE(pool, plan->col, count, error);
    ALLOCATE(pool, plan->mass, count, error);
    for (int64_t k = 0; k < plan->rows * plan->cols; k++) {
        if (matrix[k] == 0)
            continue;
        plan->row[plan->count] = k / plan->cols;
        plan->col[plan->count] = k % plan->cols;
        plan->mass[plan->count++] = matrix[k];
    }
    return OTIS_OK;
}
