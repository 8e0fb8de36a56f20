#include "io/pairwise_file.h"

#include <stdio.h>
#include <string.h>

#include "core/settings.h"
#include "io/operand.h"
#include "io/option_attributes.h"

Shape pairwise_shape(const PairwiseFile *result) {
    if (result->alphas.count == 1)
        return (Shape){2, {result->rows, result->cols}};
    return (Shape){3, {result->alphas.count, result->rows, result->cols}};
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
    return hdf5_write_text(file, "checksum", checksum_text(result->checksum).text, error);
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

otis_code pairwise_file_write(Hdf5File *file, const PairwiseFile *result, const Collection *inputs,
                              otis_error *error) {
    TRY(write_attributes(file, result, error));
    if (result->alphas.count > 1)
        TRY(hdf5_write(file, "/alpha", HDF5_REAL, vector_shape(result->alphas.count),
                       result->alphas.values, error));
    TRY(write_captions(file, inputs, "/names", "/classes", error));
    if (result->input_count == 2)
        TRY(write_captions(file, inputs + 1, "/other_names", "/other_classes", error));
    return OTIS_OK;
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

static otis_code count_items(Hdf5File *file, const char *name, int64_t *count, otis_error *error) {
    Hdf5Type type;
    Shape shape;
    TRY(hdf5_describe(file, name, &type, &shape, error));
    *count = shape_count(shape);
    return OTIS_OK;
}

static otis_code read_shapes(Hdf5File *file, PairwiseFile *result, otis_error *error) {
    Hdf5Type type;
    Shape shape;
    TRY(hdf5_describe(file, "/values", &type, &shape, error));
    if (shape.rank >= 2) {
        result->rows = shape.dims[shape.rank - 2];
        result->cols = shape.dims[shape.rank - 1];
    }
    REQUIRE(shape_count(shape) > 0 && shape_count(shape) == shape_count(pairwise_shape(result)),
            error, "%s: /values is %s, which is not a matrix for each alpha", hdf5_path(file),
            shape_text(shape).text);
    int64_t statuses;
    TRY(count_items(file, "/status", &statuses, error));
    REQUIRE(statuses == shape_count(shape), error, "%s: /status and /values differ in size",
            hdf5_path(file));
    result->has_plans = hdf5_has(file, "/plans");
    if (!result->has_plans)
        return OTIS_OK;
    TRY(count_items(file, "/plans/pairs", &result->plan_count, error));
    result->plan_count /= 2;
    return count_items(file, "/plans/mass", &result->plan_entries, error);
}

static otis_code check_values(Hdf5File *file, Pool *pool, PairwiseFile *result, otis_error *error) {
    int64_t rows = result->alphas.count * result->rows;
    int64_t cols = result->cols;
    int64_t height = MAX(1, (1 << 20) / cols);
    for (int64_t first = 0; first < rows; first += height) {
        SCOPED(pool_free) Pool block = {0};
        int64_t count = MIN(height, rows - first);
        double *values;
        TRY(hdf5_read_block(file, "/values", HDF5_REAL, first * cols, count * cols, &block,
                            (void *)&values, error));
        for (int64_t k = 0; k < count; k++)
            result->checksum += pairwise_row_checksum(first + k, values + k * cols, cols);
    }
    const char *checksum;
    TRY(hdf5_read_text(file, "checksum", pool, &checksum, error));
    if (strcmp(checksum, checksum_text(result->checksum).text) != 0)
        return ERROR(error, OTIS_FAILED, "%s: /values does not match its checksum: it was changed",
                     hdf5_path(file));
    return OTIS_OK;
}

otis_code pairwise_file_read(Hdf5File *file, Pool *pool, PairwiseFile *result, otis_error *error) {
    *result = (PairwiseFile){0};
    REQUIRE(hdf5_has(file, "format"), error, "%s: is not a result of otis", hdf5_path(file));
    TRY(hdf5_check_format(file, PAIRWISE_FORMAT, error));
    TRY(read_attributes(file, pool, result, error));
    TRY(read_shapes(file, result, error));
    return check_values(file, pool, result, error);
}

otis_code pairwise_read_cell(Hdf5File *file, int64_t cell, double *value, int64_t *status,
                             otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    double *values;
    int64_t *statuses;
    TRY(hdf5_read_block(file, "/values", HDF5_REAL, cell, 1, &pool, (void *)&values, error));
    TRY(hdf5_read_block(file, "/status", HDF5_INTEGER, cell, 1, &pool, (void *)&statuses, error));
    *value = *values;
    *status = *statuses;
    return OTIS_OK;
}

/* An index that is out of range stays so. */
static int32_t narrow(int64_t index) {
    return (int32_t)MIN(MAX(index, INT32_MIN), INT32_MAX);
}

otis_code pairwise_read_plan(Hdf5File *file, int64_t number, int64_t pair[2], Buffer *entries,
                             otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    int64_t *spaces;
    int64_t *offsets;
    TRY(hdf5_read_block(file, "/plans/pairs", HDF5_INTEGER, 2 * number, 2, &pool, (void *)&spaces,
                        error));
    memcpy(pair, spaces, 2 * sizeof *pair);
    TRY(hdf5_read_block(file, "/plans/offsets", HDF5_INTEGER, number, 2, &pool, (void *)&offsets,
                        error));
    int64_t first = offsets[0];
    REQUIRE(first >= 0 && first <= offsets[1], error, "%s: /plans/offsets goes down at %lld",
            hdf5_path(file), (long long)number);
    int64_t count = offsets[1] - first;
    int64_t *row;
    int64_t *col;
    double *mass;
    TRY(hdf5_read_block(file, "/plans/row", HDF5_INTEGER, first, count, &pool, (void *)&row,
                        error));
    TRY(hdf5_read_block(file, "/plans/col", HDF5_INTEGER, first, count, &pool, (void *)&col,
                        error));
    TRY(hdf5_read_block(file, "/plans/mass", HDF5_REAL, first, count, &pool, (void *)&mass, error));
    for (int64_t e = 0; e < count; e++)
        TRY(buffer_append(entries, &(Entry){narrow(row[e]), narrow(col[e]), mass[e]}, sizeof(Entry),
                          error));
    return OTIS_OK;
}
