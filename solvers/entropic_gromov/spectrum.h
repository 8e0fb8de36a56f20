/* The leading eigenvectors of a structure, by subspace iteration. With the symmetric part of C
 * centred on both sides, they solve C diag(a) u = lambda u. Only products with a few vectors are
 * needed, so the rows of C may be spread over processes. The functions are collective. */
#pragma once

#include "solvers/entropic_gromov/eigen.h"
#include "solvers/entropic_gromov/problem.h"

/* A workspace. {0} is empty. */
typedef struct {
    Square reduced; /* C is about U reduced U', but for terms in i or k alone */

    /* U, whose columns have a mean of 0 and a variance of 1 and no covariance, or else are 0. */
    double *by_vector; /* padded, MOST_RANK x size */
    double *by_point;  /* size x MOST_RANK */
    double values[MOST_RANK];
    Scratch arrays;
} Spectrum;

/* `weights` are of all points, and sum to 1. */
otis_code spectrum_find(Spectrum *spectrum, const Kernels *kernels, const Structure *structure,
                        const double *weights, const RowShare *share, const Poll *poll,
                        otis_error *error);

/* out_lk = matrix_kl, for a matrix of MOST_RANK padded rows. */
void turn_to_points(const double *matrix, int32_t size, double *out);

void spectrum_free(Spectrum *spectrum);
