/* Plans that arrive in any order, each under its number, and leave end to end. */
#pragma once

#include "core/memory.h"
#include "core/plan.h"

/* {0} is empty. */
typedef struct {
    int64_t count;
    struct StoredPlan {
        int64_t pair[2];
        int64_t first; /* of its entries */
        int64_t count;
    } * plans;
    Buffer entries;
    Pool pool;
} PlanStore;

otis_code plan_store_init(PlanStore *store, int64_t count, otis_error *error);

/* Copies the plan of spaces i and j. */
otis_code plan_store_put(PlanStore *store, int64_t number, int64_t i, int64_t j, Plan plan,
                         otis_error *error);

/* The caller releases `plans`, also after a failure. */
otis_code plan_store_export(const PlanStore *store, otis_plans *plans, otis_error *error);

void plan_store_free(PlanStore *store);
