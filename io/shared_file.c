/* Parallel file systems keep the caches of their clients coherent, but NFS does not: a client may
 * write back a whole page, with stale bytes where another has written. So there the cache is
 * emptied before and after, and bypassed in between. NFS asks no alignment of direct writes. */
#include "io/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/memory.h"
#include "io/descriptor.h"

static otis_code cannot_write(const SharedFile *file, otis_error *error) {
    return ERROR(error, OTIS_FAILED, "%s: cannot write: %s", file->path, strerror(errno));
}

static bool is_on_nfs(const char *path) {
    struct statfs status;
    return statfs(path, &status) == 0 && status.f_type == NFS_SUPER_MAGIC;
}

otis_code shared_file_open(SharedFile *file, const char *path, otis_error *error) {
    bool direct = is_on_nfs(path);
    *file = (SharedFile){path, open(path, O_WRONLY | O_CLOEXEC | (direct ? O_DIRECT : 0))};
    if (file->descriptor < 0)
        return cannot_write(file, error);
    return direct ? shared_file_sync(file, error) : OTIS_OK;
}

otis_code shared_file_write(const SharedFile *file, const void *bytes, int64_t size, int64_t offset,
                            otis_error *error) {
    return descriptor_write(file->descriptor, bytes, size, offset) ? OTIS_OK
                                                                   : cannot_write(file, error);
}

otis_code shared_file_sync(const SharedFile *file, otis_error *error) {
    return fdatasync(file->descriptor) == 0 ? OTIS_OK : cannot_write(file, error);
}

void shared_file_close(SharedFile *file) {
    if (!file->path)
        return;
    descriptor_close(&file->descriptor);
    if (is_on_nfs(file->path)) {
        /* Opening it again also brings this node's idea of its size up to date. */
        SCOPED(descriptor_close) int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    }
    *file = (SharedFile){0};
}
