#include "core/hash.h"

#include <xxhash.h>

uint64_t hash_bytes(uint64_t seed, const void *bytes, int64_t size) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}
