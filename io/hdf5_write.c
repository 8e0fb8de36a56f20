/* Writing datasets and attributes. No object has a time stamp, so equal data make equal files. */
#include "io/hdf5_private.h"

#include <string.h>

#include "core/text.h"

static otis_code cannot_write(const Hdf5File *file, const char *name, otis_error *error) {
    return ERROR(error, OTIS_FAILED, "%s: cannot write %s%s: %s", file->path, kind_prefix(name),
                 name, hdf5_cause().text);
}

static hid_t without_times(hid_t property_class) {
    hid_t properties = H5Pcreate(property_class);
    H5Pset_obj_track_times(properties, false);
    return properties;
}

/* HDF5 could make them by itself, but only with time stamps. */
static otis_code make_groups(Hdf5File *file, const char *name, otis_error *error) {
    SCOPED_ID properties = without_times(H5P_GROUP_CREATE);
    for (const char *end = strchr(name + 1, '/'); end; end = strchr(end + 1, '/')) {
        char *group_name;
        TRY(text_format(&file->pool, &group_name, error, "%.*s", (int)(end - name), name));
        if (hdf5_has(file, group_name))
            continue;
        SCOPED_ID group = H5Gcreate2(file->id, group_name, H5P_DEFAULT, properties, H5P_DEFAULT);
        if (group < 0)
            return cannot_write(file, group_name, error);
    }
    return OTIS_OK;
}

static otis_code write_dataset(Hdf5File *file, const char *name, hid_t type, hid_t space,
                               const void *data, otis_error *error) {
    TRY(make_groups(file, name, error));
    SCOPED_ID properties = without_times(H5P_DATASET_CREATE);
    SCOPED_ID dataset =
        H5Dcreate2(file->id, name, type, space, H5P_DEFAULT, properties, H5P_DEFAULT);
    if (dataset < 0 || (data && H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) < 0))
        return cannot_write(file, name, error);
    /* Small data are written only as the dataset closes. */
    hid_t closing = dataset;
    dataset = H5I_INVALID_HID; // NOLINT(clang-analyzer-deadcode.DeadStores): its cleanup reads it
    return H5Dclose(closing) < 0 ? cannot_write(file, name, error) : OTIS_OK;
}

static otis_code write_attribute(Hdf5File *file, const char *name, hid_t type, hid_t space,
                                 const void *data, otis_error *error) {
    AttributePlace place = hdf5_attribute_place(name);
    SCOPED_ID owner = H5Oopen(file->id, place.owner, H5P_DEFAULT);
    if (owner < 0 || (hdf5_has(file, name) && H5Adelete(owner, place.name) < 0))
        return cannot_write(file, name, error);
    SCOPED_ID attribute = H5Acreate2(owner, place.name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    if (attribute < 0 || (data && H5Awrite(attribute, type, data) < 0))
        return cannot_write(file, name, error);
    return OTIS_OK;
}

static hid_t space_of(Shape shape) {
    hsize_t dims[COUNT_OF(shape.dims)] = {0};
    for (int axis = 0; axis < shape.rank; axis++)
        dims[axis] = shape.dims[axis];
    return shape.rank ? H5Screate_simple(shape.rank, dims, NULL) : H5Screate(H5S_SCALAR);
}

otis_code hdf5_reserve(Hdf5File *file, const char *name, Hdf5Type type, Shape shape,
                       int64_t *offset, otis_error *error) {
    *offset = 0;
    if (shape_count(shape) == 0)
        return hdf5_write(file, name, type, shape, NULL, error);
    TRY(make_groups(file, name, error));
    SCOPED_ID space = space_of(shape);
    SCOPED_ID memory_type = hdf5_memory_type(type);
    SCOPED_ID properties = without_times(H5P_DATASET_CREATE);
    H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
    SCOPED_ID dataset =
        H5Dcreate2(file->id, name, memory_type, space, H5P_DEFAULT, properties, H5P_DEFAULT);
    haddr_t address = dataset < 0 ? HADDR_UNDEF : H5Dget_offset(dataset);
    *offset = (int64_t)address;
    return address == HADDR_UNDEF ? cannot_write(file, name, error) : OTIS_OK;
}

const char *hdf5_temporary_path(const Hdf5File *file) {
    return file->output.temporary;
}

otis_code hdf5_write(Hdf5File *file, const char *name, Hdf5Type type, Shape shape, const void *data,
                     otis_error *error) {
    SCOPED_ID space = space_of(shape);
    SCOPED_ID memory_type = hdf5_memory_type(type);
    if (shape_count(shape) == 0)
        data = NULL;
    if (is_dataset_name(name))
        return write_dataset(file, name, memory_type, space, data, error);
    return write_attribute(file, name, memory_type, space, data, error);
}

otis_code hdf5_write_real(Hdf5File *file, const char *name, double value, otis_error *error) {
    return hdf5_write(file, name, HDF5_REAL, (Shape){0}, &value, error);
}

otis_code hdf5_write_integer(Hdf5File *file, const char *name, int64_t value, otis_error *error) {
    return hdf5_write(file, name, HDF5_INTEGER, (Shape){0}, &value, error);
}

otis_code hdf5_write_text(Hdf5File *file, const char *name, const char *value, otis_error *error) {
    return hdf5_write(file, name, HDF5_TEXT, (Shape){0}, (const void *)&value, error);
}
