/* The row length of matrices that vector code reads. */
#pragma once

#include "core/memory.h"

/* The least number of doubles, from `count` up, that fills whole cache lines. */
static inline int64_t padded(int64_t count) {
    return (count + 7) & ~(int64_t)7;
}
