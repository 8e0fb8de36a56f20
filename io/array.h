/* A bare array of numbers, from a file of any format. */
#pragma once

#include "core/collection_stack.h"
#include "io/hdf5.h"
#include "io/portion.h"
#include "io/source.h"

/* Row-major. Set `source` and `portion`, and a reader sets the rest. */
typedef struct {
    const Source *source;
    Portion portion; /* of the rows of the selected matrix; {0} for the whole array */
    Shape shape;
    int64_t first; /* these two are the entries that `values` holds */
    int64_t count;
    double *values;
} Array;

/* Sets `first` and `count`, once the shape is known. */
void array_choose_entries(Array *array);

/* Reads all of the source's array, which has values and no NaN. The format is told from the file's
 * content. `is_vector` says that the caller takes one row or column only, and checks its length.
 * A vector becomes one column. Every message names the file. */
otis_code array_read(const Source *source, bool is_vector, Pool *pool, Stack *stack,
                     otis_error *error);

/* The same, but `values` holds only a portion of the rows of the one matrix that the source
 * selects. Not for text. */
otis_code array_read_rows(const Source *source, Portion portion, Pool *pool, Stack *stack,
                          otis_error *error);

bool array_is_text(const Source *source);

/* Places values that come in column-major order, if they are among those to hold. */
typedef struct {
    int64_t index[3];
} ColumnMajor;

void array_place(Array *array, ColumnMajor *next, const double *values, int64_t count);
