/* A table as CSV (RFC 4180, UTF-8), in which text stays text when a spreadsheet opens it. */
#pragma once

#include "core/memory.h"

/* Appends a field and a comma. NULL is an empty field. */
otis_code csv_add_field(Buffer *table, const char *text, otis_error *error);

/* Ends a row that has at least one field. */
void csv_end_row(Buffer *table);

/* Replaces the file at `path` in one step. */
otis_code csv_save(const Buffer *table, const char *path, otis_error *error);
