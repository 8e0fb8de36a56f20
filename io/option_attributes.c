#include "io/option_attributes.h"

#include <string.h>

#include "core/text.h"

static OptionText attribute_name(const Option *option) {
    OptionText name = {""};
    text_append(name.text, sizeof name.text, "%s", option->name);
    for (char *dash = strchr(name.text, '-'); dash; dash = strchr(dash, '-'))
        *dash = '_';
    return name;
}

static otis_code write_option(Hdf5File *file, const char *name, const Option *option,
                              const void *target, otis_error *error) {
    const void *field = (const char *)target + option->offset;
    switch (option->kind) {
    case OPTION_FLAG:
        return hdf5_write_integer(file, name, *(const bool *)field, error);
    case OPTION_INTEGER:
        return hdf5_write_integer(file, name, *(const int64_t *)field, error);
    case OPTION_REAL:
        return hdf5_write_real(file, name, *(const double *)field, error);
    case OPTION_REAL_LIST: {
        const RealList *list = field;
        return hdf5_write(file, name, HDF5_REAL, (Shape){1, {list->count}}, list->values, error);
    }
    case OPTION_CHOICE:
        return hdf5_write_text(file, name, option_value_text(option, target).text, error);
    default: {
        const char *text = *(const char *const *)field;
        return text ? hdf5_write_text(file, name, text, error) : OTIS_OK;
    }
    }
}

otis_code option_attributes_write(Hdf5File *file, const Option *options, const void *target,
                                  otis_error *error) {
    for (const Option *option = options; option->name; option++)
        TRY(write_option(file, attribute_name(option).text, option, target, error));
    return OTIS_OK;
}

static otis_code read_option(Hdf5File *file, const char *name, const Option *option, void *target,
                             Pool *pool, otis_error *error) {
    void *field = (char *)target + option->offset;
    switch (option->kind) {
    case OPTION_FLAG: {
        int64_t value;
        TRY(hdf5_read_integer(file, name, &value, error));
        *(bool *)field = value != 0;
        return OTIS_OK;
    }
    case OPTION_INTEGER:
        return hdf5_read_integer(file, name, field, error);
    case OPTION_REAL:
        return hdf5_read_real(file, name, field, error);
    case OPTION_REAL_LIST: {
        RealList *list = field;
        Shape shape;
        TRY(hdf5_read(file, name, HDF5_REAL, pool, &shape, (void *)&list->values, error));
        list->count = shape_count(shape);
        return OTIS_OK;
    }
    default: {
        const char *text;
        TRY(hdf5_read_text(file, name, pool, &text, error));
        return error_within(option_parse(option, text, target, pool, error), error, "%s",
                            hdf5_path(file));
    }
    }
}

otis_code option_attributes_read(Hdf5File *file, const Option *options, void *target, Pool *pool,
                                 otis_error *error) {
    for (const Option *option = options; option->name; option++) {
        OptionText name = attribute_name(option);
        if (hdf5_has(file, name.text))
            TRY(read_option(file, name.text, option, target, pool, error));
    }
    return error_within(options_check(options, target, error), error, "%s", hdf5_path(file));
}
