#include "io/solve_file.h"

#include <math.h>

#include "core/settings.h"
#include "io/option_attributes.h"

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
    if (solution->regularised.eps > 0 || solution->regularised.iterations > 0)
        TRY(write_regularised(file, &solution->regularised, error));
    if (!isnan(solution->bound))
        TRY(hdf5_write_real(file, "/bound", solution->bound, error));
    TRY(write_reals(file, "/v", vector_shape(solution->plan.cols), solution->v, error));
    TRY(write_reals(file, "/start_values", vector_shape(solution->start_count),
                    solution->start_values, error));
    TRY(write_reals(file, "/map/matrix", (Shape){2, {dim, dim}}, solution->map_matrix, error));
    return write_reals(file, "/map/shift", vector_shape(dim), solution->map_shift, error);
}

SolveRows solve_file_rows(const SolveFile *result) {
    const otis_solution *solution = &result->solution;
    const otis_plan *plan = &solution->plan;
    const otis_space *mapped = &result->mapped;
    int64_t n = MAX(plan->rows, mapped->size); /* a linear map has no plan */
    SolvePart part = result->part ? *result->part : (SolvePart){{0, n}, 0, plan->count};
    Shape per_entry = vector_shape(part.total_entries);
    RowRange entries = {part.first_entry, plan->count};
    const Hdf5Rows all[] = {
        {"/plan/row", HDF5_INTEGER, per_entry, entries, plan->row},
        {"/plan/col", HDF5_INTEGER, per_entry, entries, plan->col},
        {"/plan/mass", HDF5_REAL, per_entry, entries, plan->mass},
        {"/plan", HDF5_REAL, {2, {n, plan->cols}}, part.rows, solution->dense_plan},
        {"/u", HDF5_REAL, vector_shape(n), part.rows, solution->u},
        {"/mapped/coords", HDF5_REAL, {2, {n, mapped->coord_dim}}, part.rows, mapped->coords},
        {"/mapped/features", HDF5_REAL, {2, {n, mapped->feature_dim}}, part.rows, mapped->features},
        {"/mapped/labels", HDF5_INTEGER, {2, {n, mapped->label_dim}}, part.rows, mapped->labels},
    };
    SolveRows rows = {0};
    for (int k = 0; k < COUNT_OF(all); k++)
        if (all[k].data)
            rows.list[rows.count++] = all[k];
    return rows;
}

static otis_code write_rows(Hdf5File *file, const SolveFile *result, otis_error *error) {
    SolveRows rows = solve_file_rows(result);
    for (const Hdf5Rows *set = rows.list; set < rows.list + rows.count; set++)
        TRY(result->part
                ? hdf5_reserve(file, set->name, set->type, set->shape, &(int64_t){0}, error)
                : hdf5_write(file, set->name, set->type, set->shape, set->data, error));
    const otis_plan *plan = &result->solution.plan;
    return plan->mass ? hdf5_write(file, "plan/shape", HDF5_INTEGER, vector_shape(2),
                                   (int64_t[]){plan->rows, plan->cols}, error)
                      : OTIS_OK;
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
    return write_rows(file, result, error);
}
