/* NumPy's NPY format, versions 1 to 3. */
#pragma once

#include "io/array.h"

#define NPY_MAGIC "\x93NUMPY"

/* Reads booleans, integers or floats of up to three dimensions. Messages do not name the file. */
otis_code npy_read(const char *path, Pool *pool, Array *array, otis_error *error);
