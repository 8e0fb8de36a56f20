#include "io/solve_file.h"

#include <math.h>

#include "core/settings.h"
#include "io/option_attributes.h"
#include "io/plan_file.h"

const char *const ROLE_NAMES[ROLES] = {"a", "b", "weights_a", "weights_b", "cost_matrix", "init"};

static uint64_t hash_reals(uint64_t seed, const double *values, int64_t count) {
    return count > 0 ? hash_bytes(seed, values, count * (int64_t)sizeof *values) : seed;
}

ChecksumText solve_file_checksum(const otis_solution *solution) {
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

static otis_code write_regularised(Hdf5File *file, const otis_regularised *found,
                                   otis_error *error) {
    TRY(hdf5_write_real(file, "/eps", found->eps, error));
    TRY(hdf5_write_real(file, "/regularised_value", found->value, error));
    TRY(hdf5_write_real(file, "/marginal_error", found->marginal_error, error));
    return hdf5_write_integer(file, "/iterations", found->iterations, error);
}

static otis_code write_solution(Hdf5File *file, const otis_solution *solution, otis_error *error) {
    int64_t dim = solution->map_dim;
    TRY(hdf5_write_real(file, "/value", solution->value, error));
    TRY(hdf5_write(file, "/status", HDF5_BYTE, (Shape){0}, &(uint8_t){solution->status}, error));
    if (solution->plan.mass)
        TRY(plan_file_write(file, &solution->plan, error));
    Shape dense = {2, {solution->plan.rows, solution->plan.cols}};
    TRY(write_reals(file, "/plan", dense, solution->dense_plan, error));
    if (solution->regularised.eps > 0)
        TRY(write_regularised(file, &solution->regularised, error));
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
    TRY(hdf5_write_text(file, "checksum", solve_file_checksum(&result->solution).text, error));
    TRY(write_solution(file, &result->solution, error));
    if (result->solution.u && result->settings.mass > 0)
        TRY(hdf5_write_real(file, "/multiplier", result->solution.multiplier, error));
    return write_mapped(file, &result->mapped, error);
}
