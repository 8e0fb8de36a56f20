/* Counts that describe a collection. */
#pragma once

#include "core/collection.h"

/* Of a quantity that each space has. */
typedef struct {
    int64_t total;
    int64_t min;
    int64_t max;
} Tally;

typedef struct {
    int64_t value;
    int64_t spaces;
} ClassCount;

typedef struct {
    Tally points;
    Tally edges;
    int64_t disconnected; /* graphs */
    int64_t class_count;
    ClassCount *classes; /* by increasing value */
} Census;

/* `pool` owns the classes. */
otis_code census_take(const Collection *collection, Pool *pool, Census *census, otis_error *error);
