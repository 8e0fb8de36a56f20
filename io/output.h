/* An output that is complete or absent: it is written under a temporary name, then renamed. */
#pragma once

#include "core/memory.h"

/* {0} is an output that has not begun. */
typedef struct {
    const char *path; /* as the user wrote it */
    char *target;     /* with a symbolic link followed */
    char *folder;     /* of the target */
    char *temporary;  /* the file to write; NULL once it is renamed */
    bool overwrite;
    Pool pool;
} Output;

/* Creates an empty temporary file beside `path`, which is borrowed, or in its checkpoint. Refuses,
 * as bad input, a path that cannot be written, is no regular file, or exists without `overwrite`.
 */
otis_code output_begin(const char *path, bool overwrite, Output *output, otis_error *error);

/* Refuses what output_begin would, and leaves nothing behind. */
otis_code output_check(const char *path, bool overwrite, otis_error *error);

/* Syncs the temporary file and gives it the output's name. */
otis_code output_commit(Output *output, otis_error *error);

/* Removes the temporary file, if it is still there. */
void output_free(Output *output);
