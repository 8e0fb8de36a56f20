#include "core/plan.h"

#include <stdlib.h>

static int compare_places(const void *left, const void *right) {
    const Entry *x = left;
    const Entry *y = right;
    return x->row != y->row ? x->row - y->row : x->col - y->col;
}

void plan_sort(Plan plan) {
    qsort(plan.entries, plan.count, sizeof *plan.entries, compare_places);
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
