#include "io/collection_file.h"

#include <inttypes.h>

#include "core/collection_arrays.h"
#include "core/text.h"

static const Hdf5Type FILE_TYPES[] = {
    [ITEM_REAL] = HDF5_REAL, [ITEM_INTEGER] = HDF5_INTEGER, [ITEM_TEXT] = HDF5_TEXT};

typedef struct {
    char text[32];
} DatasetName;

static DatasetName dataset_name(const CollectionArray *array) {
    DatasetName name = {"/"};
    text_append(name.text, sizeof name.text, "%s", array->name);
    return name;
}

otis_code collection_file_write(Hdf5File *file, const Collection *collection, otis_error *error) {
    for (const CollectionArray *array = COLLECTION_ARRAYS; array->name; array++) {
        const void *data = array_data(array, collection);
        if (!data)
            continue;
        Shape shape = {array->width == 1 ? 1 : 2,
                       {array_rows(array, collection), array_width(array, collection)}};
        TRY(hdf5_write(file, dataset_name(array).text, FILE_TYPES[array->type], shape, data,
                       error));
    }
    return OTIS_OK;
}

/* MATLAB has no vectors, only matrices of one row or one column. */
static bool is_vector(Shape shape) {
    return shape.rank < 2 || (shape.rank == 2 && (shape.dims[0] == 1 || shape.dims[1] == 1));
}

/* Whether the shape is n x n or N x n x n, and every space has n points. */
static bool is_matrix_per_space(Shape shape, const Collection *collection) {
    if (shape.rank < 2)
        return false;
    int64_t size = shape.dims[shape.rank - 1];
    for (int64_t k = 0; k < collection->count; k++)
        if (collection->offsets[k + 1] - collection->offsets[k] != size)
            return false;
    return shape.dims[shape.rank - 2] == size;
}

/* The columns of a dataset of this shape, or 0 if it does not agree with the offsets. */
static int64_t fitting_width(const CollectionArray *array, const Collection *collection,
                             Shape shape) {
    int64_t rows = array_rows(array, collection);
    if (shape.rank == 2 && shape.dims[0] == rows &&
        (!array->width || shape.dims[1] == array->width))
        return shape.dims[1];
    if (shape_count(shape) != rows)
        return 0;
    if (rows == 0)
        return array->width;
    if (array->extent == PER_POINT_PAIR && is_matrix_per_space(shape, collection))
        return 1;
    return is_vector(shape) && array->width <= 1 ? 1 : 0;
}

static otis_code refuse_shape(Hdf5File *file, const CollectionArray *array,
                              const Collection *collection, Shape shape, otis_error *error) {
    int64_t rows = array_rows(array, collection);
    const char *columns = array->width == 1 ? "" : array->width == 2 ? " x 2" : " rows";
    bool transposed = array->width != 1 && shape.rank == 2 && shape.dims[1] == rows;
    return ERROR(error, OTIS_BAD_INPUT, "%s: /%s has the shape %s, but %s call for %" PRId64 "%s%s",
                 hdf5_path(file), array->name, shape_text(shape).text,
                 array->extent == PER_EDGE ? "/edge_offsets" : "/offsets", rows, columns,
                 transposed ? "; transpose it (MATLAB and Julia write columns first)" : "");
}

/* The shape is checked first, so that a false one takes no memory. */
static otis_code read_array(Hdf5File *file, const CollectionArray *array, Collection *collection,
                            otis_error *error) {
    DatasetName name = dataset_name(array);
    if (!hdf5_has(file, name.text))
        return OTIS_OK;
    Hdf5Type type;
    Shape shape;
    TRY(hdf5_describe(file, name.text, &type, &shape, error));
    int64_t width = fitting_width(array, collection, shape);
    if (width == 0)
        return refuse_shape(file, array, collection, shape, error);
    void *data;
    TRY(hdf5_read(file, name.text, FILE_TYPES[array->type], &collection->pool, &shape,
                  (void *)&data, error));
    array_set(array, collection, data, width);
    return OTIS_OK;
}

static otis_code count_spaces(Hdf5File *file, Collection *collection, otis_error *error) {
    const char *path = hdf5_path(file);
    REQUIRE(hdf5_has(file, "/offsets"), error, "%s: not a collection: /offsets is missing", path);
    Hdf5Type type;
    Shape shape;
    TRY(hdf5_describe(file, "/offsets", &type, &shape, error));
    REQUIRE(is_vector(shape) && shape_count(shape) >= 2, error,
            "%s: /offsets has the shape %s; it must list 0 and then where each space ends", path,
            shape_text(shape).text);
    collection->count = shape_count(shape) - 1;
    return OTIS_OK;
}

/* /edge_offsets can be left out only where they are plain: one space has all the edges. */
static otis_code supply_edge_offsets(Hdf5File *file, Collection *collection, otis_error *error) {
    if (collection->edge_offsets || !hdf5_has(file, "/edges"))
        return OTIS_OK;
    REQUIRE(collection->count == 1, error,
            "%s: /edge_offsets is missing; it says which of /edges belong to each space",
            hdf5_path(file));
    Hdf5Type type;
    Shape shape;
    TRY(hdf5_describe(file, "/edges", &type, &shape, error));
    ALLOCATE(&collection->pool, collection->edge_offsets, 2, error);
    collection->edge_offsets[1] = shape_count(shape) / 2;
    return OTIS_OK;
}

otis_code collection_file_read(Hdf5File *file, Collection *collection, otis_error *error) {
    const char *path = hdf5_path(file);
    TRY(hdf5_check_format(file, COLLECTION_FORMAT, error));
    TRY(count_spaces(file, collection, error));
    const CollectionArray *array = COLLECTION_ARRAYS;
    for (; array->extent == PER_BOUNDARY; array++)
        TRY(read_array(file, array, collection, error));
    TRY(supply_edge_offsets(file, collection, error));
    TRY(error_within(collection_check_offsets(collection, error), error, "%s", path));
    for (; array->name; array++)
        TRY(read_array(file, array, collection, error));
    return error_within(collection_finish(collection, error), error, "%s", path);
}
