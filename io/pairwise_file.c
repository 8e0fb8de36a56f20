#include "io/pairwise_file.h"

#include <stdio.h>
#include <string.h>

#include "core/settings.h"
#include "io/operand.h"
#include "io/option_attributes.h"

static Shape shape_of_values(const PairwiseFile *result) {
    if (result->alphas.count == 1)
        return (Shape){2, {result->rows, result->cols}};
    return (Shape){3, {result->alphas.count, result->rows, result->cols}};
}

static ChecksumText checksum_of_values(const PairwiseFile *result) {
    if (!result->values)
        return checksum_text(result->checksum);
    uint64_t sum = 0;
    for (int64_t row = 0; row < result->alphas.count * result->rows; row++)
        sum += pairwise_row_checksum(row, result->values + row * result->cols, result->cols);
    return checksum_text(sum);
}

otis_code pairwise_file_reserve(Hdf5File *file, const PairwiseFile *result, int64_t *values_offset,
                                int64_t *status_offset, otis_error *error) {
    TRY(hdf5_reserve(file, "/values", HDF5_REAL, shape_of_values(result), values_offset, error));
    return hdf5_reserve(file, "/status", HDF5_BYTE, shape_of_values(result), status_offset, error);
}

static otis_code write_attributes(Hdf5File *file, const PairwiseFile *result, otis_error *error) {
    Shape per_input = vector_shape(result->input_count);
    Shape per_alpha = result->alphas.count == 1 ? (Shape){0} : vector_shape(result->alphas.count);
    const char *checksums[2] = {result->input_checksums[0].text, result->input_checksums[1].text};
    TRY(option_attributes_write(file, SETTINGS_OPTIONS, &result->settings, error));
    TRY(option_attributes_write(file, AS_OPTIONS, &result->as, error));
    TRY(hdf5_write_integer(file, "root", result->root, error));
    /* An attribute has room for 64 kB, and /alpha holds a longer list. */
    if (result->alphas.count <= 1000)
        TRY(hdf5_write(file, "alpha", HDF5_REAL, per_alpha, result->alphas.values, error));
    TRY(hdf5_write(file, "inputs", HDF5_TEXT, per_input, (const void *)result->inputs, error));
    TRY(hdf5_write(file, "input_checksums", HDF5_TEXT, per_input, (const void *)checksums, error));
    return hdf5_write_text(file, "checksum", checksum_of_values(result).text, error);
}

static otis_code write_captions(Hdf5File *file, const Collection *spaces, const char *names,
                                const char *classes, otis_error *error) {
    TRY(hdf5_write(file, names, HDF5_TEXT, vector_shape(spaces->count), (const void *)spaces->names,
                   error));
    if (!spaces->classes)
        return OTIS_OK;
    return hdf5_write(file, classes, HDF5_INTEGER, vector_shape(spaces->count), spaces->classes,
                      error);
}

static otis_code write_plans(Hdf5File *file, const PairwiseFile *result, otis_error *error) {
    const otis_plans *plans = &result->plans;
    Shape per_entry = vector_shape(plans->offsets[plans->count]);
    TRY(hdf5_write(file, "/plans/pairs", HDF5_INTEGER, (Shape){2, {plans->count, 2}}, plans->pairs,
                   error));
    TRY(hdf5_write(file, "/plans/offsets", HDF5_INTEGER, vector_shape(plans->count + 1),
                   plans->offsets, error));
    TRY(hdf5_write(file, "/plans/row", HDF5_INTEGER, per_entry, plans->row, error));
    TRY(hdf5_write(file, "/plans/col", HDF5_INTEGER, per_entry, plans->col, error));
    TRY(hdf5_write(file, "/plans/mass", HDF5_REAL, per_entry, plans->mass, error));
    if (result->alphas.count == 1)
        return OTIS_OK;
    SCOPED(pool_free) Pool pool = {0};
    int64_t *alpha_index;
    ALLOCATE(&pool, alpha_index, plans->count, error);
    for (int64_t k = 0; k < plans->count; k++)
        alpha_index[k] = k / (plans->count / result->alphas.count);
    return hdf5_write(file, "/plans/alpha_index", HDF5_INTEGER, vector_shape(plans->count),
                      alpha_index, error);
}

otis_code pairwise_file_write(Hdf5File *file, const PairwiseFile *result, const Collection *inputs,
                              otis_error *error) {
    TRY(write_attributes(file, result, error));
    if (result->values) {
        TRY(hdf5_write(file, "/values", HDF5_REAL, shape_of_values(result), result->values, error));
        TRY(hdf5_write(file, "/status", HDF5_BYTE, shape_of_values(result), result->status, error));
    }
    if (result->alphas.count > 1)
        TRY(hdf5_write(file, "/alpha", HDF5_REAL, vector_shape(result->alphas.count),
                       result->alphas.values, error));
    TRY(write_captions(file, inputs, "/names", "/classes", error));
    if (result->input_count == 2)
        TRY(write_captions(file, inputs + 1, "/other_names", "/other_classes", error));
    return result->plans.offsets ? write_plans(file, result, error) : OTIS_OK;
}

static otis_code read_attributes(Hdf5File *file, Pool *pool, PairwiseFile *result,
                                 otis_error *error) {
    Shape shape;
    char **inputs;
    char **checksums;
    result->settings = otis_default_settings();
    TRY(option_attributes_read(file, SETTINGS_OPTIONS, &result->settings, pool, error));
    TRY(option_attributes_read(file, AS_OPTIONS, &result->as, pool, error));
    TRY(hdf5_read(file, hdf5_has(file, "/alpha") ? "/alpha" : "alpha", HDF5_REAL, pool, &shape,
                  (void *)&result->alphas.values, error));
    result->alphas.count = shape_count(shape);
    int64_t root = 0;
    if (hdf5_has(file, "root"))
        TRY(hdf5_read_integer(file, "root", &root, error));
    result->root = root != 0;
    TRY(hdf5_read(file, "inputs", HDF5_TEXT, pool, &shape, (void *)&inputs, error));
    REQUIRE(shape_count(shape) == 1 || shape_count(shape) == 2, error,
            "%s: `inputs` must name one input or two", hdf5_path(file));
    result->input_count = (int)shape_count(shape);
    TRY(hdf5_read_exactly(file, "input_checksums", HDF5_TEXT, result->input_count, pool,
                          (void *)&checksums, error));
    for (int k = 0; k < result->input_count; k++) {
        result->inputs[k] = inputs[k];
        snprintf(result->input_checksums[k].text, sizeof(ChecksumText), "%s", checksums[k]);
    }
    return OTIS_OK;
}

static otis_code read_values(Hdf5File *file, Pool *pool, PairwiseFile *result, otis_error *error) {
    Shape shape;
    TRY(hdf5_read(file, "/values", HDF5_REAL, pool, &shape, (void *)&result->values, error));
    if (shape.rank >= 2) {
        result->rows = shape.dims[shape.rank - 2];
        result->cols = shape.dims[shape.rank - 1];
    }
    int64_t count = shape_count(shape);
    REQUIRE(count > 0 && count == shape_count(shape_of_values(result)), error,
            "%s: /values is %s, which is not a matrix for each alpha", hdf5_path(file),
            shape_text(shape).text);
    TRY(hdf5_read_exactly(file, "/status", HDF5_BYTE, count, pool, (void *)&result->status, error));
    const char *checksum;
    TRY(hdf5_read_text(file, "checksum", pool, &checksum, error));
    if (strcmp(checksum, checksum_of_values(result).text) != 0)
        return ERROR(error, OTIS_FAILED, "%s: /values does not match its checksum: it was changed",
                     hdf5_path(file));
    return OTIS_OK;
}

static otis_code read_plans(Hdf5File *file, Pool *pool, otis_plans *plans, otis_error *error) {
    Shape shape;
    TRY(hdf5_read(file, "/plans/pairs", HDF5_INTEGER, pool, &shape, (void *)&plans->pairs, error));
    plans->count = shape_count(shape) / 2;
    TRY(hdf5_read_exactly(file, "/plans/offsets", HDF5_INTEGER, plans->count + 1, pool,
                          (void *)&plans->offsets, error));
    for (int64_t k = 0; k <= plans->count; k++)
        REQUIRE(plans->offsets[k] >= (k > 0 ? plans->offsets[k - 1] : 0), error,
                "%s: /plans/offsets goes down at %lld", hdf5_path(file), (long long)k);
    int64_t entries = plans->offsets[plans->count];
    TRY(hdf5_read_exactly(file, "/plans/row", HDF5_INTEGER, entries, pool, (void *)&plans->row,
                          error));
    TRY(hdf5_read_exactly(file, "/plans/col", HDF5_INTEGER, entries, pool, (void *)&plans->col,
                          error));
    return hdf5_read_exactly(file, "/plans/mass", HDF5_REAL, entries, pool, (void *)&plans->mass,
                             error);
}

otis_code pairwise_file_read(Hdf5File *file, Pool *pool, PairwiseFile *result, otis_error *error) {
    *result = (PairwiseFile){0};
    REQUIRE(hdf5_has(file, "format"), error, "%s: is not a result of otis", hdf5_path(file));
    TRY(hdf5_check_format(file, PAIRWISE_FORMAT, error));
    TRY(read_attributes(file, pool, result, error));
    TRY(read_values(file, pool, result, error));
    return hdf5_has(file, "/plans") ? read_plans(file, pool, &result->plans, error) : OTIS_OK;
}
