/* Passes over the reduced costs of a transport problem, in double precision. */
#include <math.h>
#include <string.h>

#include "solvers/kernels/simd.h"

Range KERNEL(price_range)(const Prices *prices) {
    const Reals *v = (const Reals *)prices->v;
    Reals low = reals_of(0);
    Reals high = reals_of(0);
    for (int32_t i = 0; i < prices->rows; i++) {
        const Reals *cost = (const Reals *)(prices->cost + i * padded(prices->cols));
        Reals row_low = reals_of(0);
        Reals row_high = reals_of(0);
        for (int32_t j = 0; j * LANES < prices->cols; j++) {
            Reals reduced = cost[j] - prices->u[i] - v[j];
            row_low = reals_min(reduced, row_low);
            row_high = reals_max(reduced, row_high);
        }
        low = reals_min(row_low, low);
        high = reals_max(row_high, high);
    }
    return (Range){reals_lowest(low), -reals_lowest(-high)};
}

enum { GROUP_VECTORS = ROW_CLASSES / LANES };

/* An infinite cost becomes NaN here or stays infinite, and lowers no minimum either way. */
INLINE Reals tagged(Reals x, Longs tag) {
    return (Reals)(((Longs)x & ~(int64_t)TAG_MASK) | (tag & TAG_MASK));
}

INLINE void lower_group(const double *cost, double u, const double *v, Longs row_tag, Longs col_tag,
                        Reals *row_low, double *col_low) {
    UNROLLED for (int k = 0; k < GROUP_VECTORS; k++) {
        Reals reduced = ((const LooseReals *)cost)[k] - u - ((const Reals *)v)[k];
        row_low[k] = reals_min(tagged(reduced, row_tag), row_low[k]);
        ((Reals *)col_low)[k] = reals_min(tagged(reduced, col_tag), ((Reals *)col_low)[k]);
    }
}

INLINE void lower_row(Minima job, int64_t i) {
    int64_t row = job.first_row + i;
    const double *cost = job.cost + i * job.stride;
    double *col_low = job.col_low + row % COL_CLASSES * job.col_low_stride;
    double u = job.u[i];
    Reals low[GROUP_VECTORS];
    memcpy(low, job.row_low + i * ROW_CLASSES, sizeof low);
    Longs group = (Longs){0} + job.first_col / ROW_CLASSES;
    Longs scrambled = group * TAG_STEP;
    int32_t j = 0;
    for (; j + ROW_CLASSES <= job.cols; j += ROW_CLASSES, group += 1, scrambled += TAG_STEP)
        lower_group(cost + j, u, job.v + j, group ^ (row * TAG_STEP), scrambled ^ row, low,
                    col_low + j);
    if (j < job.cols) {
        double last[ROW_CLASSES] = {0};
        memcpy(last, cost + j, (job.cols - j) * sizeof *last);
        lower_group(last, u, job.v + j, group ^ (row * TAG_STEP), scrambled ^ row, low,
                    col_low + j);
    }
    memcpy(job.row_low + i * ROW_CLASSES, low, sizeof low);
}

void KERNEL(lower_minima)(const Minima *minima) {
    Minima job = *minima;
    for (int32_t i = 0; i < job.rows; i++)
        if (!isnan(job.u[i]))
            lower_row(job, i);
}

/* x + 0 x is x, or NaN where x is infinite. */
Range KERNEL(finite_range)(const double *matrix, int32_t rows, int32_t cols, int64_t stride) {
    Reals low = reals_of(INFINITY);
    Reals high = reals_of(-INFINITY);
    for (const double *row = matrix; row < matrix + rows * stride; row += stride) {
        for (int32_t j = 0; j < cols;) {
            bool whole = j + LANES <= cols;
            Reals x = whole ? *(const LooseReals *)(row + j) : reals_of(row[j]);
            low = reals_min(x, low);
            high = reals_max(x + 0 * x, high);
            j += whole ? LANES : 1;
        }
    }
    return (Range){reals_lowest(low), -reals_lowest(-high)};
}
