/* How the rows of a matrix are divided among processes. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t first;
    int64_t count;
} RowRange;

/* Number `index` of `count` runs of rows, whose lengths differ by at most 1. */
typedef struct {
    int index;
    int count;
} Portion;

static inline RowRange portion_rows(Portion portion, int64_t rows) {
    int64_t least = rows / portion.count;
    int64_t longer = rows % portion.count;
    return (RowRange){portion.index * least + (portion.index < longer ? portion.index : longer),
                      least + (portion.index < longer)};
}
