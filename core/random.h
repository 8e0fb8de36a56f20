/* Counter-based random numbers: draw k of a stream depends on its key and on k alone. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t key;
    uint64_t counter;
} Random;

/* The stream that `seed` gives to one piece of work, named by `subject`. */
Random random_stream(uint64_t seed, uint64_t subject);

int64_t random_below(Random *random, int64_t limit); /* in [0, limit) */
double random_uniform(Random *random);               /* in (0, 1) */
double random_normal(Random *random);

/* Fills `order` with a permutation of 0 to count - 1. */
void random_permutation(Random *random, int32_t *order, int32_t count);
