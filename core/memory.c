#include "core/memory.h"

#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct PoolBlock {
    struct PoolBlock *older;
};

/* Smaller needs are not worth the system calls that find the limit. */
static const double ALWAYS_FITS = 64e6;

static bool read_line(const char *path, const char *prefix, char *line, int capacity) {
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    bool found = false;
    while (!found && fgets(line, capacity, file))
        found = strncmp(line, prefix, strlen(prefix)) == 0;
    fclose(file);
    return found;
}

/* Batch systems cap a job through memory.max of its cgroup (v2) or of one above it. */
static double lower_to_cgroup_limit(double limit) {
    char group[PATH_MAX];
    if (!read_line("/proc/self/cgroup", "0::", group, sizeof group))
        return limit;
    for (char *end = strchr(group, '\n'); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[PATH_MAX + 32];
        char text[32];
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group + strlen("0::"));
        double bytes = read_line(path, "", text, sizeof text) ? strtod(text, NULL) : 0;
        if (bytes > 0)
            limit = MIN(limit, bytes);
    }
    return limit;
}

otis_code memory_require(double bytes, otis_error *error) {
    if (bytes < ALWAYS_FITS)
        return OTIS_OK;
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double limit = lower_to_cgroup_limit(physical);
    REQUIRE(bytes <= limit, error, "this needs %.1f GB of memory, and there are %.1f GB",
            bytes / 1e9, limit / 1e9);
    return OTIS_OK;
}

static otis_code out_of_memory(double bytes, otis_error *error) {
    return ERROR(error, OTIS_FAILED, "out of memory: could not get %.1f MB", bytes / 1e6);
}

/* Large pages spare a matrix most of its page faults and misses of the TLB. It is only advice. */
static void prefer_large_pages(char *array, size_t bytes) {
    const size_t page = 2 << 20;
    size_t skipped = -(uintptr_t)array % page;
    if (bytes >= skipped + page)
        madvise(array + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
}

/* Fresh pages would take a fifth of the time of a mid-sized problem. So freed arrays are kept for
 * the next ones, and the first stretch of the heap asks for large pages. */
void memory_prepare_heap(void) {
#ifdef M_TRIM_THRESHOLD
    const int stretch = 16 << 20;
    mallopt(M_MMAP_THRESHOLD, stretch + 4096);
    mallopt(M_TRIM_THRESHOLD, 2 * stretch);
    char *heap = malloc(stretch);
    if (heap)
        prefer_large_pages(heap, stretch);
    free(heap);
#endif
}

otis_code pool_allocate(Pool *pool, void *pointer, int64_t count, size_t item_size,
                        otis_error *error) {
    double bytes = (double)(size_t)count * (double)item_size;
    TRY(memory_require(bytes, error));
    /* calloc, unlike aligned_alloc and memset, leaves the pages of a large array untouched. */
    struct PoolBlock *block = calloc(1, sizeof *block + ALIGNMENT + (size_t)count * item_size);
    if (!block)
        return out_of_memory(bytes, error);
    block->older = pool->newest;
    pool->newest = block;
    char *array = (char *)(block + 1);
    array += -(uintptr_t)array % ALIGNMENT;
    prefer_large_pages(array, (size_t)count * item_size);
    memcpy(pointer, &array, sizeof array);
    return OTIS_OK;
}

void pool_free(Pool *pool) {
    while (pool->newest) {
        struct PoolBlock *block = pool->newest;
        pool->newest = block->older;
        free(block);
    }
}

otis_code scratch_reserve(Scratch *scratch, void *pointer, int64_t count, size_t item_size,
                          otis_error *error) {
    int64_t bytes = size_product(count, (int64_t)item_size);
    if (bytes > scratch->capacity || !scratch->data) {
        scratch_free(scratch);
        TRY(pool_allocate(&scratch->pool, (void *)&scratch->data, bytes, 1, error));
        scratch->capacity = bytes;
    }
    memcpy(pointer, (void *)&scratch->data, sizeof scratch->data);
    return OTIS_OK;
}

void scratch_free(Scratch *scratch) {
    pool_free(&scratch->pool);
    *scratch = (Scratch){0};
}

otis_code buffer_resize(Buffer *buffer, int64_t size, otis_error *error) {
    if (size > buffer->capacity || !buffer->data) {
        TRY(memory_require((double)size, error));
        int64_t capacity = MAX(size, 2 * buffer->capacity + 256);
        void *data = realloc(buffer->data, capacity);
        if (!data)
            return out_of_memory((double)capacity, error);
        buffer->data = data;
        buffer->capacity = capacity;
    }
    buffer->size = size;
    return OTIS_OK;
}

otis_code buffer_append(Buffer *buffer, const void *bytes, int64_t size, otis_error *error) {
    TRY(buffer_resize(buffer, buffer->size + size, error));
    if (size > 0)
        memcpy((char *)buffer->data + buffer->size - size, bytes, size);
    return OTIS_OK;
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}
