/* Memory: pools that free their arrays together, and buffers that grow. */
#pragma once

#include <stddef.h>

#include "core/error.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COUNT_OF(array) ((int64_t)(sizeof(array) / sizeof(array)[0]))

/* Runs release(&variable) when the variable leaves its scope, so that TRY leaks nothing. */
#define SCOPED(release) __attribute__((cleanup(release)))

enum { ALIGNMENT = 64 }; /* a cache line, and the widest vector */

static inline int64_t round_up(int64_t value, int64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* a * b for sizes. Saturates, so that an overflow is refused by the allocator. */
static inline int64_t size_product(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

/* Refuses, as bad input, a need of more bytes than the machine or the job's cgroup has. */
otis_code memory_require(double bytes, otis_error *error);

/* Tunes the heap of the whole process, so it is for a program to call, and never the library. */
void memory_prepare_heap(void);

/* Owns arrays. {0} is an empty pool. */
typedef struct {
    struct PoolBlock *newest;
} Pool;

/* Stores in *(void **)pointer a zeroed, aligned array, not NULL even for a count of 0. */
otis_code pool_allocate(Pool *pool, void *pointer, int64_t count, size_t item_size,
                        otis_error *error);
void pool_free(Pool *pool);

/* Points `array` at `count` zeroed items of the pool, or returns the error. */
#define ALLOCATE(pool, array, count, error)                                                        \
    TRY(pool_allocate(pool, (void *)&(array), count, sizeof *(array), error))

/* One aligned array, for a workspace that only grows. {0} is empty. */
typedef struct {
    void *data;
    int64_t capacity;
    Pool pool;
} Scratch;

/* Stores in *(void **)pointer room for `count` items, of any content. */
otis_code scratch_reserve(Scratch *scratch, void *pointer, int64_t count, size_t item_size,
                          otis_error *error);
void scratch_free(Scratch *scratch);

/* Bytes that grow at the end. {0} is an empty buffer. */
typedef struct {
    void *data;
    int64_t size;
    int64_t capacity;
} Buffer;

/* Keeps the content; new bytes are undefined. The capacity never shrinks. */
otis_code buffer_resize(Buffer *buffer, int64_t size, otis_error *error);
otis_code buffer_append(Buffer *buffer, const void *bytes, int64_t size, otis_error *error);
void buffer_free(Buffer *buffer);
