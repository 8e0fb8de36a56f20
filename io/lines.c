#include "io/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

otis_code lines_open(const char *path, Lines *lines, otis_error *error) {
    struct stat status;
    REQUIRE(stat(path, &status) == 0, error, "%s: %s", path, strerror(errno));
    REQUIRE(S_ISREG(status.st_mode), error, "%s: not a regular file", path);
    *lines = (Lines){.path = path, .file = fopen(path, "rb")};
    REQUIRE(lines->file, error, "%s: %s", path, strerror(errno));
    return OTIS_OK;
}

/* Reads up to the next LF. `rest` is NULL at the end of the file. */
static otis_code refill(Lines *lines, otis_error *error) {
    ssize_t size = getline(&lines->buffer, &lines->capacity, lines->file);
    if (size < 0 && !feof(lines->file))
        return ERROR(error, OTIS_FAILED, "%s: cannot be read: %s", lines->path, strerror(errno));
    lines->rest = size < 0 ? NULL : lines->buffer;
    if (!lines->rest)
        return OTIS_OK;
    REQUIRE(strlen(lines->rest) == (size_t)size, error,
            "%s: holds NUL bytes: it is damaged, or is not saved as ASCII or UTF-8 text",
            lines->path);
    if (lines->number == 0 && strncmp(lines->rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        lines->rest += strlen(BYTE_ORDER_MARK);
    return OTIS_OK;
}

/* Cuts the next line off `*rest`. */
static char *cut_line(char **rest) {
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

/* Spreadsheets fill short and empty rows with separators. But a lone "" is how pandas writes a
 * missing value in a single column. */
static void trim_end(char *line) {
    if (strcmp(line, "\"\"") == 0)
        return;
    char *end = line + strlen(line);
    while (end > line && (is_padding(end[-1]) || end[-1] == ',' || end[-1] == ';'))
        end--;
    *end = '\0';
}

/* The blank tells a comment from a spreadsheet's #N/A, which must not pass unnoticed. */
static bool is_comment(const char *line) {
    line += strspn(line, " \t");
    return line[0] == '#' && (line[1] == '\0' || is_blank(line[1]));
}

otis_code lines_next(Lines *lines, char **line, otis_error *error) {
    do {
        *line = NULL;
        if (!lines->rest || *lines->rest == '\0')
            TRY(refill(lines, error));
        if (!lines->rest)
            return OTIS_OK;
        *line = cut_line(&lines->rest);
        lines->number++;
        trim_end(*line);
    } while (**line == '\0' || is_comment(*line));
    return OTIS_OK;
}

void lines_rewind(Lines *lines) {
    fseek(lines->file, 0, SEEK_SET);
    lines->number = 0;
    lines->rest = NULL;
}

void lines_close(Lines *lines) {
    if (lines->file)
        fclose(lines->file);
    free(lines->buffer);
    *lines = (Lines){0};
}

otis_code lines_within(otis_code code, const Lines *lines, otis_error *error) {
    return error_within(code, error, "%s: line %" PRId64, lines->path, lines->number);
}

char line_separator(const char *line) {
    char separator = ' ';
    bool quoted = false;
    for (const char *at = line + strspn(line, " \t"); *at; at++) {
        quoted ^= *at == '"';
        if (quoted)
            continue;
        if (*at == ';')
            return ';';
        if (*at == ',' && separator == ' ')
            separator = ',';
        if (*at == '\t' && at[-1] != ',' && !is_blank(at[-1]) && at[1] != ',')
            separator = '\t';
    }
    return separator;
}

char *line_next_field(char **rest, char separator) {
    char *field = *rest;
    while (*field == ' ' || (*field == '\t' && separator != '\t'))
        field++;
    const char stops[] = {'"', separator, separator == ' ' ? '\t' : '\0', '\0'};
    char *end = field + strcspn(field, stops);
    while (*end == '"') {
        end = strchrnul(end + 1, '"');
        if (*end)
            end += 1 + strcspn(end + 1, stops);
    }
    *rest = *end ? end + 1 : NULL;
    while (end > field && is_padding(end[-1]))
        end--;
    *end = '\0';
    while (is_padding(*field))
        field++;
    return field;
}
