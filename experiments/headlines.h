/* The few numbers that sum up a result, of whichever command. */
#pragma once

#include "core/memory.h"

enum { MOST_HEADLINES = 32 };

typedef struct {
    int64_t count;
    char **names;
    double *values;
} Headlines;

/* Of the datasets of reals: each scalar; the mean and deviation of each whose name ends in
 * "accuracy"; and the mean of /values. `pool` owns the result. */
otis_code headlines_read(const char *path, Pool *pool, Headlines *headlines, otis_error *error);
