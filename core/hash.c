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
