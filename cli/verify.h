/* otis verify, for each kind of result. */
#pragma once

#include "cli/command.h"
#include "io/solve_file.h"

typedef struct {
    int64_t sample_size;
    bool all;
    int64_t seed;
    const char *moved[ROLES]; /* where inputs are now, or NULL */
} VerifyOptions;

/* Both are collective. Only rank 0 has the file. */
otis_code verify_pairwise(Invocation *invocation, Hdf5File *file, const VerifyOptions *options,
                          otis_error *error);
otis_code verify_solve(Invocation *invocation, Hdf5File *file, const VerifyOptions *options,
                       otis_error *error);

/* Refuses an input whose checksum is not the recorded one. */
otis_code verify_checksum(const Invocation *invocation, const char *operand, ChecksumText found,
                          ChecksumText recorded, otis_error *error);
