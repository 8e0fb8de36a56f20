/* Passes over the reduced costs of a transport problem, in double precision. */
#include <math.h>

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

void KERNEL(price_row)(const Prices *prices, int32_t row, int32_t *best, double *col_low,
                       double *col_best) {
    enum { VECTORS = ROW_CANDIDATES / LANES };
    const double *cost = prices->cost + row * padded(prices->cols);
    Reals low[VECTORS];
    Reals group[VECTORS];
    for (int k = 0; k < VECTORS; k++) {
        low[k] = reals_of(INFINITY);
        group[k] = reals_of(-1);
    }
    for (int32_t first = 0; first < prices->cols; first += ROW_CANDIDATES) {
        UNROLLED for (int k = 0; k < VECTORS; k++) {
            int32_t j = first + k * LANES;
            Reals reduced =
                *(const Reals *)(cost + j) - prices->u[row] - *(const Reals *)(prices->v + j);
            group[k] = reals_choose(reduced < low[k], reals_of(first), group[k]);
            low[k] = reals_min(reduced, low[k]);
            Reals *column_low = (Reals *)(col_low + j);
            Reals *column_best = (Reals *)(col_best + j);
            *column_best = reals_choose(reduced < *column_low, reals_of(row), *column_best);
            *column_low = reals_min(reduced, *column_low);
        }
    }
    for (int k = 0; k < ROW_CANDIDATES; k++) {
        int32_t first = (int32_t)group[k / LANES][k % LANES];
        best[k] = first < 0 ? -1 : first + k;
    }
}
