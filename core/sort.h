/* Sorting and comparing. */
#pragma once

#include <stdint.h>

/* Lexicographic order: negative, 0 or positive. */
static inline int compare_reals(const double *x, const double *y, int64_t count) {
    for (int64_t k = 0; k < count; k++)
        if (x[k] != y[k])
            return x[k] < y[k] ? -1 : 1;
    return 0;
}

/* Into increasing order. */
void sort_keys(uint64_t *keys, int64_t count);
