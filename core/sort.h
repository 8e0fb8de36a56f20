/* Sorting and comparing. */
#pragma once

#include "core/memory.h"

/* Lexicographic order: negative, 0 or positive. */
static inline int compare_reals(const double *x, const double *y, int64_t count) {
    for (int64_t k = 0; k < count; k++)
        if (x[k] != y[k])
            return x[k] < y[k] ? -1 : 1;
    return 0;
}

/* The same for single doubles, as qsort and bsearch want it. */
static inline int order_reals(const void *left, const void *right) {
    return compare_reals(left, right, 1);
}

/* Into increasing order. */
void sort_keys(uint64_t *keys, int64_t count);

/* Reorders a list by `values`, which go with its places. Those that differ by rounding alone count
 * as equal, and keep their order. Sets `apart` if no two are even near that. */
otis_code sort_by_value(int32_t count, const double *values, int32_t *list, bool *apart,
                        otis_error *error);
