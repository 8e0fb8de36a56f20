/* Matrices and vectors that a user names: costs, weights and labels.
 *
 * The operand is a text file, an NPY file or an HDF5 dataset (FILE:NAME, or FILE if it has just
 * one); `@7` picks a slice of a stack. operand_absolute and operand_reads_file take it too.
 * Infinities are read, and NaN is refused. `pool` owns the values. Every message names the file.
 */
#pragma once

#include "core/memory.h"
#include "io/portion.h"

/* Row-major, with at least one value. */
typedef struct {
    int64_t rows;
    int64_t cols;
    double *values;
} Matrix;

/* A vector is one column. */
otis_code matrix_read(const char *operand, Pool *pool, Matrix *matrix, otis_error *error);

/* The same, with the shape of the whole but only a portion of its rows in `values`. Not for text.
 */
otis_code matrix_read_rows(const char *operand, Portion portion, Pool *pool, Matrix *matrix,
                           otis_error *error);
bool matrix_is_text(const char *operand);

/* Reads one row or one column, as one column. The caller must check its length, which is all that
 * tells a header "0" from a value. */
otis_code vector_read(const char *operand, Pool *pool, Matrix *vector, otis_error *error);
