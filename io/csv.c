#include "io/csv.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/text.h"
#include "io/csv_layout.h"

/* In fewer rows than these, a column that counts up beside decimals, or beside whole numbers, may
 * well be chance. */
enum { MIN_INDEX_BY_DECIMALS = 3, MIN_INDEX_BY_INTEGERS = 8 };

typedef struct {
    CsvLayout layout;
    double *values;
    /* Whether a value is written without point or exponent, as pandas never writes a float. */
    bool integer_below;  /* the first row */
    bool integer_beside; /* the first column */
} Reader;

static const char *advice(const CsvLayout *layout, const char *field, int64_t row, int64_t col) {
    bool in_first_line = row == 0 && !layout->has_header;
    bool in_first_column = col == 0 && !layout->has_index && layout->cols > 1;
    if (*field == '\0' && in_first_line && in_first_column)
        return "; if this is a header, call its first column 'index'";
    if (!csv_is_name(field))
        return strchr(field, ',') ? "; write decimals with a point, and no thousands separators"
                                  : "";
    if (in_first_column)
        return "; an index column holds names only, or is headed 'index'";
    return "; text belongs in the first row, if that has no numbers, or in the first column";
}

static otis_code read_value(Reader *reader, const char *field, int64_t row, int64_t col,
                            otis_error *error) {
    const CsvLayout *layout = &reader->layout;
    double *value = reader->values + row * layout->cols + col;
    if (text_to_real(field, value))
        return OTIS_OK;
    int64_t column = col + 1 + layout->has_index;
    REQUIRE(*field, error, "column %" PRId64 ": a value is missing%s", column,
            advice(layout, field, row, col));
    REQUIRE(csv_is_infinity(field), error, "column %" PRId64 ": '%.40s' is not a number%s", column,
            field, advice(layout, field, row, col));
    *value = *field == '-' ? -INFINITY : INFINITY;
    return OTIS_OK;
}

/* One column with decimal commas looks like two of whole numbers, until a line such as "3,05". */
static bool has_decimal_comma(const char *line) {
    size_t whole = strspn(line, "-0123456789");
    if (whole == 0 || line[whole] != ',')
        return false;
    const char *fraction = line + whole + 1;
    size_t digits = strspn(fraction, "0123456789");
    return fraction[digits] == '\0' &&
           ((*fraction == '0' && digits > 1) || strncmp(line, "-0,", strlen("-0,")) == 0);
}

static void note_spelling(Reader *reader, const char *field, int64_t row, int64_t col) {
    const CsvLayout *layout = &reader->layout;
    if ((layout->first_row_counts || layout->first_column_counts) && !strpbrk(field, ".eEiI")) {
        reader->integer_below |= row > 0;
        reader->integer_beside |= col > 0;
    }
}

static otis_code read_row(Reader *reader, char *line, int64_t row, otis_error *error) {
    const CsvLayout *layout = &reader->layout;
    REQUIRE(layout->has_header || !has_decimal_comma(line), error,
            "'%.40s' looks like one number; write decimals with a point", line);
    const char *name = layout->has_index ? line_next_field(&line, layout->separator) : "";
    REQUIRE(row < layout->rows - 1 || strcasecmp(name, "total") != 0, error,
            "looks like a row of totals; delete it, or give it another name");
    int64_t col = 0;
    for (; line; col++) {
        const char *field = line_next_field(&line, layout->separator);
        if (col >= layout->cols)
            continue;
        TRY(read_value(reader, field, row, col, error));
        note_spelling(reader, field, row, col);
    }
    REQUIRE(col == layout->cols, error,
            "has %" PRId64 " value%s, and the lines before it have %" PRId64, col, plural(col),
            layout->cols);
    return OTIS_OK;
}

static otis_code read_rows(Reader *reader, Lines *lines, otis_error *error) {
    lines_rewind(lines);
    for (int64_t row = -reader->layout.has_header; row < reader->layout.rows; row++) {
        char *line;
        TRY(lines_next(lines, &line, error));
        REQUIRE(line, error, "%s: was changed while it was read", lines->path);
        if (row >= 0)
            TRY(lines_within(read_row(reader, line, row, error), lines, error));
    }
    return OTIS_OK;
}

/* Whole numbers pass in a square, a single column, or where both edges count as in |i - j|. */
static bool may_have_header(const Reader *reader, bool is_vector) {
    const CsvLayout *layout = &reader->layout;
    if (!layout->first_row_counts || layout->rows == 1 || (is_vector && layout->cols == 1))
        return false;
    return !reader->integer_below ||
           (layout->rows != layout->cols && layout->cols > 1 && !layout->first_column_counts);
}

static bool may_have_index(const Reader *reader) {
    const CsvLayout *layout = &reader->layout;
    if (!layout->first_column_counts || layout->cols == 1)
        return false;
    if (!reader->integer_beside)
        return layout->rows >= MIN_INDEX_BY_DECIMALS;
    return layout->rows >= MIN_INDEX_BY_INTEGERS && layout->rows != layout->cols &&
           !layout->first_row_counts;
}

static otis_code refuse_ambiguous(const Reader *reader, bool is_vector, otis_error *error) {
    REQUIRE(!may_have_header(reader, is_vector), error,
            "counts from 0, as the header that pandas gives unnamed columns does; if it is one, "
            "delete it or save with header=False; if not, write its 0 as 0.0");
    REQUIRE(!may_have_index(reader), error,
            "the first column counts the rows, as an index does; if it is one, delete it or head "
            "it 'index'; if not, write its first value as %.1f",
            reader->values[0]);
    return OTIS_OK;
}

otis_code csv_read(const char *path, bool is_vector, Pool *pool, Array *array, otis_error *error) {
    SCOPED(lines_close) Lines lines = {0};
    Reader reader = {0};
    TRY(lines_open(path, &lines, error));
    TRY(csv_layout_find(&lines, &reader.layout, error));
    array->shape = (Shape){2, {reader.layout.rows, reader.layout.cols}};
    otis_code code = pool_allocate(pool, (void *)&reader.values, shape_count(array->shape),
                                   sizeof(double), error);
    TRY(error_within(code, error, "%s", path));
    array->values = reader.values;
    TRY(read_rows(&reader, &lines, error));
    return error_within(refuse_ambiguous(&reader, is_vector, error), error, "%s: line %" PRId64,
                        path, reader.layout.first_line);
}
