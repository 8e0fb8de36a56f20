#include "io/array.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/text.h"
#include "io/array_dataset.h"
#include "io/csv.h"
#include "io/npy.h"

/* The first bytes of a file. */
typedef struct {
    char text[16];
} Magic;

/* Formats that would otherwise be refused as damaged text. */
static const struct {
    const char *magic;
    const char *advice;
} UNREAD_FORMATS[] = {
    {"PK\3\4", "is a zip archive, such as NPZ or XLSX; save the array as NPY or CSV"},
    {"\x1f\x8b", "is compressed with gzip; unpack it first"},
    {"MATLAB 5", "is an old MAT file; save it with -v7.3"},
    {"%%MatrixMarket", "is a Matrix Market file; save the dense matrix as NPY or CSV"},
};

static otis_code read_magic(const char *path, Magic *magic, otis_error *error) {
    struct stat status;
    REQUIRE(stat(path, &status) == 0, error, "%s: %s", path, strerror(errno));
    REQUIRE(S_ISREG(status.st_mode), error, "%s: not a regular file", path);
    FILE *file = fopen(path, "rb");
    REQUIRE(file, error, "%s: %s", path, strerror(errno));
    magic->text[fread(magic->text, 1, sizeof magic->text - 1, file)] = '\0';
    fclose(file);
    return OTIS_OK;
}

static bool starts_with(const Magic *magic, const char *start) {
    return strncmp(magic->text, start, strlen(start)) == 0;
}

static bool is_named_hdf5(const char *path) {
    return text_ends_with(path, ".h5") || text_ends_with(path, ".hdf5");
}

static otis_code read_any_format(const Source *source, bool is_vector, Pool *pool, Array *array,
                                 otis_error *error) {
    const char *path = source->path;
    Magic magic;
    TRY(read_magic(path, &magic, error));
    for (int k = 0; k < COUNT_OF(UNREAD_FORMATS); k++)
        REQUIRE(!starts_with(&magic, UNREAD_FORMATS[k].magic), error, "%s: %s", path,
                UNREAD_FORMATS[k].advice);
    bool is_npy = starts_with(&magic, NPY_MAGIC);
    if (!is_npy && (hdf5_recognises(path) || is_named_hdf5(path)))
        return array_dataset_read(source, starts_with(&magic, "MATLAB 7.3"), pool, array, error);
    REQUIRE(!source->name, error, "%s: holds just one array, so leave out ':%s'", path,
            source->name);
    if (is_npy)
        return error_within(npy_read(path, pool, array, error), error, "%s", path);
    return csv_read(path, is_vector, pool, array, error);
}

static otis_code refuse_nan(Shape shape, int64_t entry, otis_error *error) {
    char place[80] = "";
    int64_t stride = shape_count(shape);
    for (int axis = 0; axis < shape.rank; axis++) {
        stride /= shape.dims[axis];
        text_append(place, sizeof place, "%s%" PRId64, axis ? ", " : "",
                    entry / stride % shape.dims[axis]);
    }
    return ERROR(error, OTIS_BAD_INPUT, "entry [%s] is NaN; it must be a number",
                 *place ? place : "0");
}

static otis_code check_values(const Array *array, otis_error *error) {
    int64_t count = shape_count(array->shape);
    REQUIRE(count > 0, error, "is empty: its shape is %s", shape_text(array->shape).text);
    for (int64_t k = 0; k < count; k++)
        if (isnan(array->values[k]))
            return refuse_nan(array->shape, k, error);
    return OTIS_OK;
}

otis_code array_read(const Source *source, bool is_vector, Pool *pool, Stack *stack,
                     otis_error *error) {
    Array array;
    TRY(read_any_format(source, is_vector, pool, &array, error));
    TRY(error_within(check_values(&array, error), error, "%s", source->whole));
    int rank = array.shape.rank;
    const int64_t *dims = array.shape.dims;
    if (rank == 3)
        *stack = (Stack){dims[0], dims[1], dims[2], array.values};
    else
        *stack = (Stack){1, rank > 0 ? dims[0] : 1, rank > 1 ? dims[1] : 1, array.values};
    return OTIS_OK;
}

void array_place(Array *array, ColumnMajor *next, const double *values, int64_t count) {
    int64_t dims[3] = {1, 1, 1};
    memcpy(dims, array->shape.dims, array->shape.rank * sizeof *dims);
    int64_t *index = next->index;
    for (int64_t k = 0; k < count; k++) {
        array->values[(index[0] * dims[1] + index[1]) * dims[2] + index[2]] = values[k];
        for (int axis = 0; axis < 3 && ++index[axis] == dims[axis]; axis++)
            index[axis] = 0;
    }
}
