/* The adapter for LAPACKE and BLAS, on one thread. Matrices are column-major and dense.
 *
 * The libraries are loaded at first use: linked in, OpenBLAS would map 35 MB and start a thread for
 * each core in every run. */
#pragma once

#include "core/error.h"

typedef struct {
    int32_t rows;
    int32_t cols;
    double *values;
} Dense;

/* {0} is not loaded yet. */
typedef struct {
    void *library;
    void *svd;
    void *multiply;
} Lapack;

/* Does nothing the second time. */
otis_code lapack_load(Lapack *lapack, otis_error *error);

/* a = left diag(values) right, with min(rows, cols) values, largest first. Overwrites a. */
otis_code lapack_svd(const Lapack *lapack, Dense a, Dense left, double *values, Dense right,
                     otis_error *error);

/* out = a b. `turns` has a letter for each of the two: T to transpose it, else N. */
void lapack_multiply(const Lapack *lapack, const char *turns, Dense a, Dense b, Dense out);

void lapack_free(Lapack *lapack);
