#include "io/csv.h"

#include <string.h>

#include "io/table.h"

otis_code csv_read(const char *path, bool is_vector, Pool *pool, Array *array, otis_error *error) {
    (void)is_vector;
    SCOPED(table_free) Table table = {0};
    TRY(table_read(path, TABLE_REALS, &table, error));
    REQUIRE(table.rows > 0, error, "%s: is empty", path);
    array->shape = (Shape){2, {table.rows, table.columns}};
    ALLOCATE(pool, array->values, table.rows * table.columns, error);
    memcpy(array->values, table.values.data, table.values.size);
    return OTIS_OK;
}
