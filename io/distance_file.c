#include "io/distance_file.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/settings.h"
#include "core/text.h"
#include "io/matrix.h"
#include "io/option_attributes.h"
#include "io/pairwise_file.h"

/* Another program's rounding may take a distance this far below 0, as a share of the largest. */
static const double ROUNDING = 1e-9;

static otis_code refuse_value(const Distances *distances, int64_t cell, otis_error *error) {
    char layer[32] = "";
    int64_t row = cell / distances->cols;
    if (distances->layers > 1)
        text_append(layer, sizeof layer, "layer %" PRId64 ", ", row / distances->rows);
    return ERROR(error, OTIS_BAD_INPUT,
                 "%s: /values: %srow %" PRId64 ", column %" PRId64
                 " is %g, but a distance is finite and not negative",
                 hdf5_path(distances->file), layer, row % distances->rows, cell % distances->cols,
                 distances->values[cell]);
}

static otis_code check_values(const Distances *distances, int64_t count, otis_error *error) {
    double *values = distances->values;
    double largest = 0;
    for (int64_t k = 0; k < count; k++) {
        if (!isfinite(values[k]))
            return refuse_value(distances, k, error);
        largest = MAX(largest, values[k]);
    }
    for (int64_t k = 0; k < count; k++) {
        if (values[k] < -ROUNDING * largest)
            return refuse_value(distances, k, error);
        values[k] = MAX(values[k], 0);
    }
    return OTIS_OK;
}

static otis_code read_values(Distances *distances, otis_error *error) {
    Shape shape;
    TRY(hdf5_read(distances->file, "/values", HDF5_REAL, &distances->values_pool, &shape,
                  (void *)&distances->values, error));
    bool fits = shape.rank >= 2 && shape_count(shape) > 0;
    for (int k = 0; k < shape.rank; k++)
        fits = fits && shape.dims[k] < INT32_MAX / 2;
    REQUIRE(fits, error, "%s: /values is %s, which is neither a matrix nor a stack of them",
            hdf5_path(distances->file), shape_text(shape).text);
    distances->layers = shape.rank == 3 ? (int32_t)shape.dims[0] : 1;
    distances->rows = (int32_t)shape.dims[shape.rank - 2];
    distances->cols = (int32_t)shape.dims[shape.rank - 1];
    return check_values(distances, shape_count(shape), error);
}

/* Leaves the pointer as it is if the file has no such item. */
static otis_code read_optional(Hdf5File *file, const char *name, Hdf5Type type, int64_t count,
                               Pool *pool, void *data, otis_error *error) {
    if (!hdf5_has(file, name))
        return OTIS_OK;
    return hdf5_read_exactly(file, name, type, count, pool, data, error);
}

static otis_code read_distances(const char *path, Distances *distances, otis_error *error) {
    TRY(hdf5_open(path, &distances->file, error));
    Hdf5File *file = distances->file;
    Pool *pool = &distances->pool;
    TRY(hdf5_check_format(file, PAIRWISE_FORMAT, error));
    TRY(read_values(distances, error));
    TRY(read_optional(file, hdf5_has(file, "/alpha") ? "/alpha" : "alpha", HDF5_REAL,
                      distances->layers, pool, (void *)&distances->alphas, error));
    return read_optional(file, "/names", HDF5_TEXT, distances->rows, pool,
                         (void *)&distances->names, error);
}

static otis_code read_own_classes(Distances *distances, otis_error *error) {
    return read_optional(distances->file, "/classes", HDF5_INTEGER, distances->rows,
                         &distances->pool, (void *)&distances->classes, error);
}

static otis_code read_given_classes(const char *operand, Distances *training, otis_error *error) {
    Matrix given;
    TRY(vector_read(operand, &training->pool, &given, error));
    REQUIRE(given.rows == training->rows, error, "%s: has %" PRId64 " classes, for %d spaces",
            operand, given.rows, training->rows);
    ALLOCATE(&training->pool, training->classes, given.rows, error);
    for (int64_t k = 0; k < given.rows; k++)
        REQUIRE(real_to_integer(given.values[k], training->classes + k), error,
                "%s: entry %" PRId64 " is %.15g, but a class is a whole number", operand, k,
                given.values[k]);
    return OTIS_OK;
}

/* The checksums of the collections of the rows and of the columns; NULL if the file has none. */
static otis_code read_checksums(Hdf5File *file, Pool *pool, const char *checksums[2],
                                otis_error *error) {
    checksums[0] = checksums[1] = NULL;
    if (!hdf5_has(file, "input_checksums"))
        return OTIS_OK;
    Shape shape;
    char **texts;
    TRY(hdf5_read(file, "input_checksums", HDF5_TEXT, pool, &shape, (void *)&texts, error));
    if (shape_count(shape) > 0) {
        checksums[0] = texts[0];
        checksums[1] = texts[shape_count(shape) - 1];
    }
    return OTIS_OK;
}

static void symmetrise(double *matrix, int64_t size) {
    for (int64_t i = 0; i < size; i++) {
        for (int64_t j = 0; j < i; j++) {
            double *below = matrix + i * size + j;
            double *above = matrix + j * size + i;
            if (*below != *above)
                *below = *above = *below / 2 + *above / 2;
        }
    }
}

otis_code distances_read_training(const char *path, const char *classes, Distances *training,
                                  otis_error *error) {
    TRY(read_distances(path, training, error));
    int64_t size = training->rows;
    const char *checksums[2];
    TRY(read_checksums(training->file, &training->pool, checksums, error));
    REQUIRE(training->cols == size && (!checksums[0] || strcmp(checksums[0], checksums[1]) == 0),
            error,
            "%s: compares %d spaces with %d others; train on all pairs of one collection, and "
            "give queries to --predict",
            path, training->rows, training->cols);
    TRY(classes ? read_given_classes(classes, training, error) : read_own_classes(training, error));
    REQUIRE(training->classes, error, "%s: has no /classes; give them with --classes", path);
    for (int32_t layer = 0; layer < training->layers; layer++)
        symmetrise(training->values + layer * size * size, size);
    return OTIS_OK;
}

/* Checksums are of content, and so they outrank names, which may come from a file's own name. */
static otis_code check_columns(const Distances *training, Distances *queries, otis_error *error) {
    const char *path = hdf5_path(queries->file);
    const char *training_path = hdf5_path(training->file);
    REQUIRE(queries->cols == training->rows, error, "%s: has %d columns, but %s has %d spaces",
            path, queries->cols, training_path, training->rows);
    const char *own[2];
    const char *expected[2];
    TRY(read_checksums(queries->file, &queries->pool, own, error));
    TRY(read_checksums(training->file, &queries->pool, expected, error));
    if (own[1] && expected[0]) {
        REQUIRE(strcmp(own[1], expected[0]) == 0, error,
                "%s: its columns are not the spaces of %s, in their order", path, training_path);
        return OTIS_OK;
    }
    char **names = NULL;
    TRY(read_optional(queries->file, "/other_names", HDF5_TEXT, queries->cols, &queries->pool,
                      (void *)&names, error));
    for (int32_t k = 0; names && training->names && k < queries->cols; k++)
        REQUIRE(strcmp(names[k], training->names[k]) == 0, error,
                "%s: column %d is '%s', but space %d of %s is '%s'", path, k, names[k], k,
                training_path, training->names[k]);
    return OTIS_OK;
}

static otis_code check_layers(const Distances *training, const Distances *queries,
                              otis_error *error) {
    const char *path = hdf5_path(queries->file);
    REQUIRE(queries->layers == training->layers, error, "%s: has %d layer%s, but %s has %d", path,
            queries->layers, plural(queries->layers), hdf5_path(training->file), training->layers);
    for (int32_t k = 0; queries->alphas && training->alphas && k < queries->layers; k++)
        REQUIRE(queries->alphas[k] == training->alphas[k], error,
                "%s: layer %d has alpha %g, but in %s it has %g", path, k, queries->alphas[k],
                hdf5_path(training->file), training->alphas[k]);
    return OTIS_OK;
}

/* These change how hard a value is sought, and not what it means. */
static bool is_effort(const Option *option) {
    static const char *const NAMES[] = {"starts", "seed", "tol", "max-iter"};
    for (int k = 0; k < COUNT_OF(NAMES); k++)
        if (strcmp(option->name, NAMES[k]) == 0)
            return true;
    return false;
}

/* `own` has the training file's values beforehand, so that a silent file agrees with it. */
static otis_code check_options(const Option *options, void *expected, void *own,
                               const Distances *training, Distances *queries, otis_error *error) {
    TRY(option_attributes_read(training->file, options, expected, &queries->pool, error));
    TRY(option_attributes_read(training->file, options, own, &queries->pool, error));
    TRY(option_attributes_read(queries->file, options, own, &queries->pool, error));
    for (const Option *option = options; option->name; option++)
        REQUIRE(is_effort(option) || options_checksum(0, (Option[]){*option, {0}}, own) ==
                                         options_checksum(0, (Option[]){*option, {0}}, expected),
                error, "%s: was computed with another --%s than %s", hdf5_path(queries->file),
                option->name, hdf5_path(training->file));
    return OTIS_OK;
}

static otis_code check_settings(const Distances *training, Distances *queries, otis_error *error) {
    static const Option ROOT_OPTIONS[] = {{"root", OPTION_FLAG, .offset = 0}, {0}};
    if (!hdf5_has(training->file, "format"))
        return OTIS_OK;
    otis_settings settings[2] = {otis_default_settings(), otis_default_settings()};
    bool roots[2] = {false, false};
    TRY(check_options(SETTINGS_OPTIONS, settings, settings + 1, training, queries, error));
    return check_options(ROOT_OPTIONS, roots, roots + 1, training, queries, error);
}

otis_code distances_read_queries(const char *path, const Distances *training, Distances *queries,
                                 otis_error *error) {
    TRY(read_distances(path, queries, error));
    TRY(check_columns(training, queries, error));
    TRY(check_settings(training, queries, error));
    TRY(check_layers(training, queries, error));
    return read_own_classes(queries, error);
}

void distances_free(Distances *distances) {
    hdf5_close(&distances->file);
    pool_free(&distances->values_pool);
    pool_free(&distances->pool);
}
