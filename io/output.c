#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/text.h"
#include "io/checkpoint_folder.h"

static otis_code cannot_write(const Output *output, otis_code code, otis_error *error) {
    return ERROR(error, code, "%s: cannot write: %s", output->path, strerror(errno));
}

static otis_code check_target(const Output *output, otis_error *error) {
    struct stat status;
    if (lstat(output->target, &status) != 0)
        return errno == ENOENT ? OTIS_OK : cannot_write(output, OTIS_BAD_INPUT, error);
    REQUIRE(S_ISREG(status.st_mode), error, "%s: cannot write: it is %s", output->path,
            S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
    REQUIRE(output->overwrite, error, "%s: already exists; --overwrite replaces it", output->path);
    if (access(output->target, W_OK) != 0)
        return cannot_write(output, OTIS_BAD_INPUT, error);
    return OTIS_OK;
}

/* Not mkstemp, whose files ignore the umask and so are closed to the user's group. */
static otis_code create_temporary(Output *output, const char *folder, otis_error *error) {
    for (int attempt = 0;; attempt++) {
        char *name;
        TRY(text_format(&output->pool, &name, error, "%s/otis-%d-%d.tmp", folder, (int)getpid(),
                        attempt));
        int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL, 0666);
        if (descriptor >= 0) {
            close(descriptor);
            output->temporary = name;
            return OTIS_OK;
        }
        if (errno != EEXIST)
            return cannot_write(output, OTIS_BAD_INPUT, error);
    }
}

static otis_code begin(const char *path, bool overwrite, bool trial, Output *output,
                       otis_error *error) {
    *output = (Output){.path = path, .overwrite = overwrite};
    REQUIRE(*path, error, "the name of the output is empty");
    char resolved[PATH_MAX];
    const char *target = realpath(path, resolved) ? resolved : path;
    TRY(text_format(&output->pool, &output->target, error, "%s", target));
    TRY(text_format(&output->pool, &output->folder, error, "%s%.*s", *target == '/' ? "" : "./",
                    (int)(basename(target) - target), target));
    TRY(check_target(output, error));
    /* The next run tidies a checkpoint's folder, should this one be killed. */
    FolderPath checkpoint = checkpoint_folder_of(path);
    bool in_checkpoint = !trial && access(checkpoint.text, W_OK) == 0;
    return create_temporary(output, in_checkpoint ? checkpoint.text : output->folder, error);
}

otis_code output_begin(const char *path, bool overwrite, Output *output, otis_error *error) {
    return begin(path, overwrite, false, output, error);
}

otis_code output_check(const char *path, bool overwrite, otis_error *error) {
    SCOPED(output_free) Output output = {0};
    return begin(path, overwrite, true, &output, error);
}

static bool sync_path(const char *path) {
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        return false;
    bool synced = fsync(descriptor) == 0;
    return close(descriptor) == 0 && synced;
}

/* Fails, in the same step, if another process has taken the name meanwhile. */
static bool rename_if_free(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    /* NFS and Lustre lack that flag, but have links. */
    if (errno == EEXIST || link(from, to) != 0)
        return false;
    unlink(from);
    return true;
}

otis_code output_commit(Output *output, otis_error *error) {
    if (!sync_path(output->temporary))
        return cannot_write(output, OTIS_FAILED, error);
    TRY(check_target(output, error));
    bool renamed = output->overwrite ? rename(output->temporary, output->target) == 0
                                     : rename_if_free(output->temporary, output->target);
    if (!renamed)
        return cannot_write(output, OTIS_FAILED, error);
    output->temporary = NULL;
    /* Not every file system syncs a folder, and the file is whole either way. */
    sync_path(output->folder);
    return OTIS_OK;
}

void output_free(Output *output) {
    if (output->temporary)
        unlink(output->temporary);
    pool_free(&output->pool);
    *output = (Output){0};
}
