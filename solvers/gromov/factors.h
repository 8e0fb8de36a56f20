/* A loss as f(c) + g(d) - 2 c h(d), which makes its gradient a matrix product (Peyre, Cuturi and
 * Solomon, 2016). The square has c^2, d^2 and d; KL has c log c - c, d and log(d) / 2. */
#pragma once

#include "solvers/gromov/loss.h"

/* Padded matrices. */
typedef struct {
    const double *of_rows;    /* f(C) + f(C') */
    const double *of_cols;    /* g(D) + g(D') */
    const double *crossed[2]; /* h(D) and h(D') */
} Factors;

/* For the square or KL. The matrices are the buffer's, or y's. */
otis_code factors_build(Buffer *buffer, const Prepared *x, const Prepared *y, Loss loss,
                        Factors *factors, otis_error *error);
