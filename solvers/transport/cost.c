#include "solvers/transport/cost.h"

#include <math.h>
#include <string.h>

void cost_fill(const Kernels *kernels, const Cost *cost, int32_t first, int32_t count,
               double *out) {
    if (cost->stored) {
        for (int64_t i = 0; i < count; i++)
            memcpy(out + i * padded(cost->cols), cost->stored + (first + i) * cost->stride,
                   cost->cols * sizeof *out);
        return;
    }
    cost_fill_block(kernels, cost, (CostBlock){first, count, 0, cost->cols}, out);
}

void cost_fill_block(const Kernels *kernels, const Cost *cost, CostBlock block, double *out) {
    kernels->combine(&(Combination){.term = cost->term,
                                    .rows = block.rows,
                                    .cols = block.cols,
                                    .depth = cost->depth,
                                    .left = cost->x + block.first_row,
                                    .left_stride = padded(cost->rows),
                                    .right = cost->y + block.first_col,
                                    .right_stride = padded(cost->cols),
                                    .scale = cost->scale,
                                    .out = out});
}

static double term_of(Term term, double x, double y) {
    switch (term) {
    case TERM_PRODUCT:
        return x * y;
    case TERM_ABSOLUTE:
        return fabs(x - y);
    case TERM_UNEQUAL:
        return x != y;
    default:
        return (x - y) * (x - y);
    }
}

double cost_of_points(const Cost *cost, int32_t row, int32_t col) {
    double sum = 0;
    for (int64_t k = 0; k < cost->depth; k++)
        sum += term_of(cost->term, cost->x[k * padded(cost->rows) + row],
                       cost->y[k * padded(cost->cols) + col]);
    return cost->scale * (cost->term == TERM_SQUARED_THEN_ROOT ? sqrt(sum) : sum);
}

/* Row k of `out` holds the listed entries of row picks[k], or of row k. */
static otis_code gather(const double *matrix, int64_t stride, const int32_t *picks, int64_t rows,
                        const int32_t *list, int32_t count, Pool *pool, const double **out,
                        otis_error *error) {
    double *gathered;
    ALLOCATE(pool, gathered, rows * padded(count), error);
    for (int64_t k = 0; k < rows; k++)
        for (int32_t j = 0; j < count; j++)
            gathered[k * padded(count) + j] = matrix[(picks ? picks[k] : k) * stride + list[j]];
    *out = gathered;
    return OTIS_OK;
}

otis_code cost_gather(const Cost *cost, const int32_t *rows, int32_t row_count, const int32_t *cols,
                      int32_t col_count, Pool *pool, Cost *part, otis_error *error) {
    *part = *cost;
    part->rows = row_count;
    part->cols = col_count;
    part->stride = padded(col_count);
    if (cost->stored)
        return gather(cost->stored, cost->stride, rows, row_count, cols, col_count, pool,
                      &part->stored, error);
    TRY(gather(cost->x, padded(cost->rows), NULL, cost->depth, rows, row_count, pool, &part->x,
               error));
    return gather(cost->y, padded(cost->cols), NULL, cost->depth, cols, col_count, pool, &part->y,
                  error);
}
