#include "framework/driver/audit_dense.h"

#include <math.h>
#include <string.h>

double audit_divergence(int64_t count, const double *sums, const double *weights, bool squared) {
    long double divergence = 0;
    long double mass = 0;
    long double excess = 0;
    for (int64_t k = 0; k < count; k++) {
        long double sum = sums[k];
        divergence += (sum > 0 ? sum * logl(sum / weights[k]) : 0) - (sum - weights[k]);
        mass += sum;
        excess += sum - weights[k];
    }
    return (double)(squared ? 2 * mass * divergence + excess * excess : divergence);
}

/* p' C^2 p */
static long double energy_under(SquareMatrix matrix, const long double *sums) {
    long double energy = 0;
    const double *entry = matrix.structure;
    for (int32_t i = 0; i < matrix.size; i++)
        for (int32_t k = 0; k < matrix.size; k++, entry++)
            energy += sums[i] * sums[k] * *entry * *entry;
    return energy;
}

/* The cross term is <C' P, P D'>. */
otis_code audit_square_loss(SquareMatrix x, SquareMatrix y, Plan plan, const Poll *poll,
                            double *loss, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    int64_t n = x.size;
    int64_t m = y.size;
    double *dense;
    long double *sums;
    ALLOCATE(&pool, dense, n * m, error);
    ALLOCATE(&pool, sums, n + 2 * m, error);
    for (const Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++) {
        dense[entry->row * m + entry->col] += entry->mass;
        sums[entry->row] += entry->mass;
        sums[n + entry->col] += entry->mass;
    }
    long double cross = 0;
    long double *left = sums + n + m;
    for (int64_t k = 0; k < n; k++) {
        memset(left, 0, m * sizeof *left);
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = 0; j < m; j++)
                left[j] += (long double)x.structure[i * n + k] * dense[i * m + j];
        for (int64_t j = 0; j < m; j++)
            for (int64_t l = 0; l < m; l++)
                cross += left[j] * dense[k * m + l] * y.structure[j * m + l];
        TRY(poll_caller(poll, error));
    }
    *loss = (double)(energy_under(x, sums) + energy_under(y, sums + n) - 2 * cross);
    return OTIS_OK;
}
