/* What hash_bytes gives, for bytes that come in pieces. */
#pragma once

#include "core/error.h"

/* {0} has not begun. */
typedef struct {
    void *state;
} RunningHash;

otis_code running_hash_begin(RunningHash *hash, uint64_t seed, otis_error *error);
void running_hash_add(RunningHash *hash, const void *bytes, int64_t size);
uint64_t running_hash_value(const RunningHash *hash);
void running_hash_free(RunningHash *hash);
