/* First costs from the leading eigenvectors of the two structures, as in gromov/alignment.h. They
 * are the gradient at the product plan plus U Z V', and a little noise in Z keeps them off the
 * stationary points that symmetries make. */
#pragma once

#include "solvers/entropic_gromov/sketch.h"

/* Collective. Writes Z as the cost of `sketched`, a descent on the sketch, whose base is the
 * gradient at the product plan. Start 0 is the likeliest alignment or, in a balanced problem, the
 * mirror image whose plan is best. The next are the mirror images in turn, and the rest
 * mix the axes at random. */
otis_code spectral_start(const Sketch *sketch, Descent *sketched, uint64_t seed, int64_t start,
                         otis_error *error);

/* Where both spectra have a long run of equal eigenvalues, as for complete graphs, the product plan
 * may be a local minimum that no few axes lead out of. Then this turns the Z of a start into one
 * whose plan matches along all the vectors and is nearly a vertex, and returns true. */
bool spectral_sharpen(const Sketch *sketch, Square *cost);
