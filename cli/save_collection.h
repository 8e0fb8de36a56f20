/* The last step of each command that writes a collection. */
#pragma once

#include "cli/command.h"
#include "core/collection.h"

/* Adds the collection, its checksum and the common attributes to the command's output, commits the
 * file and prints the summary. */
otis_code save_collection(const Invocation *invocation, Hdf5File *file,
                          const Collection *collection, double seconds, otis_error *error);
