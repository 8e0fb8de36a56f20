/* Transport between the Gaussians with the weighted means and covariances of two spaces' features:
 *
 *     W = |m0 - m1|^2 + tr(S0 + S1 - 2 (S0^1/2 S1 S0^1/2)^1/2). */
#pragma once

#include "core/memory.h"
#include "core/prepared.h"
#include "solvers/gaussian/lapack.h"

/* A workspace. {0} is empty. */
typedef struct {
    Lapack lapack;
    Buffer reals;
} Gaussian;

/* The map x -> m1 + A (x - m0), with A = S0^-1/2 (S0^1/2 S1 S0^1/2)^1/2 S0^-1/2. Where S0 is
 * singular its inverse is the pseudo-inverse, and the map reaches only the part of the second
 * Gaussian that lies along the first. The arrays are the workspace's, until its next use. */
typedef struct {
    int64_t dim;
    const double *means[2];       /* dim each */
    const double *covariances[2]; /* dim x dim each */
    const double *matrix;         /* A: dim x dim, symmetric */
} GaussianMap;

/* Writes the mean, the deviations along the min(size, dim) principal axes, and those axes. */
otis_code gaussian_prepare(const Prepared *space, double *moments, otis_error *error);

/* For spaces with their moments. `map`, from x to y, may be NULL. The value is never negative. */
otis_code gaussian_solve(Gaussian *work, const Prepared *x, const Prepared *y, double *value,
                         GaussianMap *map, otis_error *error);

void gaussian_free(Gaussian *work);
