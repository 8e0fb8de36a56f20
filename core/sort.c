#include "core/sort.h"

#include <stdlib.h>

static int compare_keys(const void *left, const void *right) {
    uint64_t x = *(const uint64_t *)left;
    uint64_t y = *(const uint64_t *)right;
    return (x > y) - (x < y);
}

void sort_keys(uint64_t *keys, int64_t count) {
    qsort(keys, count, sizeof *keys, compare_keys);
}
