/* The row length of matrices that vector code reads. */
#pragma once

#include "core/memory.h"

/* The least number of doubles, from `count` up, that fills whole cache lines. */
static inline int64_t padded(int64_t count) {
    return (count + 7) & ~(int64_t)7;
}

/* Points `reals` at `count` aligned doubles of a buffer, whose content is then undefined. */
static inline otis_code padded_reserve(Buffer *buffer, int64_t count, double **reals,
                                       otis_error *error) {
    TRY(buffer_resize(buffer, size_product(count + padded(1), sizeof(double)), error));
    *reals = (double *)((char *)buffer->data + -(uintptr_t)buffer->data % ALIGNMENT);
    return OTIS_OK;
}
