/* Eigenvectors of a small symmetric matrix, by Jacobi's rotations. */
#pragma once

enum { MOST_RANK = 32 };

typedef struct {
    _Alignas(64) double at[MOST_RANK][MOST_RANK];
} Square;

/* Of the symmetric part of the first `size` rows and columns. Row k of `vectors` goes with
 * values[k], and the largest in size comes first. */
void eigen_decompose(int size, const Square *matrix, double *values, Square *vectors);
