/* One plan in a file: a group of row, col and mass with the attribute `shape`, or a dense matrix.
 */
#pragma once

#include "io/hdf5.h"

/* Reads a sparse plan from `group`, such as "/plan", or "" for the root. Its `rows` and `cols` stay
 * as they are where the group has no shape. `pool` owns the arrays, which are not checked. */
otis_code plan_file_read(Hdf5File *file, const char *group, Pool *pool, otis_plan *plan,
                         otis_error *error);

/* Likewise from an operand: an HDF5 file with a sparse or dense /plan, FILE:GROUP, or a matrix as
 * in io/matrix.h. */
otis_code plan_operand_read(const char *operand, Pool *pool, otis_plan *plan, otis_error *error);
