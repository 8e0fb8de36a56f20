#include "solvers/gromov/nearest.h"

#include <string.h>

#include "solvers/transport/line.h"

enum { BLOCK_ROWS = 8 };

/* On a sorted line it is next to where the point would be. `left` only ever moves on. */
static int32_t nearest_on_line(const Cost *cost, int32_t row, int32_t *left) {
    while (*left + 1 < cost->cols && cost->y[*left + 1] <= cost->x[row])
        ++*left;
    int32_t right = MIN(*left + 1, cost->cols - 1);
    return cost_at(cost, row, right) < cost_at(cost, row, *left) ? right : *left;
}

otis_code nearest_solve(Nearest *work, const Kernels *kernels, const Cost *cost, const double *a,
                        const Poll *poll, Solution *solution, otis_error *error) {
    int64_t stride = padded(cost->cols);
    double *block;
    TRY(padded_reserve(&work->block, BLOCK_ROWS * stride, &block, error));
    TRY(buffer_resize(&work->entries, cost->rows * (int64_t)sizeof(Entry), error));
    TRY(buffer_resize(&work->potentials, (cost->rows + stride) * (int64_t)sizeof(double), error));
    double *u = memset(work->potentials.data, 0, work->potentials.size);
    *solution = (Solution){.plan.entries = work->entries.data, .u = u, .v = u + cost->rows};
    bool on_line = line_is_sorted(cost);
    for (int32_t i = 0, left = 0; i < cost->rows; i++) {
        if (!on_line && i % BLOCK_ROWS == 0) {
            cost_fill(kernels, cost, i, MIN(BLOCK_ROWS, cost->rows - i), block);
            TRY(poll_caller(poll, error));
        }
        const double *row = block + i % BLOCK_ROWS * stride;
        int32_t col = on_line ? nearest_on_line(cost, i, &left) : nearest_column(row, cost->cols);
        u[i] = on_line ? cost_at(cost, i, col) : row[col];
        if (a[i] > 0) {
            solution->plan.entries[solution->plan.count++] = (Entry){i, col, a[i]};
            solution->value += a[i] * u[i];
        }
    }
    return OTIS_OK;
}

void nearest_free(Nearest *work) {
    buffer_free(&work->block);
    buffer_free(&work->entries);
    buffer_free(&work->potentials);
}
