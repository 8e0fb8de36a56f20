#include "io/solve_file.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/settings.h"
#include "io/option_attributes.h"
#include "io/plan_file.h"

static const char *const ROLE_NAMES[ROLES] = {"a",         "b",           "weights_a",
                                              "weights_b", "cost_matrix", "init"};

static uint64_t hash_reals(uint64_t seed, const double *values, int64_t count) {
    return count > 0 ? hash_bytes(seed, values, count * (int64_t)sizeof *values) : seed;
}

/* The plan and the potentials need none, as they are checked against the value. */
static ChecksumText checksum_of_values(const otis_solution *solution) {
    uint64_t hash = hash_reals(0, &solution->value, 1);
    hash = hash_reals(hash, &solution->bound, !isnan(solution->bound));
    hash = hash_reals(hash, solution->start_values, solution->start_count);
    hash = hash_reals(hash, solution->map_matrix, solution->map_dim * solution->map_dim);
    return checksum_text(hash_reals(hash, solution->map_shift, solution->map_dim));
}

static otis_code write_inputs(Hdf5File *file, const SolveFile *result, otis_error *error) {
    const char *paths[ROLES];
    const char *roles[ROLES];
    const char *checksums[ROLES];
    int count = 0;
    for (int role = 0; role < ROLES; role++) {
        paths[count] = result->inputs[role];
        roles[count] = ROLE_NAMES[role];
        checksums[count] = result->input_checksums[role].text;
        count += result->inputs[role] != NULL;
    }
    Shape shape = vector_shape(count);
    TRY(hdf5_write(file, "inputs", HDF5_TEXT, shape, (const void *)paths, error));
    TRY(hdf5_write(file, "input_roles", HDF5_TEXT, shape, (const void *)roles, error));
    return hdf5_write(file, "input_checksums", HDF5_TEXT, shape, (const void *)checksums, error);
}

static otis_code write_reals(Hdf5File *file, const char *name, Shape shape, const double *values,
                             otis_error *error) {
    return values ? hdf5_write(file, name, HDF5_REAL, shape, values, error) : OTIS_OK;
}

static otis_code write_solution(Hdf5File *file, const otis_solution *solution, otis_error *error) {
    int64_t dim = solution->map_dim;
    TRY(hdf5_write_real(file, "/value", solution->value, error));
    TRY(hdf5_write(file, "/status", HDF5_BYTE, (Shape){0}, &(uint8_t){solution->status}, error));
    if (solution->plan.mass)
        TRY(plan_file_write(file, &solution->plan, error));
    if (!isnan(solution->bound))
        TRY(hdf5_write_real(file, "/bound", solution->bound, error));
    TRY(write_reals(file, "/u", vector_shape(solution->plan.rows), solution->u, error));
    TRY(write_reals(file, "/v", vector_shape(solution->plan.cols), solution->v, error));
    TRY(write_reals(file, "/start_values", vector_shape(solution->start_count),
                    solution->start_values, error));
    TRY(write_reals(file, "/map/matrix", (Shape){2, {dim, dim}}, solution->map_matrix, error));
    return write_reals(file, "/map/shift", vector_shape(dim), solution->map_shift, error);
}

static otis_code write_mapped(Hdf5File *file, const otis_space *mapped, otis_error *error) {
    int64_t size = mapped->size;
    TRY(write_reals(file, "/mapped/coords", (Shape){2, {size, mapped->coord_dim}}, mapped->coords,
                    error));
    TRY(write_reals(file, "/mapped/features", (Shape){2, {size, mapped->feature_dim}},
                    mapped->features, error));
    if (!mapped->labels)
        return OTIS_OK;
    return hdf5_write(file, "/mapped/labels", HDF5_INTEGER, (Shape){2, {size, mapped->label_dim}},
                      mapped->labels, error);
}

otis_code solve_file_write(Hdf5File *file, const SolveFile *result, otis_error *error) {
    TRY(option_attributes_write(file, SETTINGS_OPTIONS, &result->settings, error));
    TRY(option_attributes_write(file, AS_OPTIONS, &result->as, error));
    TRY(hdf5_write_real(file, "alpha", result->settings.alpha, error));
    TRY(hdf5_write_integer(file, "root", result->root, error));
    TRY(write_inputs(file, result, error));
    TRY(hdf5_write_text(file, "checksum", checksum_of_values(&result->solution).text, error));
    TRY(write_solution(file, &result->solution, error));
    if (result->solution.u && result->settings.mass > 0)
        TRY(hdf5_write_real(file, "/multiplier", result->solution.multiplier, error));
    return write_mapped(file, &result->mapped, error);
}

static otis_code read_inputs(Hdf5File *file, Pool *pool, SolveFile *result, otis_error *error) {
    Shape shape;
    char **paths;
    char **roles;
    char **checksums;
    TRY(hdf5_read(file, "inputs", HDF5_TEXT, pool, &shape, (void *)&paths, error));
    int64_t count = shape_count(shape);
    TRY(hdf5_read_exactly(file, "input_roles", HDF5_TEXT, count, pool, (void *)&roles, error));
    TRY(hdf5_read_exactly(file, "input_checksums", HDF5_TEXT, count, pool, (void *)&checksums,
                          error));
    for (int role = 0; role < ROLES; role++) {
        for (int64_t k = 0; k < count; k++) {
            if (strcmp(roles[k], ROLE_NAMES[role]) != 0)
                continue;
            result->inputs[role] = paths[k];
            snprintf(result->input_checksums[role].text, sizeof(ChecksumText), "%s", checksums[k]);
        }
    }
    int spaces = (result->inputs[ROLE_A] != NULL) + (result->inputs[ROLE_B] != NULL);
    REQUIRE(spaces == (result->inputs[ROLE_COST] ? 0 : 2), error,
            "%s: `input_roles` must name either two spaces or a cost matrix", hdf5_path(file));
    return OTIS_OK;
}

/* Leaves both alone if the dataset is absent. */
static otis_code read_vector(Hdf5File *file, const char *name, Pool *pool, int64_t *count,
                             double **values, otis_error *error) {
    if (!hdf5_has(file, name))
        return OTIS_OK;
    Shape shape;
    TRY(hdf5_read(file, name, HDF5_REAL, pool, &shape, (void *)values, error));
    *count = shape_count(shape);
    return OTIS_OK;
}

static otis_code read_reals(Hdf5File *file, const char *name, int64_t count, Pool *pool,
                            double **values, otis_error *error) {
    return hdf5_read_exactly(file, name, HDF5_REAL, count, pool, (void *)values, error);
}

static otis_code read_solution(Hdf5File *file, Pool *pool, otis_solution *solution,
                               otis_error *error) {
    int64_t status;
    TRY(hdf5_read_real(file, "/value", &solution->value, error));
    TRY(hdf5_read_integer(file, "/status", &status, error));
    solution->status = (otis_status)MIN(MAX(status, -1), UINT8_MAX);
    if (hdf5_has(file, "/plan"))
        TRY(plan_file_read(file, "/plan", pool, &solution->plan, error));
    if (hdf5_has(file, "/bound"))
        TRY(hdf5_read_real(file, "/bound", &solution->bound, error));
    if (hdf5_has(file, "/multiplier"))
        TRY(hdf5_read_real(file, "/multiplier", &solution->multiplier, error));
    if (hdf5_has(file, "/u")) {
        TRY(read_reals(file, "/u", solution->plan.rows, pool, &solution->u, error));
        TRY(read_reals(file, "/v", solution->plan.cols, pool, &solution->v, error));
    }
    TRY(read_vector(file, "/start_values", pool, &solution->start_count, &solution->start_values,
                    error));
    TRY(read_vector(file, "/map/shift", pool, &solution->map_dim, &solution->map_shift, error));
    int64_t cells = size_product(solution->map_dim, solution->map_dim);
    return cells > 0 ? read_reals(file, "/map/matrix", cells, pool, &solution->map_matrix, error)
                     : OTIS_OK;
}

otis_code solve_file_read(Hdf5File *file, Pool *pool, SolveFile *result, otis_error *error) {
    *result = (SolveFile){.settings = otis_default_settings(), .solution.bound = NAN};
    int64_t root;
    const char *checksum;
    TRY(hdf5_check_format(file, SOLVE_FORMAT, error));
    TRY(option_attributes_read(file, SETTINGS_OPTIONS, &result->settings, pool, error));
    TRY(option_attributes_read(file, AS_OPTIONS, &result->as, pool, error));
    TRY(hdf5_read_real(file, "alpha", &result->settings.alpha, error));
    TRY(hdf5_read_integer(file, "root", &root, error));
    result->root = root != 0;
    TRY(read_inputs(file, pool, result, error));
    TRY(read_solution(file, pool, &result->solution, error));
    TRY(hdf5_read_text(file, "checksum", pool, &checksum, error));
    if (strcmp(checksum, checksum_of_values(&result->solution).text) != 0)
        return ERROR(error, OTIS_FAILED,
                     "%s: its values do not match their checksum: one was changed",
                     hdf5_path(file));
    return OTIS_OK;
}
