/* Sparse plans. */
#pragma once

#include "core/memory.h"

typedef struct {
    int32_t row;
    int32_t col;
    double mass;
} Entry;

/* Borrowed entries, each of positive mass and at a place of its own. */
typedef struct {
    int64_t count;
    Entry *entries;
} Plan;

/* <matrix, plan> */
static inline double plan_inner(Plan plan, const double *matrix, int64_t stride) {
    double even = 0;
    double odd = 0;
    const Entry *entry = plan.entries;
    for (int64_t left = plan.count; left > 1; left -= 2, entry += 2) {
        even += entry[0].mass * matrix[entry[0].row * stride + entry[0].col];
        odd += entry[1].mass * matrix[entry[1].row * stride + entry[1].col];
    }
    if (plan.count % 2)
        even += entry->mass * matrix[entry->row * stride + entry->col];
    return even + odd;
}

/* Puts the entries in row-major order. */
void plan_sort(Plan plan);

/* Lists the entries other than 0 of a matrix of the plan's shape. `pool` owns the arrays. */
otis_code plan_from_dense(const double *matrix, Pool *pool, otis_plan *plan, otis_error *error);

/* Refuses a plan from outside with an entry out of range, or a mass that is negative or not finite.
 */
otis_code plan_check(const otis_plan *plan, otis_error *error);
