/* Wall time. */
#pragma once

#include <time.h>

static inline double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Seconds since some fixed moment. */
static inline double clock_seconds(void) {
    return seconds_on(CLOCK_MONOTONIC);
}

/* Good to some milliseconds, and cheap enough to ask after every pair. */
static inline double clock_coarse_seconds(void) {
    return seconds_on(CLOCK_MONOTONIC_COARSE);
}
