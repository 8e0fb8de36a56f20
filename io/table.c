#include "io/table.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/text.h"

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

/* The file's bytes and a terminator. */
static otis_code read_file(const char *path, Pool *pool, char **text, otis_error *error) {
    struct stat status;
    REQUIRE(stat(path, &status) == 0, error, "%s", strerror(errno));
    REQUIRE(S_ISREG(status.st_mode), error, "not a regular file");
    ALLOCATE(pool, *text, status.st_size + 1, error);
    FILE *file = fopen(path, "rb");
    REQUIRE(file, error, "%s", strerror(errno));
    size_t size = fread(*text, 1, status.st_size, file);
    bool failed = ferror(file);
    fclose(file);
    if (failed)
        return ERROR(error, OTIS_FAILED, "cannot be read: %s", strerror(errno));
    REQUIRE(strlen(*text) == size, error,
            "holds NUL bytes: it is damaged, or is not saved as ASCII or UTF-8 text");
    return OTIS_OK;
}

/* Cuts the next line off `*rest`. */
static char *next_line(char **rest) {
    char *line = *rest;
    char *end = line + strcspn(line, "\r\n");
    *rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    *end = '\0';
    return line;
}

static bool is_blank(char character) {
    return character == ' ' || character == '\t';
}

static bool is_padding(char character) {
    return is_blank(character) || character == '"';
}

/* Spreadsheets fill short and empty rows with separators. */
static char *trim_line(char *line) {
    char *end = line + strlen(line);
    while (end > line && (is_padding(end[-1]) || end[-1] == ',' || end[-1] == ';'))
        end--;
    *end = '\0';
    while (is_blank(*line))
        line++;
    return line;
}

/* Cuts the next field off `*rest`, which becomes NULL after the last. */
static char *next_field(char **rest, char separator) {
    char *field = *rest;
    while (is_padding(*field))
        field++;
    char *end = field;
    while (*end && *end != separator && !(separator == ' ' && is_blank(*end)))
        end++;
    *rest = *end ? end + 1 : NULL;
    while (end > field && is_padding(end[-1]))
        end--;
    *end = '\0';
    return field;
}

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
        TRY(add_value(table, kind, next_field(&line, separator), error));
    if (table->rows == 0)
        table->columns = columns;
    REQUIRE(columns == table->columns, error,
            "has %" PRId64 " value%s, and the lines before it have %" PRId64, columns,
            plural(columns), table->columns);
    return OTIS_OK;
}

/* The blank tells a comment from a spreadsheet's #N/A, which must not pass unnoticed. */
static bool is_comment(const char *line) {
    return line[0] == '#' && (line[1] == '\0' || is_blank(line[1]));
}

static char find_separator(const char *line) {
    if (strchr(line, ';'))
        return ';';
    return strchr(line, ',') ? ',' : ' ';
}

otis_code table_read(const char *path, TableKind kind, Table *table, otis_error *error) {
    table->path = path;
    SCOPED(pool_free) Pool pool = {0};
    char *rest = NULL;
    otis_code code = read_file(path, &pool, &rest, error);
    if (code != OTIS_OK)
        return error_within(code, error, "%s", path);
    if (strncmp(rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        rest += strlen(BYTE_ORDER_MARK);

    char separator = ' ';
    for (int64_t number = 1; *rest; number++) {
        char *line = trim_line(next_line(&rest));
        if (*line == '\0' || is_comment(line))
            continue;
        if (table->rows == 0)
            separator = find_separator(line);
        TRY(buffer_append(&table->lines, &number, sizeof number, error));
        if (kind != TABLE_ROWS_ONLY)
            TRY(table_within_row(add_values(table, kind, line, separator, error), table,
                                 table->rows, error));
        table->rows++;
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
