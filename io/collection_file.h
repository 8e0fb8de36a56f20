/* A collection in an HDF5 file: one dataset for each of its arrays. docs/files.md has the layout.
 */
#pragma once

#include "core/collection.h"
#include "io/hdf5.h"

/* The `format` attribute. */
#define COLLECTION_FORMAT "otis-spaces"

/* The result is finished, and has names only if the file does. */
otis_code collection_file_read(Hdf5File *file, Collection *collection, otis_error *error);

/* Writes the datasets. The root attributes are the caller's. */
otis_code collection_file_write(Hdf5File *file, const Collection *collection, otis_error *error);
