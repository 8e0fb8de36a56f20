#include "io/file_print.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "core/hash.h"
#include "io/descriptor.h"
#include "io/tu.h"

enum { BLOCK_BYTES = 1 << 20, ABSENT = 0 };

static uint64_t stamp_of(const struct stat *status) {
    const int64_t fields[] = {(int64_t)status->st_ino, status->st_size,
                              status->st_mtim.tv_sec,  status->st_mtim.tv_nsec,
                              status->st_ctim.tv_sec,  status->st_ctim.tv_nsec};
    return hash_bytes(0, fields, sizeof fields);
}

/* `block` is NULL for a stamp. */
static uint64_t print_of_file(int folder, const char *name, char *block) {
    struct stat status;
    if (fstatat(folder, name, &status, 0) != 0 || !S_ISREG(status.st_mode))
        return ABSENT;
    if (!block)
        return stamp_of(&status);
    SCOPED(descriptor_close) int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC);
    uint64_t print = hash_next(0, status.st_size);
    for (int64_t at = 0; at < status.st_size; at += BLOCK_BYTES) {
        int64_t size = MIN(status.st_size - at, BLOCK_BYTES);
        if (!descriptor_read(descriptor, block, size, at))
            return ABSENT;
        print = hash_bytes(print, block, size);
    }
    return print;
}

/* A sum, as the order of a listing is arbitrary. */
static uint64_t print_of_folder(DIR *listing, char *block) {
    uint64_t sum = 0;
    for (struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const char *name = entry->d_name;
        uint64_t print = tu_reads_name(name) ? print_of_file(dirfd(listing), name, block) : ABSENT;
        if (print != ABSENT)
            sum += hash_bytes(print, name, (int64_t)strlen(name));
    }
    return sum;
}

otis_code file_print(const char *path, PrintKind kind, uint64_t *print, otis_error *error) {
    SCOPED(buffer_free) Buffer block = {0};
    if (kind == PRINT_CONTENT)
        TRY(buffer_resize(&block, BLOCK_BYTES, error));
    DIR *listing = opendir(path);
    *print = hash_next(*print, listing ? print_of_folder(listing, block.data)
                                       : print_of_file(AT_FDCWD, path, block.data));
    if (listing)
        closedir(listing);
    return OTIS_OK;
}
