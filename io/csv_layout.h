/* Telling the numbers of a text matrix from a header row and an index column. */
#pragma once

#include "io/lines.h"

typedef struct {
    char separator;
    bool has_header;
    bool has_index;
    int64_t rows; /* of numbers */
    int64_t cols;

    /* What was taken for numbers, but is also how pandas numbers columns and rows. */
    bool first_row_counts;    /* 0, 1, 2 */
    bool first_column_counts; /* likewise, or from 1 */
    int64_t first_line;       /* the first that holds numbers */
} CsvLayout;

/* Reads the file to its end. */
otis_code csv_layout_find(Lines *lines, CsvLayout *layout, otis_error *error);

/* Whether the field is text that cannot be meant as a value, not even a missing one. */
bool csv_is_name(const char *field);

/* Whether it is inf or infinity, in any case and with any sign. */
bool csv_is_infinity(const char *field);
