#include "core/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

uint64_t hash_bytes(uint64_t seed, const void *bytes, int64_t size) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

ChecksumText checksum_text(uint64_t checksum) {
    ChecksumText digits;
    snprintf(digits.text, sizeof digits.text, "%016" PRIx64, checksum);
    return digits;
}

otis_code running_hash_begin(RunningHash *hash, uint64_t seed, otis_error *error) {
    hash->state = XXH3_createState();
    if (!hash->state)
        return ERROR(error, OTIS_FAILED, "out of memory");
    XXH3_64bits_reset_withSeed(hash->state, seed);
    return OTIS_OK;
}

void running_hash_add(RunningHash *hash, const void *bytes, int64_t size) {
    XXH3_64bits_update(hash->state, bytes, size);
}

uint64_t running_hash_value(const RunningHash *hash) {
    return XXH3_64bits_digest(hash->state);
}

void running_hash_free(RunningHash *hash) {
    XXH3_freeState(hash->state);
    hash->state = NULL;
}
