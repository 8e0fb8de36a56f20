#include "io/matrix.h"

#include <inttypes.h>

#include "io/array.h"

static otis_code read_slice(const char *operand, bool is_vector, Pool *pool, Matrix *matrix,
                            otis_error *error) {
    Source source;
    Stack stack;
    int64_t begin;
    int64_t end;
    TRY(source_parse(operand, pool, &source, error));
    TRY(array_read(&source, is_vector, pool, &stack, error));
    TRY(source_select(&source, stack.count, &begin, &end, error));
    REQUIRE(end - begin == 1, error, "%s: is a stack of %" PRId64 " matrices; pick one, as in %s@0",
            operand, end - begin, source.whole);
    *matrix = (Matrix){stack.rows, stack.cols, stack.values + begin * stack.rows * stack.cols};
    return OTIS_OK;
}

otis_code matrix_read(const char *operand, Pool *pool, Matrix *matrix, otis_error *error) {
    return read_slice(operand, false, pool, matrix, error);
}

otis_code vector_read(const char *operand, Pool *pool, Matrix *vector, otis_error *error) {
    TRY(read_slice(operand, true, pool, vector, error));
    REQUIRE(vector->rows == 1 || vector->cols == 1, error,
            "%s: is %" PRId64 " x %" PRId64 ", where one row or one column is needed%s", operand,
            vector->rows, vector->cols,
            vector->cols == 2 ? "; leave out any index, and write decimals with a point" : "");
    vector->rows *= vector->cols;
    vector->cols = 1;
    return OTIS_OK;
}
