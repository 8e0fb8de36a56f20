#include "experiments/classify/sample.h"

#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

/* Counts by the digit at `shift`, among the positive distances whose higher bits are `prefix`.
 * Returns how many those are. */
static int64_t count_digits(const Sample *sample, uint64_t prefix, int shift, int64_t *counts) {
    int64_t total = 0;
    memset(counts, 0, DIGITS * sizeof *counts);
    for (int32_t i = 0; i < sample_size(sample); i++) {
        const double *row = sample_row(sample, i);
        for (int32_t j = 0; j < i; j++) {
            uint64_t bits;
            memcpy(&bits, row + sample->split->training[j], sizeof bits);
            if ((int64_t)bits > 0 && bits >> shift >> DIGIT_BITS == prefix) {
                counts[bits >> shift & (DIGITS - 1)]++;
                total++;
            }
        }
    }
    return total;
}

/* Positive doubles are ordered like their bits, so the answer is found a digit at a time, with no
 * copy of the distances. */
double sample_quantile(const Sample *sample, double share) {
    int64_t counts[DIGITS];
    uint64_t bits = 0;
    int64_t place = -1;
    for (int shift = 5 * DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        int64_t total = count_digits(sample, bits, shift, counts);
        if (total == 0)
            return 1;
        if (place < 0)
            place = (int64_t)(share * (double)(total - 1));
        int digit = 0;
        for (; place >= counts[digit]; digit++)
            place -= counts[digit];
        bits = bits << DIGIT_BITS | (uint64_t)digit;
    }
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
