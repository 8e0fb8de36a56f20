/* A collection made of bare matrices. */
#pragma once

#include "core/collection.h"

/* `count` row-major matrices of one shape, end to end. */
typedef struct {
    int64_t count;
    int64_t rows;
    int64_t cols;
    double *values;
} Stack;

/* What a bare matrix stands for. */
typedef enum { AS_POINTS, AS_STRUCTURE, AS_ADJACENCY, AS_IMAGE } MatrixRole;

/* Makes a finished collection with a space for each matrix. Its pool must own the values. */
otis_code collection_from_stack(Stack stack, MatrixRole as, Collection *collection,
                                otis_error *error);
