#include "framework/plan_store.h"

#include <stdlib.h>

otis_code plan_store_init(PlanStore *store, int64_t count, otis_error *error) {
    store->count = count;
    ALLOCATE(&store->pool, store->plans, count, error);
    return OTIS_OK;
}

otis_code plan_store_put(PlanStore *store, int64_t number, int64_t i, int64_t j, Plan plan,
                         otis_error *error) {
    int64_t first = store->entries.size / (int64_t)sizeof(Entry);
    TRY(buffer_append(&store->entries, plan.entries, plan.count * (int64_t)sizeof(Entry), error));
    store->plans[number] = (struct StoredPlan){{i, j}, first, plan.count};
    return OTIS_OK;
}

otis_code plan_store_export(const PlanStore *store, otis_plans *plans, otis_error *error) {
    size_t entries = store->entries.size / sizeof(Entry);
    *plans = (otis_plans){.count = store->count,
                          .pairs = calloc(store->count + 1, 2 * sizeof *plans->pairs),
                          .offsets = calloc(store->count + 1, sizeof *plans->offsets),
                          .row = calloc(entries + 1, sizeof *plans->row),
                          .col = calloc(entries + 1, sizeof *plans->col),
                          .mass = calloc(entries + 1, sizeof *plans->mass)};
    if (!plans->pairs || !plans->offsets || !plans->row || !plans->col || !plans->mass)
        return ERROR(error, OTIS_FAILED, "out of memory for the plans");
    int64_t next = 0;
    for (int64_t k = 0; k < store->count; k++) {
        const struct StoredPlan *plan = store->plans + k;
        plans->pairs[2 * k] = plan->pair[0];
        plans->pairs[2 * k + 1] = plan->pair[1];
        for (int64_t e = 0; e < plan->count; e++, next++) {
            Entry entry = ((const Entry *)store->entries.data)[plan->first + e];
            plans->row[next] = entry.row;
            plans->col[next] = entry.col;
            plans->mass[next] = entry.mass;
        }
        plans->offsets[k + 1] = next;
    }
    return OTIS_OK;
}

void plan_store_free(PlanStore *store) {
    buffer_free(&store->entries);
    pool_free(&store->pool);
    *store = (PlanStore){0};
}
