/* A walk through 0 to count - 1 in long, even strides. It meets each number once in `count` steps,
 * and any part of it is spread over them all. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t count;
    int64_t step;
    int64_t place;
} Stride;

/* The step is near the golden section, and has no factor in common with the count. */
static inline Stride stride_through(int64_t count) {
    for (int64_t step = (int64_t)(0.382 * (double)count) + 1;; step++) {
        int64_t divisor = count;
        for (int64_t rest = step; rest != 0;) {
            int64_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
        if (divisor == 1)
            return (Stride){count, step, 0};
    }
}

static inline int64_t stride_next(Stride *stride) {
    int64_t place = stride->place;
    stride->place += stride->step - (place + stride->step < stride->count ? 0 : stride->count);
    return place;
}
