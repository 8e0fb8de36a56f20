/* Not an MPI window: that is limited by the size of /dev/shm, aborts where it does not fit, and
 * must be released by all ranks together. */
#include "framework/driver/node_memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/memory.h"
#include "io/descriptor.h"

static void *map_shared(int descriptor, int64_t size) {
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

void *node_memory_create(int64_t size, NodeMemoryKey *key) {
    struct stat status;
    *key = (NodeMemoryKey){getpid(), memfd_create("otis", MFD_CLOEXEC), 0};
    if (key->descriptor < 0 || ftruncate(key->descriptor, size) != 0 ||
        fstat(key->descriptor, &status) != 0)
        return NULL;
    key->inode = status.st_ino;
    return map_shared(key->descriptor, size);
}

/* Ranks in separate containers may number their processes alike, so the file is identified first.
 */
void *node_memory_join(int64_t size, NodeMemoryKey key) {
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", key.process, key.descriptor);
    if (stat(path, &status) != 0 || status.st_ino != key.inode || status.st_size != size)
        return NULL;
    SCOPED(descriptor_close) int descriptor = open(path, O_RDWR | O_CLOEXEC);
    return descriptor < 0 ? NULL : map_shared(descriptor, size);
}
