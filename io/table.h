/* A text file of finite numbers and nothing else, with rows as in io/lines.h. Fields are separated
 * by semicolons, commas or blanks, whichever of these the first row has. */
#pragma once

#include "core/memory.h"

typedef enum { TABLE_REALS, TABLE_INTEGERS, TABLE_ROWS_ONLY } TableKind;

/* {0} is an empty table. */
typedef struct {
    const char *path; /* borrowed */
    int64_t rows;
    int64_t columns;
    Buffer values; /* rows x columns of double or int64_t; none for TABLE_ROWS_ONLY */
    Buffer lines;  /* the int64_t line number of each row */
} Table;

/* Every message names the file and the line. */
otis_code table_read(const char *path, TableKind kind, Table *table, otis_error *error);

/* Puts the file and the line before the message if `code` is an error. Returns `code`. */
otis_code table_within_row(otis_code code, const Table *table, int64_t row, otis_error *error);

void table_free(Table *table);
