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

typedef enum { FORMAT_TEXT, FORMAT_NPY, FORMAT_HDF5, FORMAT_MATLAB } Format;

static otis_code find_format(const char *path, Format *format, otis_error *error) {
    Magic magic;
    TRY(read_magic(path, &magic, error));
    for (int k = 0; k < COUNT_OF(UNREAD_FORMATS); k++)
        REQUIRE(!starts_with(&magic, UNREAD_FORMATS[k].magic), error, "%s: %s", path,
                UNREAD_FORMATS[k].advice);
    *format = starts_with(&magic, NPY_MAGIC) ? FORMAT_NPY : FORMAT_TEXT;
    if (*format != FORMAT_NPY && (hdf5_recognises(path) || is_named_hdf5(path)))
        *format = starts_with(&magic, "MATLAB 7.3") ? FORMAT_MATLAB : FORMAT_HDF5;
    return OTIS_OK;
}

bool array_is_text(const Source *source) {
    Format format;
    return find_format(source->path, &format, NULL) == OTIS_OK && format == FORMAT_TEXT;
}

static otis_code read_any_format(bool is_vector, Pool *pool, Array *array, otis_error *error) {
    const Source *source = array->source;
    const char *path = source->path;
    Format format;
    TRY(find_format(path, &format, error));
    if (format == FORMAT_HDF5 || format == FORMAT_MATLAB)
        return array_dataset_read(format == FORMAT_MATLAB, pool, array, error);
    REQUIRE(!source->name, error, "%s: holds just one array, so leave out ':%s'", path,
            source->name);
    if (format == FORMAT_NPY)
        return error_within(npy_read(path, pool, array, error), error, "%s", path);
    REQUIRE(array->portion.count == 0, error, "%s: is text here, but not for rank 0", path);
    TRY(csv_read(path, is_vector, pool, array, error));
    array_choose_entries(array);
    return OTIS_OK;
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
    REQUIRE(shape_count(array->shape) > 0, error, "is empty: its shape is %s",
            shape_text(array->shape).text);
    for (int64_t k = 0; k < array->count; k++)
        if (isnan(array->values[k]))
            return refuse_nan(array->shape, array->first + k, error);
    return OTIS_OK;
}

static Stack stack_of(const Array *array) {
    int rank = array->shape.rank;
    const int64_t *dims = array->shape.dims;
    if (rank == 3)
        return (Stack){dims[0], dims[1], dims[2], array->values};
    return (Stack){1, rank > 0 ? dims[0] : 1, rank > 1 ? dims[1] : 1, array->values};
}

/* A selection that is not of one matrix gets no entries, and is the caller's to refuse. */
void array_choose_entries(Array *array) {
    Stack stack = stack_of(array);
    int64_t begin;
    int64_t end;
    array->first = 0;
    array->count = array->portion.count == 0 ? shape_count(array->shape) : 0;
    if (array->portion.count == 0 ||
        source_select(array->source, stack.count, &begin, &end, NULL) != OTIS_OK ||
        end - begin != 1)
        return;
    RowRange own = portion_rows(array->portion, stack.rows);
    array->first = size_product(size_product(begin, stack.rows) + own.first, stack.cols);
    array->count = size_product(own.count, stack.cols);
}

static otis_code read_stack(Array array, bool is_vector, Pool *pool, Stack *stack,
                            otis_error *error) {
    TRY(read_any_format(is_vector, pool, &array, error));
    *stack = stack_of(&array);
    return error_within(check_values(&array, error), error, "%s", array.source->whole);
}

otis_code array_read(const Source *source, bool is_vector, Pool *pool, Stack *stack,
                     otis_error *error) {
    return read_stack((Array){.source = source}, is_vector, pool, stack, error);
}

otis_code array_read_rows(const Source *source, Portion portion, Pool *pool, Stack *stack,
                          otis_error *error) {
    return read_stack((Array){source, .portion = portion}, false, pool, stack, error);
}

void array_place(Array *array, ColumnMajor *next, const double *values, int64_t count) {
    int64_t dims[3] = {1, 1, 1};
    memcpy(dims, array->shape.dims, array->shape.rank * sizeof *dims);
    int64_t *index = next->index;
    for (int64_t k = 0; k < count; k++) {
        int64_t place = (index[0] * dims[1] + index[1]) * dims[2] + index[2] - array->first;
        if (place >= 0 && place < array->count)
            array->values[place] = values[k];
        for (int axis = 0; axis < 3 && ++index[axis] == dims[axis]; axis++)
            index[axis] = 0;
    }
}
