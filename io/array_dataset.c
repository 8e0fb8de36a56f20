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

static otis_code reverse_axes(const Array *stored, Pool *pool, Array *array, otis_error *error) {
    int rank = array->shape.rank = stored->shape.rank;
    for (int axis = 0; axis < rank; axis++)
        array->shape.dims[axis] = stored->shape.dims[rank - 1 - axis];
    int64_t count = shape_count(array->shape);
    TRY(memory_require(2.0 * (double)count * sizeof(double), error));
    ALLOCATE(pool, array->values, count, error);
    array_place(array, &(ColumnMajor){0}, stored->values, count);
    return OTIS_OK;
}

otis_code array_dataset_read(const Source *source, bool from_matlab, Pool *pool, Array *array,
                             otis_error *error) {
    SCOPED(pool_free) Pool scratch = {0};
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    char *name;
    TRY(hdf5_open(source->path, &file, error));
    TRY(find_dataset(file, source->name, &scratch, &name, error));
    if (!from_matlab)
        return hdf5_read(file, name, HDF5_REAL, pool, &array->shape, (void *)&array->values, error);
    Array stored;
    TRY(hdf5_read(file, name, HDF5_REAL, &scratch, &stored.shape, (void *)&stored.values, error));
    return error_within(reverse_axes(&stored, pool, array, error), error, "%s", source->whole);
}
