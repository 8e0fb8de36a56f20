/* Memory that the processes of one node share. It has no name, so nothing outlives them. */
#pragma once

#include <stdint.h>

/* What another process needs to map it. It is sent as bytes. */
typedef struct {
    int process;
    int descriptor; /* the owner closes it once the others have mapped it */
    uint64_t inode;
} NodeMemoryKey;

/* These two return zeroed pages, to be released with munmap, or NULL. */
void *node_memory_create(int64_t size, NodeMemoryKey *key);
void *node_memory_join(int64_t size, NodeMemoryKey key);
