/* Writes an all-pairs result from the tiles in a checkpoint. Every thread of every rank builds a
 * small part at a time and writes it into place, so none holds much of the result. */
#pragma once

#include "framework/driver/checkpoint.h"
#include "framework/pairwise.h"
#include "io/pairwise_file.h"

/* Collective, after pairwise_run with `stays`. `file` is rank 0's, and gets the arrays of
 * `description`. On rank 0 this sets its `checksum`, and the count of unsettled pairs in `result`.
 */
otis_code assembly_run(const Team *team, Checkpoint *checkpoint, const Comparison *comparisons,
                       PairwiseResult *result, PairwiseFile *description, Hdf5File *file,
                       otis_error *error);
