#include "io/checkpoint_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/text.h"

FolderPath checkpoint_folder_of(const char *path) {
    struct stat status;
    char resolved[PATH_MAX];
    bool is_link = lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && realpath(path, resolved);
    FolderPath folder = {""};
    text_append(folder.text, sizeof folder.text, "%s.ckpt", is_link ? resolved : path);
    return folder;
}

static FolderPath path_in(const char *folder, const char *name) {
    FolderPath path = {""};
    text_append(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

FolderPath checkpoint_journal_path(const char *folder, JournalName name) {
    char file[64];
    snprintf(file, sizeof file, "%016" PRIx64 "-%d-%d.journal", name.fingerprint, name.run,
             name.rank);
    return path_in(folder, file);
}

static bool still_has_name(int descriptor, const char *path) {
    struct stat held;
    struct stat named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

/* A job that ends removes the lock and the folder, perhaps between any two of these steps. On a
 * file system with no locks, jobs still cannot harm each other: each writes only files that it
 * created. */
otis_code checkpoint_folder_lock(const char *folder, int *lock, otis_error *error) {
    FolderPath path = path_in(folder, "lock");
    for (int attempt = 0;; attempt++) {
        REQUIRE(mkdir(folder, 0777) == 0 || errno == EEXIST, error, "%s: cannot write: %s", folder,
                strerror(errno));
        int descriptor = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (descriptor < 0 && errno == ENOENT && attempt < 10)
            continue;
        REQUIRE(descriptor >= 0, error, "%s: cannot write: %s", folder, strerror(errno));
        bool taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        if (!taken && still_has_name(descriptor, path.text)) {
            *lock = descriptor;
            return OTIS_OK;
        }
        close(descriptor);
        REQUIRE(!taken, error, "%s: another job is at work on this output", folder);
    }
}

static bool parse_name(const char *file, JournalName *name) {
    char *end;
    name->fingerprint = strtoull(file, &end, 16);
    name->run = *end ? (int32_t)strtol(end + 1, &end, 10) : 0;
    name->rank = *end ? (int32_t)strtol(end + 1, &end, 10) : 0;
    return strcmp(checkpoint_journal_path("", *name).text + 1, file) == 0;
}

static void close_listing(DIR **listing) {
    if (*listing)
        closedir(*listing);
}

otis_code checkpoint_folder_list(const char *folder, Buffer *names, otis_error *error) {
    SCOPED(close_listing) DIR *listing = opendir(folder);
    REQUIRE(listing, error, "%s: cannot read: %s", folder, strerror(errno));
    for (struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        JournalName name;
        if (parse_name(entry->d_name, &name))
            TRY(buffer_append(names, &name, sizeof name, error));
    }
    return OTIS_OK;
}

static void remove_matches(const char *folder, const char *pattern) {
    SCOPED(close_listing) DIR *listing = opendir(folder);
    for (struct dirent *entry = listing ? readdir(listing) : NULL; entry; entry = readdir(listing))
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            unlink(path_in(folder, entry->d_name).text);
}

void checkpoint_folder_clear(const char *folder, uint64_t fingerprint) {
    char pattern[64];
    snprintf(pattern, sizeof pattern, "%016" PRIx64 "-*.journal", fingerprint);
    remove_matches(folder, pattern);
}

void checkpoint_folder_tidy(const char *folder) {
    remove_matches(folder, "otis-*.tmp");
}

void checkpoint_folder_unlock(const char *folder, int lock) {
    unlink(path_in(folder, "lock").text);
    close(lock);
    rmdir(folder);
}

static FolderPath mark_path(const char *folder, uint64_t fingerprint) {
    char file[64];
    snprintf(file, sizeof file, "%016" PRIx64 ".begun", fingerprint);
    return path_in(folder, file);
}

otis_code checkpoint_folder_mark(const char *folder, uint64_t fingerprint, otis_error *error) {
    int descriptor =
        open(mark_path(folder, fingerprint).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    REQUIRE(descriptor >= 0, error, "%s: cannot write: %s", folder, strerror(errno));
    close(descriptor);
    return OTIS_OK;
}

bool checkpoint_folder_is_marked(const char *folder, uint64_t fingerprint) {
    return access(mark_path(folder, fingerprint).text, F_OK) == 0;
}

void checkpoint_folder_unmark(const char *folder, uint64_t fingerprint) {
    unlink(mark_path(folder, fingerprint).text);
    rmdir(folder);
}
