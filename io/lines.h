/* The rows of a text file, one at a time, and their fields.
 *
 * Lines end in LF, CRLF or CR. A byte-order mark, empty rows, separators at the end of a line and
 * lines that start with "# " are skipped.
 */
#pragma once

#include <stdio.h>

#include "core/memory.h"

/* {0} is closed. */
typedef struct {
    const char *path; /* borrowed */
    int64_t number;   /* of the last line returned, from 1 */
    FILE *file;
    char *buffer;
    size_t capacity;
    char *rest; /* of the buffer */
} Lines;

/* Every message names the file. */
otis_code lines_open(const char *path, Lines *lines, otis_error *error);

/* `*line` may be changed, and lasts until the next call. It is NULL at the end of the file. */
otis_code lines_next(Lines *lines, char **line, otis_error *error);

void lines_rewind(Lines *lines);
void lines_close(Lines *lines);

/* Puts the file and the last line before the message if `code` is an error. Returns `code`. */
otis_code lines_within(otis_code code, const Lines *lines, otis_error *error);

/* ';', '\t', ',' or ' ', which stands for any run of blanks. */
char line_separator(const char *line);

/* Cuts the next field off `*rest`, which becomes NULL after the last. It may be quoted. */
char *line_next_field(char **rest, char separator);
