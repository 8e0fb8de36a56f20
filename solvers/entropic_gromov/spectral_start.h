/* First costs from the leading eigenvectors of the two structures, as in gromov/alignment.h. They
 * are the gradient at the product plan plus U Z V', and a little noise in Z keeps them off the
 * stationary points that symmetries make. */
#pragma once

#include "solvers/entropic_gromov/sketch.h"

/* The product plan, with only the noise. */
enum { PRODUCT_START = -1 };

/* Collective. Writes Z for the sketch's base, which is the gradient at the product plan. Start 0 is
 * the likeliest alignment, the next are its mirror images, and the rest turn the axes at random. */
void spectral_start(const Sketch *sketch, uint64_t seed, int64_t start, double *coordinates);
