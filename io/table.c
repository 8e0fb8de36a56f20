#include "io/table.h"

#include <inttypes.h>
#include <string.h>

#include "core/text.h"
#include "io/lines.h"

static otis_code add_value(Table *table, TableKind kind, const char *field, otis_error *error) {
    union {
        double real;
        int64_t integer;
    } value;
    REQUIRE(*field, error, "a value is missing");
    if (kind == TABLE_REALS)
        REQUIRE(text_to_real(field, &value.real), error, "'%.40s' is not a finite number%s", field,
                strchr(field, ',') ? "; write decimals with a point" : "");
    else
        REQUIRE(text_to_integer(field, &value.integer), error, "'%.40s' is not a whole number",
                field);
    return buffer_append(&table->values, &value, sizeof value, error);
}

static otis_code add_values(Table *table, TableKind kind, char *line, char separator,
                            otis_error *error) {
    int64_t columns = 0;
    for (; line; columns++)
        TRY(add_value(table, kind, line_next_field(&line, separator), error));
    if (table->rows == 0)
        table->columns = columns;
    REQUIRE(columns == table->columns, error,
            "has %" PRId64 " value%s, and the lines before it have %" PRId64, columns,
            plural(columns), table->columns);
    return OTIS_OK;
}

otis_code table_read(const char *path, TableKind kind, Table *table, otis_error *error) {
    table->path = path;
    SCOPED(lines_close) Lines lines = {0};
    char *line;
    TRY(lines_open(path, &lines, error));
    TRY(lines_next(&lines, &line, error));
    char separator = line_separator(line ? line : "");
    if (separator == '\t')
        separator = ' ';
    for (; line; table->rows++) {
        TRY(buffer_append(&table->lines, &lines.number, sizeof lines.number, error));
        if (kind != TABLE_ROWS_ONLY)
            TRY(lines_within(add_values(table, kind, line, separator, error), &lines, error));
        TRY(lines_next(&lines, &line, error));
    }
    return OTIS_OK;
}

otis_code table_within_row(otis_code code, const Table *table, int64_t row, otis_error *error) {
    if (code == OTIS_OK)
        return code;
    const int64_t *lines = table->lines.data;
    return error_within(code, error, "%s: line %" PRId64, table->path, lines[row]);
}

void table_free(Table *table) {
    buffer_free(&table->values);
    buffer_free(&table->lines);
    *table = (Table){0};
}
