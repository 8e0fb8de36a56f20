#include "core/random.h"

#include <math.h>

#include "core/hash.h"

Random random_stream(uint64_t seed, uint64_t subject) {
    return (Random){.key = hash_next(hash_next(0, seed), subject)};
}

static uint64_t random_word(Random *random) {
    return hash_next(random->key, random->counter++);
}

int64_t random_below(Random *random, int64_t limit) {
    return (int64_t)(((__uint128_t)random_word(random) * (uint64_t)limit) >> 64);
}

double random_uniform(Random *random) {
    return ((double)(random_word(random) >> 12) + 0.5) * 0x1p-52;
}

/* Box and Muller's transform. */
double random_normal(Random *random) {
    double radius = sqrt(-2 * log(random_uniform(random)));
    return radius * cos(2 * M_PI * random_uniform(random));
}

void random_permutation(Random *random, int32_t *order, int32_t count) {
    for (int32_t k = 0; k < count; k++) {
        int64_t place = random_below(random, k + 1);
        order[k] = order[place];
        order[place] = k;
    }
}
