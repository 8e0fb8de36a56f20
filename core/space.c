#include "core/space.h"

#include <inttypes.h>
#include <math.h>

#include "core/memory.h"

static otis_code check_width(const char *name, const void *matrix, int64_t rows, int64_t columns,
                             otis_error *error) {
    bool fits = columns >= 1 && size_product(rows, columns) < INT64_MAX / (int64_t)sizeof(double);
    REQUIRE(!matrix || fits, error, "%s cannot have %" PRId64 " columns", name, columns);
    return OTIS_OK;
}

static otis_code check_matrix(const char *name, const double *matrix, int64_t rows, int64_t columns,
                              otis_error *error) {
    TRY(check_width(name, matrix, rows, columns, error));
    for (int64_t k = 0; matrix && k < rows * columns; k++)
        REQUIRE(isfinite(matrix[k]), error,
                "%s[%" PRId64 ", %" PRId64 "] is %s; it must be a finite number", name, k / columns,
                k % columns, isnan(matrix[k]) ? "NaN" : "infinite");
    return OTIS_OK;
}

static otis_code check_not_negative(const char *name, const double *values, int64_t count,
                                    otis_error *error) {
    for (int64_t k = 0; values && k < count; k++) {
        REQUIRE(!isnan(values[k]), error, "%s[%" PRId64 "] is NaN; it must be a finite number",
                name, k);
        REQUIRE(isfinite(values[k]) && values[k] >= 0, error,
                "%s[%" PRId64 "] is %g; it must be finite and not negative", name, k, values[k]);
    }
    return OTIS_OK;
}

static otis_code check_weights(const otis_space *space, otis_error *error) {
    if (!space->weights)
        return OTIS_OK;
    TRY(check_not_negative("weights", space->weights, space->size, error));
    double total = 0;
    for (int64_t k = 0; k < space->size; k++)
        total += space->weights[k];
    REQUIRE(total > 0, error, "the weights are all 0");
    REQUIRE(isfinite(total), error, "the sum of the weights overflows; scale them down");
    return OTIS_OK;
}

static otis_code check_edges(const otis_space *space, otis_error *error) {
    REQUIRE(space->edge_count >= 0, error, "edge_count is %" PRId64, space->edge_count);
    REQUIRE(space->edges || space->edge_count == 0, error,
            "edge_count is %" PRId64 ", but edges is NULL", space->edge_count);
    for (int64_t edge = 0; edge < space->edge_count; edge++) {
        int64_t from = space->edges[2 * edge];
        int64_t to = space->edges[2 * edge + 1];
        REQUIRE(MIN(from, to) >= 0 && MAX(from, to) < space->size, error,
                "edges[%" PRId64 "] is (%" PRId64 ", %" PRId64
                "), out of range: the nodes are 0 to %" PRId64,
                edge, from, to, space->size - 1);
    }
    return check_not_negative("edge_weights", space->edge_weights, space->edge_count, error);
}

otis_code space_check(const otis_space *space, otis_error *error) {
    int64_t size = space->size;
    REQUIRE(size != 0, error, "it has no points");
    REQUIRE(size > 0 && size <= SPACE_MAX_POINTS, error,
            "it has %" PRId64 " points; a space has 1 to %d", size, SPACE_MAX_POINTS);
    TRY(check_weights(space, error));
    TRY(check_matrix("features", space->features, size, space->feature_dim, error));
    TRY(check_width("labels", space->labels, size, space->label_dim, error));
    TRY(check_matrix("coords", space->coords, size, space->coord_dim, error));
    TRY(check_matrix("structure", space->structure, size, size, error));
    return check_edges(space, error);
}
