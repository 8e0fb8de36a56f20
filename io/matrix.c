#include "io/matrix.h"

#include <inttypes.h>

#include "io/array.h"

static otis_code select_one(const char *operand, const Source *source, Stack stack, int64_t *slice,
                            otis_error *error) {
    int64_t end;
    TRY(source_select(source, stack.count, slice, &end, error));
    REQUIRE(end - *slice == 1, error,
            "%s: is a stack of %" PRId64 " matrices; pick one, as in %s@0", operand, end - *slice,
            source->whole);
    return OTIS_OK;
}

static otis_code read_slice(const char *operand, bool is_vector, Pool *pool, Matrix *matrix,
                            otis_error *error) {
    Source source;
    Stack stack;
    int64_t slice;
    TRY(source_parse(operand, pool, &source, error));
    TRY(array_read(&source, is_vector, pool, &stack, error));
    TRY(select_one(operand, &source, stack, &slice, error));
    *matrix = (Matrix){stack.rows, stack.cols, stack.values + slice * stack.rows * stack.cols};
    return OTIS_OK;
}

otis_code matrix_read_rows(const char *operand, Portion portion, Pool *pool, Matrix *matrix,
                           otis_error *error) {
    Source source;
    Stack stack;
    TRY(source_parse(operand, pool, &source, error));
    TRY(array_read_rows(&source, portion, pool, &stack, error));
    *matrix = (Matrix){stack.rows, stack.cols, stack.values};
    return select_one(operand, &source, stack, &(int64_t){0}, error);
}

bool matrix_is_text(const char *operand) {
    SCOPED(pool_free) Pool pool = {0};
    Source source;
    return source_parse(operand, &pool, &source, NULL) == OTIS_OK && array_is_text(&source);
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
