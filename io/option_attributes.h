/* Options as root attributes of a file: "max-iter" is max_iter, and a choice is its name. */
#pragma once

#include "core/option.h"
#include "io/hdf5.h"

otis_code option_attributes_write(Hdf5File *file, const Option *options, const void *target,
                                  otis_error *error);

/* A field keeps its value where the file lacks the attribute. `pool` owns any list or text. */
otis_code option_attributes_read(Hdf5File *file, const Option *options, void *target, Pool *pool,
                                 otis_error *error);
