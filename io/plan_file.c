#include "io/plan_file.h"

#include "core/plan.h"
#include "core/text.h"
#include "io/matrix.h"
#include "io/source.h"

typedef struct {
    char text[256];
} Name;

static Name name_in(const char *group, const char *member) {
    Name name = {""};
    text_append(name.text, sizeof name.text, "%s/%s", group, member);
    return name;
}

otis_code plan_file_read(Hdf5File *file, const char *group, Pool *pool, otis_plan *plan,
                         otis_error *error) {
    Shape shape;
    TRY(hdf5_read(file, name_in(group, "mass").text, HDF5_REAL, pool, &shape, (void *)&plan->mass,
                  error));
    plan->count = shape_count(shape);
    TRY(hdf5_read_exactly(file, name_in(group, "row").text, HDF5_INTEGER, plan->count, pool,
                          (void *)&plan->row, error));
    TRY(hdf5_read_exactly(file, name_in(group, "col").text, HDF5_INTEGER, plan->count, pool,
                          (void *)&plan->col, error));
    Name attribute = name_in(group, "shape");
    if (!hdf5_has(file, attribute.text + 1))
        return OTIS_OK;
    int64_t *dims;
    TRY(hdf5_read_exactly(file, attribute.text + 1, HDF5_INTEGER, 2, pool, (void *)&dims, error));
    plan->rows = dims[0];
    plan->cols = dims[1];
    return OTIS_OK;
}

static otis_code read_dense(const char *operand, Pool *pool, otis_plan *plan, otis_error *error) {
    SCOPED(pool_free) Pool scratch = {0};
    Matrix dense;
    TRY(matrix_read(operand, &scratch, &dense, error));
    *plan = (otis_plan){dense.rows, dense.cols, .count = 0};
    return plan_from_dense(dense.values, pool, plan, error);
}

static bool is_dataset(Hdf5File *file, const char *name) {
    Hdf5Type type;
    Shape shape;
    return hdf5_describe(file, name, &type, &shape, NULL) == OTIS_OK;
}

otis_code plan_operand_read(const char *operand, Pool *pool, otis_plan *plan, otis_error *error) {
    Source source;
    TRY(source_parse(operand, pool, &source, error));
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    if (source.selection || hdf5_open(source.path, &file, NULL) != OTIS_OK)
        return read_dense(operand, pool, plan, error);
    Name name = name_in("", source.name ? source.name + (*source.name == '/') : "plan");
    if (is_dataset(file, name.text)) {
        char *dataset;
        TRY(text_format(pool, &dataset, error, "%s:%s", source.path, name.text));
        return read_dense(dataset, pool, plan, error);
    }
    if (hdf5_has(file, name.text))
        return plan_file_read(file, name.text, pool, plan, error);
    if (!source.name && hdf5_has(file, "/mass"))
        return plan_file_read(file, "", pool, plan, error);
    return read_dense(operand, pool, plan, error);
}
