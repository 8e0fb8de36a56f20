/* What the feature cost compares on the points of a space. */
#pragma once

#include "core/error.h"

/* Columns of the matrix below, or 0 if the space lacks what settings->use names. */
int64_t features_dim(const otis_space *space, const otis_settings *settings);

/* Fills the size x dim `matrix`. Labels and their Weisfeiler-Lehman rounds become 53-bit hashes of
 * their content, so they agree between collections. For the cosine cost, rows get length 1, since
 * then 1 - cos(x, y) = |x - y|^2 / 2, which is never negative and is exactly 0 for equal rows. */
otis_code features_build(const otis_space *space, const otis_settings *settings, double *matrix,
                         otis_error *error);
