/* The structure matrix of a space. */
#pragma once

#include "core/error.h"

/* How this space gets its structure: as `wanted` if it has what that is built from, else by the
 * default rule. OTIS_STRUCTURE_DEFAULT stands for its own matrix. False if it has no source. */
bool structure_resolve(const otis_space *space, otis_structure wanted, otis_structure *used);

/* Fills the size x size `matrix`. The space has a source. */
otis_code structure_build(const otis_space *space, const otis_settings *settings, double *matrix,
                          otis_error *error);

/* Whether structure_build will give a symmetric matrix. */
bool structure_is_symmetric(const otis_space *space, const otis_settings *settings);
