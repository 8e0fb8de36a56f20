/* Distances to classify by: a result of `pairwise`, or any HDF5 file with /values. */
#pragma once

#include "io/hdf5.h"

/* Only the file and the values are sure to be there. {0} is empty. */
typedef struct {
    Hdf5File *file;
    int32_t layers;
    int32_t rows;
    int32_t cols;
    double *values;   /* finite and not negative */
    double *alphas;   /* by layer */
    int64_t *classes; /* by row */
    char **names;     /* by row */
    Pool values_pool;
    Pool pool; /* of the other arrays */
} Distances;

/* Reads the distances among the spaces of one collection, and makes them symmetric: D becomes
 * (D + D') / 2. `classes` is a vector as in io/matrix.h, or NULL for the file's /classes. */
otis_code distances_read_training(const char *path, const char *classes, Distances *training,
                                  otis_error *error);

/* Reads the distances of other spaces to those. As far as both files say so, its columns must be
 * the training spaces, and its settings theirs. */
otis_code distances_read_queries(const char *path, const Distances *training, Distances *queries,
                                 otis_error *error);

void distances_free(Distances *distances);
