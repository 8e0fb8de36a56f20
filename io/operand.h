/* Operands: what a user writes on the command line to name spaces. */
#pragma once

#include "core/collection_stack.h"
#include "core/option.h"

/* --as, whose target is a MatrixRole. option_attributes_write records it in a result. */
extern const Option AS_OPTIONS[];

/* Reads PATH, PATH@7 (space 7) or PATH@0:100 (the first hundred). PATH is a TU folder, an HDF5
 * collection, or an array as in io/matrix.h; `as` applies only to an array. The result is finished
 * and has names. Every message names the file. */
otis_code operand_read(const char *operand, MatrixRole as, Collection *collection,
                       otis_error *error);

/* The same operand with an absolute path, so that a result can be verified from any folder. */
otis_code operand_absolute(const char *operand, Pool *pool, char **absolute, otis_error *error);

/* Whether the operand, or a part of it, is read from the existing file at `path`. */
bool operand_reads_file(const char *operand, const char *path);

/* Whether it is an HDF5 collection, with no selection of spaces. */
bool operand_is_whole(const char *operand);

/* Whether it names an array, and not a collection. */
bool operand_is_bare(const char *operand);
