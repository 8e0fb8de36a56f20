#include "io/operand.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/collection_join.h"
#include "core/text.h"
#include "io/array.h"
#include "io/collection_file.h"
#include "io/tu.h"

static const char *const AS_NAMES[] = {"points", "structure", "adjacency", "image", NULL};

const Option AS_OPTIONS[] = {
    {"as", OPTION_CHOICE, 0, "what a bare matrix is", .choices = AS_NAMES},
    {0},
};

/* A result of ours counts too, so that the reader of collections says what it is. */
static bool open_collection(const Source *source, Hdf5File **file) {
    return !source->name && hdf5_open(source->path, file, NULL) == OTIS_OK &&
           (hdf5_has(*file, "/offsets") || hdf5_has(*file, "otis_version"));
}

bool operand_is_whole(const char *operand) {
    SCOPED(pool_free) Pool pool = {0};
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    Source source;
    return source_parse(operand, &pool, &source, NULL) == OTIS_OK && !source.selection &&
           open_collection(&source, &file);
}

bool operand_is_bare(const char *operand) {
    SCOPED(pool_free) Pool pool = {0};
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    Source source;
    struct stat status;
    return source_parse(operand, &pool, &source, NULL) == OTIS_OK &&
           stat(source.path, &status) == 0 && S_ISREG(status.st_mode) &&
           tu_refuse_member(source.path, NULL) == OTIS_OK && !open_collection(&source, &file);
}

static otis_code read_bare(const Source *source, MatrixRole as, Collection *collection,
                           otis_error *error) {
    Stack stack;
    TRY(tu_refuse_member(source->path, error));
    TRY(array_read(source, false, &collection->pool, &stack, error));
    TRY(error_within(collection_from_stack(stack, as, collection, error), error, "%s",
                     source->whole));
    const char *stem = source->whole + (basename(source->path) - source->path);
    if (stack.count > 1)
        return collection_name_spaces(collection, stem, error);
    ALLOCATE(&collection->pool, collection->names, 1, error);
    return text_format(&collection->pool, collection->names, error, "%s", stem);
}

static otis_code read_whole(const Source *source, MatrixRole as, Collection *collection,
                            otis_error *error) {
    struct stat status;
    if (!source->name && stat(source->path, &status) == 0 && S_ISDIR(status.st_mode))
        return tu_read(source->path, collection, error);
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    if (!open_collection(source, &file))
        return read_bare(source, as, collection, error);
    TRY(collection_file_read(file, collection, error));
    return collection_name_spaces(collection, basename(source->path), error);
}

otis_code operand_read(const char *operand, MatrixRole as, Collection *collection,
                       otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    Source source;
    TRY(source_parse(operand, &pool, &source, error));
    if (!source.selection)
        return read_whole(&source, as, collection, error);

    SCOPED(collection_free) Collection whole = {0};
    TRY(read_whole(&source, as, &whole, error));
    CollectionPart part = {.source = &whole, .name = operand};
    TRY(source_select(&source, whole.count, &part.begin, &part.end, error));
    return collection_join(&part, 1, collection, error);
}

otis_code operand_absolute(const char *operand, Pool *pool, char **absolute, otis_error *error) {
    Source source;
    char resolved[PATH_MAX];
    TRY(source_parse(operand, pool, &source, error));
    REQUIRE(realpath(source.path, resolved), error, "%s: %s", source.path, strerror(errno));
    return text_format(pool, absolute, error, "%s%s", resolved, operand + strlen(source.path));
}

static bool same_file(const char *first, const char *second) {
    struct stat a;
    struct stat b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool operand_reads_file(const char *operand, const char *path) {
    SCOPED(pool_free) Pool pool = {0};
    Source source;
    char *in_folder;
    if (source_parse(operand, &pool, &source, NULL) != OTIS_OK ||
        text_format(&pool, &in_folder, NULL, "%s/%s", source.path, basename(path)) != OTIS_OK)
        return false;
    return same_file(source.path, path) ||
           (text_ends_with(path, ".txt") && same_file(in_folder, path));
}
