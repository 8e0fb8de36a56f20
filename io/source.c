#include "io/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/text.h"

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

/* The '@' of the selection, or the end of the text. */
static const char *find_selection(const char *operand) {
    const char *at = strrchr(operand, '@');
    if (!at || at == operand || strchr(at, '/') || exists(operand))
        return operand + strlen(operand);
    return at;
}

/* Cuts `path` at the last colon that leaves a path that exists, and returns what followed. */
static char *cut_name(char *path) {
    if (exists(path))
        return NULL;
    for (char *colon = strrchr(path, ':'); colon; colon = memrchr(path, ':', colon - path)) {
        *colon = '\0';
        if (exists(path))
            return colon + 1;
        *colon = ':';
    }
    return NULL;
}

otis_code source_parse(const char *operand, Pool *pool, Source *source, otis_error *error) {
    REQUIRE(*operand, error, "the name of an input is empty");
    const char *at = find_selection(operand);
    source->selection = *at ? at + 1 : NULL;
    TRY(text_format(pool, &source->whole, error, "%.*s", (int)(at - operand), operand));
    TRY(text_format(pool, &source->path, error, "%s", source->whole));
    source->name = cut_name(source->path);
    return OTIS_OK;
}

/* Moves `*text` past any digits. A number too large saturates, and so is out of range. */
static bool take_index(const char **text, int64_t *index) {
    size_t digits = strspn(*text, "0123456789");
    if (digits > 0)
        *index = MIN(strtoll(*text, NULL, 10), INT64_MAX - 1);
    *text += digits;
    return digits > 0;
}

/* Reads "7", "0:100", ":100" or "100:". */
static otis_code parse_selection(const char *text, int64_t count, int64_t *begin, int64_t *end,
                                 otis_error *error) {
    bool has_begin = take_index(&text, begin);
    bool is_range = *text == ':';
    *end = is_range ? count : *begin + 1;
    if (is_range) {
        text++;
        take_index(&text, end);
    }
    REQUIRE(*text == '\0' && (has_begin || is_range), error,
            "after @ comes one space, as in @7, or a range, as in @0:100");
    REQUIRE(*begin < count && *end <= count, error,
            "out of range: the spaces are 0 to %" PRId64 ", and @0:%" PRId64 " is all of them",
            count - 1, count);
    REQUIRE(*begin < *end, error, "selects no spaces: a range stops before its end");
    return OTIS_OK;
}

otis_code source_select(const Source *source, int64_t count, int64_t *begin, int64_t *end,
                        otis_error *error) {
    *begin = 0;
    *end = count;
    if (!source->selection)
        return OTIS_OK;
    return error_within(parse_selection(source->selection, count, begin, end, error), error,
                        "%s@%s", source->whole, source->selection);
}
