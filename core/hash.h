/* Hashes of words, and checksums of arrays. */
#pragma once

#include <stdint.h>

#include "core/error.h"

/* A bijection that spreads every input bit over the output: the SplitMix64 finaliser. */
static inline uint64_t hash_mix(uint64_t word) {
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9U;
    word = (word ^ (word >> 27)) * 0x94d049bb133111ebU;
    return word ^ (word >> 31);
}

/* The hash of a sequence, extended by one word. */
static inline uint64_t hash_next(uint64_t hash, uint64_t word) {
    return hash_mix(hash + 0x9e3779b97f4a7c15U * (word + 1));
}

/* XXH3 (64 bits) of the bytes. To cover several arrays, seed each with the checksum so far. */
uint64_t hash_bytes(uint64_t seed, const void *bytes, int64_t size);

/* What hash_bytes gives, for bytes that come in pieces. {0} has not begun. */
typedef struct {
    void *state;
} RunningHash;

otis_code running_hash_begin(RunningHash *hash, uint64_t seed, otis_error *error);
void running_hash_add(RunningHash *hash, const void *bytes, int64_t size);
uint64_t running_hash_value(const RunningHash *hash);
void running_hash_free(RunningHash *hash);

/* Sixteen hexadecimal digits, as files record it. */
typedef struct {
    char text[17];
} ChecksumText;

ChecksumText checksum_text(uint64_t checksum);
