#include "solvers/entropic_gromov/anderson.h"

#include <math.h>
#include <string.h>

enum { COST, PLAN, RESIDUAL, PARTS };

static double *part_of(const Anderson *anderson, int step, int part) {
    return anderson->steps + (step * PARTS + part) * anderson->length;
}

static double inner(const Anderson *anderson, int step, const double *other) {
    return sum_of_products(anderson->length, part_of(anderson, step, PLAN), other);
}

otis_code anderson_reset(Anderson *anderson, int64_t length, int depth, const RowShare *share,
                         otis_error *error) {
    anderson->length = length;
    anderson->share = share;
    anderson->depth = depth;
    anderson->count = 0;
    return reserve_reals(share, &anderson->arrays, &anderson->steps, length * PARTS * depth, error);
}

static void subtract(int64_t count, const double *x, const double *y, double *restrict out) {
    for (int64_t k = 0; k < count; k++)
        out[k] = x[k] - y[k];
}

void anderson_remember(Anderson *anderson, const Iterate *from, const Iterate *to) {
    int new = anderson->newest = anderson->count > 0 ? (anderson->newest + 1) % anderson->depth : 0;
    int count = anderson->count = MIN(anderson->count + 1, anderson->depth);
    subtract(anderson->length, to->cost, from->cost, part_of(anderson, new, COST));
    subtract(anderson->length, to->plan, from->plan, part_of(anderson, new, PLAN));
    subtract(anderson->length, to->residual, from->residual, part_of(anderson, new, RESIDUAL));
    double sums[2 * MOST_RANK + 1];
    double *column = sums + 1 + count;
    sums[0] = -inner(anderson, new, part_of(anderson, new, COST));
    for (int k = 0; k < count; k++) {
        sums[1 + k] = inner(anderson, new, part_of(anderson, k, RESIDUAL));
        column[k] = k == new ? sums[1 + k] : inner(anderson, k, part_of(anderson, new, RESIDUAL));
    }
    share_sum(anderson->share, sums, 2 * count + 1);
    anderson->spread[new] = sums[0];
    for (int k = 0; k < count; k++) {
        anderson->curvature.at[new][k] = sums[1 + k];
        anderson->curvature.at[k][new] = column[k];
    }
}

/* Curvatures count by their size, so that the step leaves a saddle. They would be symmetric for a
 * quadratic, and none is believed to be smaller than what it lacks of that. */
static void solve_newton(const Anderson *anderson, const double *slopes, double *weights) {
    int count = anderson->count;
    double units[MOST_RANK];
    for (int k = 0; k < count; k++)
        units[k] = anderson->spread[k] > 0 ? 1 / sqrt(anderson->spread[k]) : 0;
    Square scaled = {0};
    for (int k = 0; k < count; k++)
        for (int l = 0; l < count; l++)
            scaled.at[k][l] = units[k] * anderson->curvature.at[k][l] * units[l];
    Square vectors;
    double values[MOST_RANK];
    eigen_decompose(count, &scaled, values, &vectors);
    for (int mode = 0; mode < count; mode++) {
        const double *vector = vectors.at[mode];
        double slope = 0;
        double doubt = 0;
        for (int k = 0; k < count; k++) {
            double miss = sum_of_products(count, scaled.at[k], vector) - values[mode] * vector[k];
            doubt += miss * miss;
            slope += vector[k] * units[k] * slopes[k];
        }
        double curvature = fabs(values[mode]) + sqrt(doubt) + 1e-9;
        for (int k = 0; k < count; k++)
            weights[k] -= slope / curvature * vector[k] * units[k];
    }
}

double anderson_propose(const Anderson *anderson, const Iterate *here, double damping, double reach,
                        double *cost) {
    double slopes[MOST_RANK];
    double weights[MOST_RANK] = {0};
    for (int k = 0; k < anderson->count; k++)
        slopes[k] = inner(anderson, k, here->residual);
    share_sum(anderson->share, slopes, anderson->count);
    solve_newton(anderson, slopes, weights);
    double distance = 0;
    for (int k = 0; k < anderson->count; k++)
        distance += weights[k] * weights[k] * MAX(anderson->spread[k], 0);
    distance = sqrt(distance);
    memcpy(cost, here->cost, anderson->length * sizeof *cost);
    add_scaled(anderson->length, damping, here->residual, cost);
    if (!(distance > 0 && distance < INFINITY))
        return 0;
    for (int k = 0; k < anderson->count; k++) {
        double weight = weights[k] * MIN(1, reach / distance);
        add_scaled(anderson->length, weight, part_of(anderson, k, COST), cost);
        add_scaled(anderson->length, weight * damping, part_of(anderson, k, RESIDUAL), cost);
    }
    return MIN(distance, reach);
}

void anderson_free(Anderson *anderson) {
    scratch_free(&anderson->arrays);
}
