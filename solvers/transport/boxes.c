#include "solvers/transport/boxes.h"

#include <math.h>

/* A share of each term that is far above its rounding. */
static const double MARGIN = 1e-13;

bool boxes_pay(const Cost *cost) {
    return !cost->stored && cost->term == TERM_SQUARED && cost->scale > 0 &&
           cost->depth <= BOX_MOST_DEPTH && cost->cols >= 10 * BOX_COLS &&
           cost->rows >= 16 * BOX_ROWS;
}

Box box_around(const Cost *cost, bool rows, int32_t first, int32_t count) {
    Box box = {0};
    for (int64_t k = 0; k < cost->depth; k++) {
        const double *values =
            rows ? cost->x + k * padded(cost->rows) : cost->y + k * padded(cost->cols);
        Range range = {INFINITY, -INFINITY};
        for (int32_t i = first; i < first + count; i++)
            range = (Range){MIN(range.low, values[i]), MAX(range.high, values[i])};
        box.center[k] = range.low / 2 + range.high / 2;
        box.half[k] = MAX(range.high - box.center[k], box.center[k] - range.low);
    }
    return box;
}

static double lowest_of(const double *values, int32_t count) {
    double lowest = INFINITY;
#pragma omp simd reduction(min : lowest)
    for (int32_t k = 0; k < count; k++)
        lowest = MIN(lowest, values[k]);
    return lowest;
}

double box_column_term(const Cost *cost, CostBlock block, const Box *of_rows, const Box *of_cols,
                       const double *v) {
    double terms[BOX_COLS];
    for (int32_t j = 0; j < block.cols; j++)
        terms[j] = -v[block.first_col + j] - MARGIN * fabs(v[block.first_col + j]);
    double between = 0;
    double scale = cost->scale * (1 - MARGIN);
    for (int64_t k = 0; k < cost->depth; k++) {
        const double *y = cost->y + k * padded(cost->cols) + block.first_col;
        double x0 = of_rows->center[k];
        for (int32_t j = 0; j < block.cols; j++)
            terms[j] += scale * (x0 - y[j]) * (x0 - y[j]);
        between += cost->scale * (x0 - of_cols->center[k]) * (x0 - of_cols->center[k]);
    }
    return lowest_of(terms, block.cols) - between * (1 + MARGIN);
}

double box_bound(const Cost *cost, CostBlock block, const Box *of_rows, const Box *of_cols,
                 double column_term, const double *level) {
    double terms[BOX_ROWS];
    for (int32_t i = 0; i < block.rows; i++)
        terms[i] = -level[i] - MARGIN * fabs(level[i]);
    for (int64_t k = 0; k < cost->depth; k++) {
        const double *x = cost->x + k * padded(cost->rows) + block.first_row;
        double x0 = of_rows->center[k];
        double y0 = of_cols->center[k];
        double reach = 2 * of_cols->half[k] * (1 + MARGIN);
        for (int32_t i = 0; i < block.rows; i++)
            terms[i] +=
                cost->scale * ((1 - MARGIN) * (x[i] - y0) * (x[i] - y0) - reach * fabs(x[i] - x0));
    }
    return lowest_of(terms, block.rows) + column_term;
}
