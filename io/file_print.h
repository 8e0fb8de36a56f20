/* Fingerprints of files, to tell whether they have changed. */
#pragma once

#include "core/memory.h"

/* A stamp covers the inode, size and times, and so is quick, but a copy has another. */
typedef enum { PRINT_STAMP, PRINT_CONTENT } PrintKind;

/* Extends `*print` by a regular file, or by the files of a TU data set in a folder;
 * so notes and results may lie beside them. Anything else, or what cannot be read, counts as
 * absent: whoever needs it will report that. */
otis_code file_print(const char *path, PrintKind kind, uint64_t *print, otis_error *error);
