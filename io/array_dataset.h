/* A bare array in an HDF5 file. */
#pragma once

#include "io/array.h"

/* Reads the dataset that the array's source names, or else the file's only one of numbers. MATLAB
 * stores the axes in reverse, which `from_matlab` undoes. */
otis_code array_dataset_read(bool from_matlab, Pool *pool, Array *array, otis_error *error);
