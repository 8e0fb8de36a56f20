/* Writes the matrices of an all-pairs result from the tiles in a checkpoint. Every thread of every
 * rank builds a few rows at a time and writes them into place, so none holds much of the result. */
#pragma once

#include "framework/driver/checkpoint.h"
#include "framework/pairwise.h"

/* Room for the matrices in a file that every rank can open. It is sent as bytes. */
typedef struct {
    char path[PATH_MAX];
    int64_t values_offset;
    int64_t status_offset;
    bool root; /* write the square roots */
} Destination;

/* Collective, after pairwise_run with `stays`. On rank 0 it sets `checksum`, and the count of
 * unsettled pairs in `result`. */
otis_code assembly_run(const Team *team, Checkpoint *checkpoint, const Comparison *comparisons,
                       int64_t count, const Destination *destination, PairwiseResult *result,
                       uint64_t *checksum, otis_error *error);
