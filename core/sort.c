#include "core/sort.h"

#include <math.h>
#include <stdlib.h>

static int compare_keys(const void *left, const void *right) {
    uint64_t x = *(const uint64_t *)left;
    uint64_t y = *(const uint64_t *)right;
    return (x > y) - (x < y);
}

void sort_keys(uint64_t *keys, int64_t count) {
    qsort(keys, count, sizeof *keys, compare_keys);
}

otis_code sort_by_value(int32_t count, const double *values, int32_t *list, bool *apart,
                        otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    uint64_t *keys;
    ALLOCATE(&pool, keys, count, error);
    double unit = 0x1p-900;
    for (int32_t i = 0; i < count; i++)
        unit = MAX(unit, fabs(values[i]));
    for (int32_t i = 0; i < count; i++)
        keys[i] = (uint64_t)((values[i] / unit + 1) * (1e8 * M_SQRT2)) << 32 | (uint32_t)i;
    sort_keys(keys, count);
    *apart = true;
    for (int32_t i = 1; i < count; i++)
        *apart = *apart && (keys[i] >> 32) - (keys[i - 1] >> 32) > 2;
    for (int32_t i = 0; i < count; i++)
        keys[i] = (uint64_t)list[(uint32_t)keys[i]];
    for (int32_t i = 0; i < count; i++)
        list[i] = (int32_t)keys[i];
    return OTIS_OK;
}
