/* A bare array of numbers, from a file of any format. */
#pragma once

#include "core/collection_stack.h"
#include "io/hdf5.h"
#include "io/source.h"

/* Row-major. */
typedef struct {
    Shape shape;
    double *values;
} Array;

/* Reads all of the source's array, which has values and no NaN. The format is told from the file's
 * content. `is_vector` says that the caller takes one row or column only, and checks its length.
 * A vector becomes one column. Every message names the file. */
otis_code array_read(const Source *source, bool is_vector, Pool *pool, Stack *stack,
                     otis_error *error);

/* Places values that come in column-major order. */
typedef struct {
    int64_t index[3];
} ColumnMajor;

void array_place(Array *array, ColumnMajor *next, const double *values, int64_t count);
