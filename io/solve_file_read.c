#include "io/solve_file.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/plan.h"
#include "core/settings.h"
#include "io/option_attributes.h"
#include "io/plan_file.h"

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

static otis_code read_plan(Hdf5File *file, Pool *pool, otis_plan *plan, otis_error *error) {
    Hdf5Type type;
    Shape shape;
    if (hdf5_describe(file, "/plan", &type, &shape, NULL) != OTIS_OK)
        return plan_file_read(file, "/plan", pool, plan, error);
    SCOPED(pool_free) Pool scratch = {0};
    double *dense;
    TRY(hdf5_read(file, "/plan", HDF5_REAL, &scratch, &shape, (void *)&dense, error));
    REQUIRE(shape.rank == 2, error, "%s: /plan is not a matrix", hdf5_path(file));
    *plan = (otis_plan){shape.dims[0], shape.dims[1], .count = 0};
    return plan_from_dense(dense, pool, plan, error);
}

/* Where the plan was left out, they give its shape. */
static otis_code read_potentials(Hdf5File *file, Pool *pool, otis_solution *solution,
                                 otis_error *error) {
    otis_plan *plan = &solution->plan;
    if (!plan->mass) {
        TRY(read_vector(file, "/u", pool, &plan->rows, &solution->u, error));
        TRY(read_vector(file, "/v", pool, &plan->cols, &solution->v, error));
        return OTIS_OK;
    }
    TRY(read_reals(file, "/u", plan->rows, pool, &solution->u, error));
    return read_reals(file, "/v", plan->cols, pool, &solution->v, error);
}

static otis_code read_solution(Hdf5File *file, Pool *pool, otis_solution *solution,
                               otis_error *error) {
    int64_t status;
    TRY(hdf5_read_real(file, "/value", &solution->value, error));
    TRY(hdf5_read_integer(file, "/status", &status, error));
    solution->status = (otis_status)MIN(MAX(status, -1), UINT8_MAX);
    if (hdf5_has(file, "/plan"))
        TRY(read_plan(file, pool, &solution->plan, error));
    if (hdf5_has(file, "/eps"))
        TRY(hdf5_read_real(file, "/eps", &solution->regularised.eps, error));
    if (hdf5_has(file, "/bound"))
        TRY(hdf5_read_real(file, "/bound", &solution->bound, error));
    if (hdf5_has(file, "/multiplier"))
        TRY(hdf5_read_real(file, "/multiplier", &solution->multiplier, error));
    if (hdf5_has(file, "/u"))
        TRY(read_potentials(file, pool, solution, error));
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
    if (strcmp(checksum, solve_file_checksum(&result->solution).text) != 0)
        return ERROR(error, OTIS_FAILED,
                     "%s: its values do not match their checksum: one was changed",
                     hdf5_path(file));
    return OTIS_OK;
}
