/* The folder OUT.h5.ckpt: a lock, marks named FINGERPRINT.begun and journals named
 * FINGERPRINT-RUN-RANK.journal. Those of different fingerprints lie side by side and never meet. */
#pragma once

#include <limits.h>

#include "core/memory.h"

typedef struct {
    uint64_t fingerprint;
    int32_t run;
    int32_t rank;
} JournalName;

typedef struct {
    char text[PATH_MAX + 64];
} FolderPath;

/* Of the output at `path`, with a symbolic link followed. */
FolderPath checkpoint_folder_of(const char *path);

FolderPath checkpoint_journal_path(const char *folder, JournalName name);

/* Makes the folder if need be, and locks it until `lock` is closed or the process ends. Refuses one
 * that another job has locked. */
otis_code checkpoint_folder_lock(const char *folder, int *lock, otis_error *error);

/* Appends the JournalName of each journal. */
otis_code checkpoint_folder_list(const char *folder, Buffer *names, otis_error *error);

/* Under the lock: removes the journals of this fingerprint. */
void checkpoint_folder_clear(const char *folder, uint64_t fingerprint);

/* Under the lock: removes what a killed run left of its output. */
void checkpoint_folder_tidy(const char *folder);

/* Closes the lock, and removes the folder if nothing else is in it. */
void checkpoint_folder_unlock(const char *folder, int lock);

/* A mark says that the run with this fingerprint has begun and not ended. */
otis_code checkpoint_folder_mark(const char *folder, uint64_t fingerprint, otis_error *error);
bool checkpoint_folder_is_marked(const char *folder, uint64_t fingerprint);

/* Also removes the folder if nothing else is in it. */
void checkpoint_folder_unmark(const char *folder, uint64_t fingerprint);
