#include "cli/placed.h"

#include <unistd.h>

static bool open_placed(const char *path, Hdf5File **file, uint64_t *fingerprint) {
    FolderPath folder = checkpoint_folder_of(path);
    return access(folder.text, F_OK) == 0 && hdf5_open(path, file, NULL) == OTIS_OK &&
           hdf5_read_integer(*file, "fingerprint", (int64_t *)fingerprint, NULL) == OTIS_OK &&
           checkpoint_folder_is_marked(folder.text, *fingerprint);
}

bool placed_exists(const char *path) {
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    uint64_t fingerprint;
    return open_placed(path, &file, &fingerprint);
}

otis_code placed_adopt(Invocation *invocation, otis_error *error) {
    const char *path = invocation->output;
    if (invocation->overwrite || access(path, F_OK) != 0)
        return OTIS_OK;
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    uint64_t fingerprint;
    if (!open_placed(path, &file, &fingerprint) || fingerprint != invocation->fingerprint)
        return invocation->make_way ? invocation->make_way(invocation->attempt, error)
                                    : hdf5_check_output(path, false, error);
    /* A result of one problem has its status, and any other counts those that did not converge. */
    int64_t unsettled;
    TRY(hdf5_read_integer(file, hdf5_has(file, "unsettled") ? "unsettled" : "/status", &unsettled,
                          error));
    invocation->not_converged = unsettled != 0;
    invocation->adopted = true;
    return OTIS_OK;
}

void placed_end(const char *path) {
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    uint64_t fingerprint;
    if (open_placed(path, &file, &fingerprint))
        checkpoint_folder_unmark(checkpoint_folder_of(path).text, fingerprint);
}
