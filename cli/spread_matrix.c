#include "cli/spread_matrix.h"

#include <inttypes.h>
#include <string.h>

#include "core/hash.h"

enum { PIECE_BYTES = 1 << 20 };

/* Where a rank's rows are among the bytes of the whole. */
static RowRange bytes_of(const Team *team, int rank, Matrix matrix) {
    RowRange rows = portion_rows((Portion){rank, team->size}, matrix.rows);
    int64_t row_bytes = matrix.cols * (int64_t)sizeof(double);
    return (RowRange){rows.first * row_bytes, rows.count * row_bytes};
}

static Matrix first_ranks_shape(const Team *team, Matrix matrix) {
    matrix.values = NULL;
    team_broadcast(team, &matrix, sizeof matrix, 0);
    return matrix;
}

static otis_code deal_out(const Team *team, const char *operand, Pool *pool, Matrix *matrix,
                          otis_error *error) {
    SCOPED(pool_free) Pool scratch = {0};
    Matrix whole = {0};
    TRY(team_agree(team, team->rank == 0 ? matrix_read(operand, &scratch, &whole, error) : OTIS_OK,
                   error));
    *matrix = first_ranks_shape(team, whole);
    int64_t size = bytes_of(team, team->rank, *matrix).count;
    TRY(team_agree(team, pool_allocate(pool, (void *)&matrix->values, size, 1, error), error));
    if (!whole.values) {
        team_pass(team, matrix->values, size, 0, team->rank);
        return OTIS_OK;
    }
    memcpy(matrix->values, whole.values, size);
    for (int rank = 1; rank < team->size; rank++) {
        RowRange bytes = bytes_of(team, rank, whole);
        team_pass(team, (char *)whole.values + bytes.first, bytes.count, 0, rank);
    }
    return OTIS_OK;
}

static otis_code check_alike(const Team *team, const char *operand, Matrix matrix,
                             otis_error *error) {
    Matrix first = first_ranks_shape(team, matrix);
    REQUIRE(matrix.rows == first.rows && matrix.cols == first.cols, error,
            "%s: is %" PRId64 " x %" PRId64 " for rank 0 and %" PRId64 " x %" PRId64
            " for rank %d; every rank must see the same file",
            operand, first.rows, first.cols, matrix.rows, matrix.cols, team->rank);
    return OTIS_OK;
}

otis_code spread_matrix_read(const Team *team, const char *operand, Pool *pool, Matrix *matrix,
                             otis_error *error) {
    if (team->size == 1)
        return matrix_read(operand, pool, matrix, error);
    bool is_text = team->rank == 0 && matrix_is_text(operand);
    team_broadcast(team, &is_text, sizeof is_text, 0);
    if (is_text)
        return deal_out(team, operand, pool, matrix, error);
    TRY(team_agree(team, matrix_read_rows(operand, team_portion(team), pool, matrix, error),
                   error));
    return team_agree(team, check_alike(team, operand, *matrix, error), error);
}

/* The hash cannot be put together from those of parts, so the rows pass through rank 0. */
otis_code spread_matrix_hash(const Team *team, Matrix matrix, uint64_t *hash, otis_error *error) {
    SCOPED(running_hash_free) RunningHash running = {0};
    SCOPED(buffer_free) Buffer piece = {0};
    TRY(team_agree(team, running_hash_begin(&running, *hash, error), error));
    TRY(team_agree(team, buffer_resize(&piece, PIECE_BYTES, error), error));
    for (int rank = 0; rank < team->size; rank++) {
        int64_t size = bytes_of(team, rank, matrix).count;
        for (int64_t at = 0; at < size; at += PIECE_BYTES) {
            void *bytes = rank == team->rank ? (char *)matrix.values + at : piece.data;
            team_pass(team, bytes, MIN(size - at, PIECE_BYTES), rank, 0);
            if (team->rank == 0)
                running_hash_add(&running, bytes, MIN(size - at, PIECE_BYTES));
        }
    }
    *hash = running_hash_value(&running);
    team_broadcast(team, hash, sizeof *hash, 0);
    return OTIS_OK;
}
