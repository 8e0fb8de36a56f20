/* Reading datasets and attributes, of whatever type another program gave them. */
#include "io/hdf5_private.h"

#include <inttypes.h>
#include <string.h>

#include "core/text.h"

/* An open dataset or attribute. */
typedef struct {
    bool is_dataset;
    hid_t id;
    hid_t file_type;
    hid_t space;
    Hdf5Type type; /* the one that suits its values best */
    Shape shape;
    int64_t first; /* these two are the entries to read */
    int64_t count;
} Item;

static void item_close(Item *item) {
    hdf5_release(&item->space);
    hdf5_release(&item->file_type);
    hdf5_release(&item->id);
}

static otis_code within_item(otis_code code, const Hdf5File *file, const char *name,
                             otis_error *error) {
    return error_within(code, error, "%s: %s%s", file->path, kind_prefix(name), name);
}

static otis_code unreadable(otis_error *error) {
    return ERROR(error, OTIS_BAD_INPUT, "cannot be read: %s", hdf5_cause().text);
}

static otis_code find_shape(Item *item, otis_error *error) {
    hsize_t dims[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(item->space, dims, NULL);
    if (rank < 0)
        return unreadable(error);
    REQUIRE(rank <= COUNT_OF(item->shape.dims), error, "has %d dimensions, which is too many",
            rank);
    item->shape.rank = H5Sget_simple_extent_type(item->space) == H5S_NULL ? 1 : rank;
    for (int axis = 0; axis < rank; axis++)
        item->shape.dims[axis] = (int64_t)MIN(dims[axis], INT64_MAX);
    item->count = shape_count(item->shape);
    return OTIS_OK;
}

static bool is_unsigned(const Item *item, size_t size) {
    return H5Tget_sign(item->file_type) == H5T_SGN_NONE && H5Tget_size(item->file_type) == size;
}

static otis_code find_type(Item *item, otis_error *error) {
    switch (H5Tget_class(item->file_type)) {
    case H5T_FLOAT:
        item->type = HDF5_REAL;
        return OTIS_OK;
    case H5T_INTEGER:
    case H5T_ENUM: /* how h5py stores booleans */
        item->type = is_unsigned(item, 1) ? HDF5_BYTE : HDF5_INTEGER;
        return OTIS_OK;
    case H5T_STRING:
        item->type = HDF5_TEXT;
        return OTIS_OK;
    default:
        return ERROR(error, OTIS_BAD_INPUT, "holds neither plain numbers nor text");
    }
}

static otis_code item_open(Hdf5File *file, const char *name, Item *item, otis_error *error) {
    REQUIRE(hdf5_has(file, name), error, "is missing");
    item->is_dataset = is_dataset_name(name);
    AttributePlace place = hdf5_attribute_place(name);
    item->id = item->is_dataset
                   ? H5Oopen(file->id, name, H5P_DEFAULT)
                   : H5Aopen_by_name(file->id, place.owner, place.name, H5P_DEFAULT, H5P_DEFAULT);
    if (item->id < 0)
        return unreadable(error);
    REQUIRE(!item->is_dataset || H5Iget_type(item->id) == H5I_DATASET, error, "is not a dataset");
    item->file_type = item->is_dataset ? H5Dget_type(item->id) : H5Aget_type(item->id);
    item->space = item->is_dataset ? H5Dget_space(item->id) : H5Aget_space(item->id);
    TRY(find_shape(item, error));
    return find_type(item, error);
}

/* HDF5 would make up zeros, as many as the shape claims, for a dataset that was never written. */
static otis_code check_storage(const Item *item, otis_error *error) {
    if (!item->is_dataset || item->count == 0)
        return OTIS_OK;
    SCOPED_ID properties = H5Dget_create_plist(item->id);
    REQUIRE(H5Pget_layout(properties) == H5D_VIRTUAL || H5Dget_storage_size(item->id) > 0, error,
            "has the shape %s, but no data", shape_text(item->shape).text);
    REQUIRE(H5Pall_filters_avail(properties) != 0, error,
            "is compressed with a filter that this HDF5 lacks; use gzip");
    return OTIS_OK;
}

/* A run of entries in row-major order is a few boxes: the rest of a row, whole rows, and so on. */
static otis_code select_run(Item *item, int64_t first, int64_t count, otis_error *error) {
    REQUIRE(count <= item->count - first, error,
            "has %" PRId64 " entries, too few for entry %" PRId64, item->count, first + count - 1);
    const Shape shape = item->shape;
    bool whole = count == item->count;
    item->first = first;
    item->count = count;
    if (whole)
        return OTIS_OK;
    H5Sselect_none(item->space);
    for (int64_t at = first, end = first + count; at < end;) {
        hsize_t start[COUNT_OF(shape.dims)];
        hsize_t extent[COUNT_OF(shape.dims)];
        int64_t size = 1;
        for (int64_t axis = shape.rank - 1, stride = 1; axis >= 0; stride *= shape.dims[axis--]) {
            int64_t place = at / stride % shape.dims[axis];
            start[axis] = place;
            extent[axis] = size < stride ? 1 : MIN(shape.dims[axis] - place, (end - at) / stride);
            size *= (int64_t)extent[axis];
        }
        if (H5Sselect_hyperslab(item->space, H5S_SELECT_OR, start, NULL, extent, NULL) < 0)
            return unreadable(error);
        at += size;
    }
    return OTIS_OK;
}

/* Reads into a new array of `memory_type`. */
static otis_code item_read(const Item *item, hid_t memory_type, Pool *pool, void **data,
                           otis_error *error) {
    TRY(pool_allocate(pool, (void *)data, item->count, H5Tget_size(memory_type), error));
    if (item->count == 0)
        return OTIS_OK;
    bool whole = item->count == shape_count(item->shape);
    SCOPED_ID run =
        whole ? H5Scopy(item->space) : H5Screate_simple(1, &(hsize_t){item->count}, NULL);
    herr_t status = item->is_dataset
                        ? H5Dread(item->id, memory_type, run, item->space, H5P_DEFAULT, *data)
                        : H5Aread(item->id, memory_type, *data);
    return status < 0 ? unreadable(error) : OTIS_OK;
}

/* HDF5 would round and clip without a word, so these conversions are ours. */
static otis_code read_integers(const Item *item, Pool *pool, void **data, otis_error *error) {
    if (item->type == HDF5_REAL) {
        TRY(item_read(item, H5T_NATIVE_DOUBLE, pool, data, error));
        int64_t *values = *data;
        for (int64_t k = 0; k < item->count; k++) {
            double real;
            memcpy(&real, &values[k], sizeof real);
            REQUIRE(real_to_integer(real, &values[k]), error,
                    "entry %" PRId64 " is %.15g, where a whole number is needed", item->first + k,
                    real);
        }
        return OTIS_OK;
    }
    if (!is_unsigned(item, sizeof(uint64_t)))
        return item_read(item, H5T_NATIVE_INT64, pool, data, error);
    TRY(item_read(item, H5T_NATIVE_UINT64, pool, data, error));
    const uint64_t *values = *data;
    for (int64_t k = 0; k < item->count; k++)
        REQUIRE(values[k] <= INT64_MAX, error,
                "entry %" PRId64 " is %" PRIu64 ", too large for a signed 64-bit integer",
                item->first + k, values[k]);
    return OTIS_OK;
}

static otis_code read_bytes(const Item *item, Pool *pool, void **data, otis_error *error) {
    if (item->type == HDF5_BYTE)
        return item_read(item, H5T_NATIVE_UINT8, pool, data, error);
    TRY(read_integers(item, pool, data, error));
    const int64_t *values = *data;
    uint8_t *bytes = *data; /* narrowed in place */
    for (int64_t k = 0; k < item->count; k++) {
        REQUIRE(values[k] >= 0 && values[k] <= UINT8_MAX, error,
                "entry %" PRId64 " is %" PRId64 ", where 0 to 255 is needed", item->first + k,
                values[k]);
        bytes[k] = (uint8_t)values[k];
    }
    return OTIS_OK;
}

static otis_code read_variable_texts(const Item *item, Pool *pool, void **data, otis_error *error) {
    SCOPED_ID memory_type = hdf5_memory_type(HDF5_TEXT);
    H5Tset_cset(memory_type, H5Tget_cset(item->file_type));
    TRY(item_read(item, memory_type, pool, data, error));
    char **texts = *data;
    otis_code code = OTIS_OK;
    for (int64_t k = 0; k < item->count; k++) {
        char *original = texts[k];
        if (code == OTIS_OK)
            code = text_format(pool, &texts[k], error, "%s", original ? original : "");
        H5free_memory(original);
    }
    return code;
}

/* Converting to a type one byte longer adds the terminator and strips any padding. */
static otis_code read_fixed_texts(const Item *item, Pool *pool, void **data, otis_error *error) {
    size_t size = H5Tget_size(item->file_type) + 1;
    SCOPED_ID memory_type = H5Tcopy(H5T_C_S1);
    H5Tset_size(memory_type, size);
    H5Tset_cset(memory_type, H5Tget_cset(item->file_type));
    void *characters;
    char **texts;
    TRY(item_read(item, memory_type, pool, &characters, error));
    ALLOCATE(pool, texts, item->count, error);
    for (int64_t k = 0; k < item->count; k++)
        texts[k] = (char *)characters + k * size;
    *data = (void *)texts;
    return OTIS_OK;
}

static otis_code read_as(const Item *item, Hdf5Type type, Pool *pool, void **data,
                         otis_error *error) {
    REQUIRE(type == HDF5_TEXT || item->type != HDF5_TEXT, error,
            "holds text, where numbers are needed");
    REQUIRE(type != HDF5_TEXT || item->type == HDF5_TEXT, error,
            "holds numbers, where text is needed");
    TRY(check_storage(item, error));
    switch (type) {
    case HDF5_REAL:
        return item_read(item, H5T_NATIVE_DOUBLE, pool, data, error);
    case HDF5_INTEGER:
        return read_integers(item, pool, data, error);
    case HDF5_BYTE:
        return read_bytes(item, pool, data, error);
    default:
        if (H5Tis_variable_str(item->file_type) > 0)
            return read_variable_texts(item, pool, data, error);
        return read_fixed_texts(item, pool, data, error);
    }
}

otis_code hdf5_describe(Hdf5File *file, const char *name, Hdf5Type *type, Shape *shape,
                        otis_error *error) {
    SCOPED(item_close) Item item = {0};
    otis_code code = item_open(file, name, &item, error);
    *type = item.type;
    *shape = item.shape;
    return within_item(code, file, name, error);
}

otis_code hdf5_read(Hdf5File *file, const char *name, Hdf5Type type, Pool *pool, Shape *shape,
                    void *data, otis_error *error) {
    SCOPED(item_close) Item item = {0};
    void *array = NULL;
    otis_code code = item_open(file, name, &item, error);
    if (code == OTIS_OK)
        code = read_as(&item, type, pool, &array, error);
    memcpy(data, (const void *)&array, sizeof array);
    *shape = item.shape;
    return within_item(code, file, name, error);
}

otis_code hdf5_read_block(Hdf5File *file, const char *name, Hdf5Type type, int64_t first,
                          int64_t count, Pool *pool, void *data, otis_error *error) {
    SCOPED(item_close) Item item = {0};
    void *array = NULL;
    otis_code code = item_open(file, name, &item, error);
    if (code == OTIS_OK)
        code = select_run(&item, first, count, error);
    if (code == OTIS_OK)
        code = read_as(&item, type, pool, &array, error);
    memcpy(data, (const void *)&array, sizeof array);
    return within_item(code, file, name, error);
}

otis_code hdf5_read_exactly(Hdf5File *file, const char *name, Hdf5Type type, int64_t count,
                            Pool *pool, void *data, otis_error *error) {
    Shape shape;
    TRY(hdf5_read(file, name, type, pool, &shape, data, error));
    REQUIRE(shape_count(shape) == count, error, "%s: %s has %lld values, where %lld belong",
            hdf5_path(file), name, (long long)shape_count(shape), (long long)count);
    return OTIS_OK;
}

/* MATLAB writes a single value as an array of one. */
static otis_code read_single(Hdf5File *file, const char *name, Hdf5Type type, Pool *pool,
                             void *value, size_t size, otis_error *error) {
    Hdf5Type found;
    Shape shape;
    void *data;
    TRY(hdf5_describe(file, name, &found, &shape, error));
    REQUIRE(shape_count(shape) == 1, error, "%s: %s%s: has %s values, where one is needed",
            file->path, kind_prefix(name), name, shape_text(shape).text);
    TRY(hdf5_read(file, name, type, pool, &shape, (void *)&data, error));
    memcpy(value, data, size);
    return OTIS_OK;
}

otis_code hdf5_read_real(Hdf5File *file, const char *name, double *value, otis_error *error) {
    return read_single(file, name, HDF5_REAL, &file->pool, value, sizeof *value, error);
}

otis_code hdf5_read_integer(Hdf5File *file, const char *name, int64_t *value, otis_error *error) {
    return read_single(file, name, HDF5_INTEGER, &file->pool, value, sizeof *value, error);
}

otis_code hdf5_read_text(Hdf5File *file, const char *name, Pool *pool, const char **value,
                         otis_error *error) {
    return read_single(file, name, HDF5_TEXT, pool, (void *)value, sizeof *value, error);
}
