/* How a dataset or attribute differs between two files. It is read in blocks. */
#pragma once

#include "core/poll.h"
#include "io/hdf5.h"

/* Reals agree if |a - b| <= absolute + relative * max(|a|, |b|). NaN agrees with NaN, and an
 * infinity with itself. Integers and text must be equal. */
typedef struct {
    double relative;
    double absolute;
} Tolerance;

typedef struct {
    bool found;
    double worst;    /* |a - b| of the worst entry that disagrees; infinite if that has no size */
    double largest;  /* |a - b| of the worst that agrees */
    int64_t entries; /* that were compared */
    char text[400];  /* if found: the name, how many entries differ, and the worst */
} Difference;

/* `name` is in at least one of the two files. */
otis_code difference_find(Hdf5File *const files[2], const char *name, Tolerance tolerance,
                          const Poll *poll, Difference *difference, otis_error *error);
