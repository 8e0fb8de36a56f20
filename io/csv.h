/* A matrix in a text file, as programs and spreadsheets save it. docs/files.md has the rules. */
#pragma once

#include "io/array.h"

/* `is_vector` is as for array_read. Every message names the file, and the line if there is one. */
otis_code csv_read(const char *path, bool is_vector, Pool *pool, Array *array, otis_error *error);
