#include "io/array_dataset.h"

#include <string.h>

#include "core/text.h"

enum { MAX_LISTED = 8 };

/* The datasets of numbers in a file. */
typedef struct {
    int64_t count;
    char *first;
    char list[400];
} Choices;

static bool holds_numbers(Hdf5File *file, const char *name) {
    Hdf5Type type;
    Shape shape;
    return hdf5_describe(file, name, &type, &shape, NULL) == OTIS_OK && type != HDF5_TEXT;
}

static otis_code find_choices(Hdf5File *file, Pool *pool, Choices *choices, otis_error *error) {
    char **names;
    int64_t count;
    TRY(hdf5_list(file, pool, &names, &count, error));
    for (int64_t k = 0; k < count; k++) {
        if (names[k][0] != '/' || names[k][1] == '#') /* MATLAB's own, such as #refs# */
            continue;
        /* A lone dataset is chosen whatever it holds, so that reading it says what is wrong. */
        bool alone = k == count - 1 && (k == 0 || names[k - 1][0] != '/');
        if (!alone && !holds_numbers(file, names[k]))
            continue;
        if (choices->count == 0)
            choices->first = names[k];
        if (choices->count <= MAX_LISTED)
            text_append(choices->list, sizeof choices->list, "%s%s", choices->count ? ", " : "",
                        choices->count < MAX_LISTED ? names[k] + 1 : "...");
        choices->count++;
    }
    return OTIS_OK;
}

static otis_code find_dataset(Hdf5File *file, const char *wanted, Pool *pool, char **name,
                              otis_error *error) {
    const char *path = hdf5_path(file);
    if (wanted) {
        TRY(text_format(pool, name, error, "/%s", wanted + (*wanted == '/')));
        if (*wanted && hdf5_has(file, *name))
            return OTIS_OK;
    }
    Choices choices = {0};
    TRY(find_choices(file, pool, &choices, error));
    REQUIRE(choices.count > 0, error, "%s: holds no array of numbers", path);
    REQUIRE(!wanted, error, "%s: has no array '%s'; it has %s", path, wanted, choices.list);
    REQUIRE(choices.count == 1, error, "%s: has several arrays (%s); name one, as in %s:%s%s", path,
            choices.list, basename(path), choices.first + 1,
            hdf5_has(file, "/offsets") ? "" : "; a collection would need /offsets");
    *name = choices.first;
    return OTIS_OK;
}

/* In blocks, so that only the entries to keep are held. */
static otis_code read_reversed(Hdf5File *file, const char *name, Pool *pool, Array *array,
                               otis_error *error) {
    const int64_t most = 1 << 22;
    int64_t total = shape_count(array->shape);
    otis_code code =
        pool_allocate(pool, (void *)&array->values, array->count, sizeof(double), error);
    TRY(error_within(code, error, "%s", array->source->whole));
    ColumnMajor next = {0};
    for (int64_t at = 0; at < total; at += most) {
        SCOPED(pool_free) Pool scratch = {0};
        double *block;
        int64_t count = MIN(most, total - at);
        TRY(hdf5_read_block(file, name, HDF5_REAL, at, count, &scratch, (void *)&block, error));
        array_place(array, &next, block, count);
    }
    return OTIS_OK;
}

otis_code array_dataset_read(bool from_matlab, Pool *pool, Array *array, otis_error *error) {
    SCOPED(pool_free) Pool scratch = {0};
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    char *name;
    Hdf5Type type;
    Shape stored;
    TRY(hdf5_open(array->source->path, &file, error));
    TRY(find_dataset(file, array->source->name, &scratch, &name, error));
    TRY(hdf5_describe(file, name, &type, &stored, error));
    array->shape = stored;
    for (int axis = 0; from_matlab && axis < stored.rank; axis++)
        array->shape.dims[axis] = stored.dims[stored.rank - 1 - axis];
    array_choose_entries(array);
    if (from_matlab)
        return read_reversed(file, name, pool, array, error);
    return hdf5_read_block(file, name, HDF5_REAL, array->first, array->count, pool,
                           (void *)&array->values, error);
}
