#include "solvers/entropic/cost_scale.h"

#include <math.h>
#include <stdlib.h>

#include "core/random.h"
#include "core/sort.h"

enum { SAMPLES = 32, SAMPLED_ROWS = 12 };

/* Of the sizes that are finite and not 0, once they are summed over the processes. */
static double quantile(const Entropic *problem, double *values, int count, double share) {
    share_sum(problem->share, values, count);
    int kept = 0;
    for (int k = 0; k < count; k++)
        if (isfinite(values[k]) && values[k] != 0)
            values[kept++] = fabs(values[k]);
    qsort(values, kept, sizeof *values, order_reals);
    return kept > 0 ? values[(int)(share * kept)] : 0;
}

/* In this process's numbers, or -1 if it is another's. */
static int32_t draw_row(const Entropic *problem, Random *random) {
    int32_t i = (int32_t)random_below(random, total_rows_of(problem)) - first_row_of(problem);
    return i >= 0 && i < problem->cost.rows ? i : -1;
}

/* Of c_ij - c_il - c_kj + c_kl. */
static double usual_difference(const Entropic *problem, Random *random) {
    const Cost *cost = &problem->cost;
    double differences[SAMPLES] = {0};
    for (int k = 0; k < SAMPLES; k++) {
        int32_t j = (int32_t)random_below(random, cost->cols);
        int32_t l = (int32_t)random_below(random, cost->cols);
        for (int sign = -1; sign <= 1; sign += 2) {
            int32_t i = draw_row(problem, random);
            if (i >= 0)
                differences[k] += sign * (cost_at(cost, i, j) - cost_at(cost, i, l));
        }
    }
    return quantile(problem, differences, SAMPLES, 0.25);
}

/* Between the two lowest costs of a row that differ beyond rounding. */
static double lowest_gap(const Cost *cost, int32_t i) {
    double lowest = INFINITY;
    double second = INFINITY;
    for (int32_t j = 0; j < cost->cols; j++) {
        double value = cost_at(cost, i, j);
        if (fabs(value - lowest) > 1e-12 * fabs(value))
            second = MIN(second, MAX(lowest, value));
        lowest = MIN(lowest, value);
    }
    return second - lowest;
}

/* Where most costs are penalties, the usual difference is one of those. No spacing of points puts
 * it so far above the gaps at the bottom of the rows. */
double cost_scale(const Entropic *problem) {
    Random random = random_stream(0, 0);
    double usual = usual_difference(problem, &random);
    double gaps[SAMPLED_ROWS] = {0};
    for (int k = 0; k < SAMPLED_ROWS; k++) {
        int32_t i = draw_row(problem, &random);
        gaps[k] = i >= 0 ? lowest_gap(&problem->cost, i) : 0;
    }
    double cols = problem->cost.cols;
    return MIN(usual, 10 * cols * cols * quantile(problem, gaps, SAMPLED_ROWS, 0.1));
}
