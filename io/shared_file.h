/* A file that processes on several nodes write at once, each to bytes of its own. */
#pragma once

#include "core/error.h"

/* {0} is closed. */
typedef struct {
    const char *path; /* borrowed */
    int descriptor;
} SharedFile;

/* All writers must have opened the file before any writes. */
otis_code shared_file_open(SharedFile *file, const char *path, otis_error *error);

otis_code shared_file_write(const SharedFile *file, const void *bytes, int64_t size, int64_t offset,
                            otis_error *error);

/* Waits until what this node wrote is on the disk. */
otis_code shared_file_sync(const SharedFile *file, otis_error *error);

/* Once all writers have synced, this node sees what they wrote and may write the file as usual. */
void shared_file_close(SharedFile *file);
