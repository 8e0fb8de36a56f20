#include "io/operand.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/collection_join.h"
#include "core/text.h"
#include "io/collection_file.h"
#include "io/tu.h"

/* The '@' of the selection, or the end of the text. A name that exists is taken as it is. */
static const char *find_selection(const char *operand) {
    const char *at = strrchr(operand, '@');
    if (!at || at == operand || strchr(at, '/') || access(operand, F_OK) == 0)
        return operand + strlen(operand);
    return at;
}

bool operand_is_whole(const char *operand) {
    return *find_selection(operand) == '\0';
}

static otis_code find_path(const char *operand, Pool *pool, char **path, otis_error *error) {
    REQUIRE(*operand, error, "the name of an input is empty");
    return text_format(pool, path, error, "%.*s", (int)(find_selection(operand) - operand),
                       operand);
}

static otis_code read_path(const char *path, Collection *collection, otis_error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return tu_read(path, collection, error);
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    TRY(hdf5_open(path, &file, error));
    TRY(collection_file_read(file, collection, error));
    return collection_name_spaces(collection, basename(path), error);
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
static otis_code parse_selection(const char *text, CollectionPart *part, otis_error *error) {
    int64_t count = part->source->count;
    bool has_begin = take_index(&text, &part->begin);
    bool is_range = *text == ':';
    part->end = is_range ? count : part->begin + 1;
    if (is_range) {
        text++;
        take_index(&text, &part->end);
    }
    REQUIRE(*text == '\0' && (has_begin || is_range), error,
            "after @ comes one space, as in @7, or a range, as in @0:100");
    REQUIRE(part->begin < count && part->end <= count, error,
            "out of range: the spaces are 0 to %" PRId64 ", and @0:%" PRId64 " is all of them",
            count - 1, count);
    REQUIRE(part->begin < part->end, error, "selects no spaces: a range stops before its end");
    return OTIS_OK;
}

otis_code operand_read(const char *operand, Collection *collection, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    char *path;
    TRY(find_path(operand, &pool, &path, error));
    const char *selection = operand + strlen(path);
    if (*selection == '\0')
        return read_path(path, collection, error);

    SCOPED(collection_free) Collection whole = {0};
    TRY(read_path(path, &whole, error));
    CollectionPart part = {.source = &whole, .name = operand};
    TRY(error_within(parse_selection(selection + 1, &part, error), error, "%s", operand));
    return collection_join(&part, 1, collection, error);
}

otis_code operand_absolute(const char *operand, Pool *pool, char **absolute, otis_error *error) {
    char *path;
    char resolved[PATH_MAX];
    TRY(find_path(operand, pool, &path, error));
    REQUIRE(realpath(path, resolved), error, "%s: %s", path, strerror(errno));
    return text_format(pool, absolute, error, "%s%s", resolved, operand + strlen(path));
}

static bool same_file(const char *first, const char *second) {
    struct stat a;
    struct stat b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool operand_reads_file(const char *operand, const char *path) {
    SCOPED(pool_free) Pool pool = {0};
    char *input;
    char *in_folder;
    if (find_path(operand, &pool, &input, NULL) != OTIS_OK ||
        text_format(&pool, &in_folder, NULL, "%s/%s", input, basename(path)) != OTIS_OK)
        return false;
    return same_file(input, path) || (text_ends_with(path, ".txt") && same_file(in_folder, path));
}
