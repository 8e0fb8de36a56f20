#include "io/csv_layout.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"

static const char *const VALUE_WORDS[] = {"nan",  "-nan", "+nan",    "na",   "n/a",   "<na>",
                                          "null", "none", "missing", "true", "false", NULL};
static const char *const INDEX_NAMES[] = {"index", "id", "Unnamed: 0", NULL};

static bool is_among(const char *field, const char *const *words) {
    while (*words && strcasecmp(field, *words) != 0)
        words++;
    return *words != NULL;
}

static bool is_index_name(const char *field) {
    const char *last_word = strrchr(field, '_');
    return is_among(field, INDEX_NAMES) || (last_word && strcasecmp(last_word, "_id") == 0);
}

bool csv_is_infinity(const char *field) {
    field += *field == '+' || *field == '-';
    return strcasecmp(field, "inf") == 0 || strcasecmp(field, "infinity") == 0;
}

bool csv_is_name(const char *field) {
    bool is_spreadsheet_error = *field == '#' && strpbrk(field, "/!?");
    if (is_spreadsheet_error || is_among(field, VALUE_WORDS) || csv_is_infinity(field))
        return false;
    /* "3_left" is a name, but "1.5x", "0,5", "$3" and "-" are faulty numbers. */
    const char *start = field;
    while (*start && !isalnum((uint8_t)*start))
        start++;
    if (*start)
        return isalpha((uint8_t)*start) || strchr(field, '_');
    /* Another script, but not its full-width digits. */
    return (uint8_t)*field > INT8_MAX && strncmp(field, "\xef\xbc", 2) != 0;
}

/* What is known of a row or column of fields. */
typedef struct {
    int64_t count;
    int64_t names;
    int64_t start;
    bool counts; /* they are start, start + 1 and so on, in plain digits */
} Run;

static void run_add(Run *run, const char *field) {
    size_t digits = strspn(field, "0123456789");
    int64_t value = digits > 0 && digits < 18 && !field[digits] ? strtoll(field, NULL, 10) : -1;
    if (run->count == 0)
        *run = (Run){.start = value, .counts = value >= 0};
    run->counts &= value == run->start + run->count;
    run->names += csv_is_name(field);
    run->count++;
}

static bool all_names(Run run) {
    return run.count > 0 && run.names == run.count;
}

static bool counts_from(Run run, int64_t start) {
    return run.counts && run.start == start;
}

static bool is_numbering(Run run) {
    return counts_from(run, 0) || counts_from(run, 1);
}

/* The edges of the table, where any names are. */
typedef struct {
    char separator;
    const char *corner; /* the first field */
    Run top;            /* the first row */
    Run beside;         /* that row without the corner */
    Run left;           /* the first column */
    Run below;          /* that column without the corner */
    int64_t width;      /* of the second row, or else of the first */
    int64_t lines[2];   /* of the first two rows */
    int64_t quoted[2];  /* fields in each of them */
} Margins;

static int64_t count_fields(char *line, char separator) {
    int64_t count = 0;
    for (; line; count++)
        line_next_field(&line, separator);
    return count;
}

/* The last closing quote has been trimmed. */
static int64_t count_quoted(const char *line) {
    int64_t quotes = 0;
    for (; *line; line++)
        quotes += *line == '"';
    return (quotes + 1) / 2;
}

static void survey_first_row(char *line, Margins *margins) {
    margins->corner = line_next_field(&line, margins->separator);
    run_add(&margins->top, margins->corner);
    run_add(&margins->left, margins->corner);
    while (line) {
        const char *field = line_next_field(&line, margins->separator);
        run_add(&margins->top, field);
        run_add(&margins->beside, field);
    }
    margins->width = margins->top.count;
}

static otis_code survey(Lines *lines, Pool *pool, Margins *margins, otis_error *error) {
    char *line;
    char *first;
    TRY(lines_next(lines, &line, error));
    REQUIRE(line, error, "%s: is empty", lines->path);
    TRY(text_format(pool, &first, error, "%s", line));
    margins->lines[0] = lines->number;
    margins->quoted[0] = count_quoted(first);

    TRY(lines_next(lines, &line, error));
    margins->lines[1] = lines->number;
    margins->quoted[1] = line ? count_quoted(line) : 0;
    /* Names may hold any character, so the second row is the better witness. */
    margins->separator = line_separator(line && line_separator(line) != ' ' ? line : first);
    survey_first_row(first, margins);
    while (line) {
        const char *field = line_next_field(&line, margins->separator);
        if (margins->below.count == 0)
            margins->width = 1 + count_fields(line, margins->separator);
        run_add(&margins->left, field);
        run_add(&margins->below, field);
        TRY(lines_next(lines, &line, error));
    }
    return OTIS_OK;
}

/* R quotes the header, even if it holds numbers, and below it only the names of the rows. */
static bool is_quoted_as_by_r(const Margins *margins, bool with_index) {
    return margins->quoted[0] == margins->top.count && margins->quoted[1] == with_index &&
           margins->below.count > 0 && margins->width > 1;
}

/* An empty corner may also be a missing value, so it takes a second sign. */
static bool heads_an_index(const Margins *margins) {
    Run beside = margins->beside;
    if (*margins->corner)
        return beside.count > 0 && is_index_name(margins->corner);
    return beside.names > 0 || all_names(margins->below) || is_quoted_as_by_r(margins, true) ||
           (is_numbering(beside) && is_numbering(margins->below)) ||
           (counts_from(beside, 0) && beside.count > 1);
}

static bool is_header(const Margins *margins) {
    return heads_an_index(margins) || all_names(margins->top) ||
           is_quoted_as_by_r(margins, false) || is_quoted_as_by_r(margins, true);
}

/* R's write.table puts nothing above the names of the rows. */
static bool lacks_corner(const Margins *margins) {
    return margins->top.count == margins->width - 1 &&
           (all_names(margins->below) || is_quoted_as_by_r(margins, true) ||
            (counts_from(margins->below, 1) && margins->top.count > 1));
}

static otis_code check_header(const Margins *margins, const char *path, otis_error *error) {
    int64_t names = margins->top.count;
    bool is_one_name = margins->width == 1 && margins->separator == ' ';
    bool decimal_commas = margins->separator == ',' && margins->width == 2 * names;
    REQUIRE(margins->below.count > 0, error, "%s: holds no numbers, only a line of text", path);
    REQUIRE(names == margins->width || is_one_name || lacks_corner(margins), error,
            "%s: line %" PRId64 ": has %" PRId64 " value%s, and the header above it has %" PRId64
            " name%s; start a title with '# '%s",
            path, margins->lines[1], margins->width, plural(margins->width), names, plural(names),
            decimal_commas ? ", and write decimals with a point" : "");
    return OTIS_OK;
}

otis_code csv_layout_find(Lines *lines, CsvLayout *layout, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    Margins margins = {0};
    TRY(survey(lines, &pool, &margins, error));
    bool has_header = is_header(&margins);
    if (has_header)
        TRY(check_header(&margins, lines->path, error));
    Run column = has_header ? margins.below : margins.left;
    int64_t width = has_header ? margins.width : margins.top.count;
    bool has_index = width > 1 && (all_names(column) || heads_an_index(&margins) ||
                                   (has_header && lacks_corner(&margins)));
    *layout = (CsvLayout){
        .separator = margins.separator,
        .has_header = has_header,
        .has_index = has_index,
        .rows = column.count,
        .cols = width - has_index,
        .first_row_counts = !has_header && counts_from(has_index ? margins.beside : margins.top, 0),
        .first_column_counts = !has_index && is_numbering(column),
        .first_line = margins.lines[has_header],
    };
    return OTIS_OK;
}
