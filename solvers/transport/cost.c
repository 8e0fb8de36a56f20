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
    kernels->combine(&(Combination){.term = cost->term,
                                    .rows = count,
                                    .cols = cost->cols,
                                    .depth = cost->depth,
                                    .left = cost->x + first,
                                    .left_stride = padded(cost->rows),
                                    .right = cost->y,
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

double cost_at(const Cost *cost, int32_t row, int32_t col) {
    if (cost->stored)
        return cost->stored[row * cost->stride + col];
    double sum = 0;
    for (int64_t k = 0; k < cost->depth; k++)
        sum += term_of(cost->term, cost->x[k * padded(cost->rows) + row],
                       cost->y[k * padded(cost->cols) + col]);
    return cost->scale * (cost->term == TERM_SQUARED_THEN_ROOT ? sqrt(sum) : sum);
}
