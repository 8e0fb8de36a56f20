#include "solvers/transport/partial.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Of the extended total. The spares get this much too much, so that rounding never forces a speck
 * of mass onto a pair that may be as costly as it likes. */
static const double MARGIN = 2 * DBL_EPSILON;

otis_code partial_check_mass(double mass, double total, otis_error *error) {
    REQUIRE(mass <= total * (1 + 1e-10), error,
            "--mass is %.15g, but the weights sum to only %.15g", mass, total);
    return OTIS_OK;
}

/* In units of the mass. No point can use more than 1, so a cap above that changes nothing, and
 * keeps a small mass from being lost in the totals. Returns the sum. */
static long double scale_bounds(const double *weights, int32_t count, double scale, double *out) {
    long double sum = 0;
    for (int32_t k = 0; k < count; k++)
        sum += out[k] = MIN(weights[k] * scale, 2);
    return sum;
}

static otis_code reserve(Partial *work, otis_error *error) {
    int64_t nodes = (int64_t)work->rows + work->cols + 2;
    TRY(buffer_resize(&work->weights, nodes * (int64_t)sizeof(double), error));
    TRY(buffer_resize(&work->potentials, nodes * (int64_t)sizeof(double), error));
    int64_t cells = padded(work->rows + 1) * padded(work->cols + 1);
    if (cells <= work->capacity)
        return OTIS_OK;
    work->capacity = 0;
    pool_free(&work->pool);
    ALLOCATE(&work->pool, work->matrix, cells, error);
    work->capacity = cells;
    return OTIS_OK;
}

otis_code partial_reset(Partial *work, PartialMarginals bounds, otis_error *error) {
    double smaller = MIN(bounds.row_total, bounds.col_total);
    TRY(partial_check_mass(bounds.mass, smaller, error));
    int32_t rows = work->rows = bounds.marginals.rows;
    int32_t cols = work->cols = bounds.marginals.cols;
    TRY(reserve(work, error));
    double mass = MIN(bounds.mass, smaller);
    bool spare_row = bounds.col_total > mass * (1 + 4 * MARGIN);
    bool spare_col = bounds.row_total > mass * (1 + 4 * MARGIN);
    work->extended = bounds.marginals;
    work->share = 1;
    if (!spare_row && !spare_col)
        return OTIS_OK;

    double *a = work->weights.data;
    double *b = a + rows + 1;
    long double row_sum = scale_bounds(bounds.marginals.a, rows, bounds.row_total / mass, a);
    long double col_sum = scale_bounds(bounds.marginals.b, cols, bounds.col_total / mass, b);
    long double moved = !spare_col ? row_sum : !spare_row ? col_sum : 1;
    long double total = row_sum + col_sum - moved;
    a[rows] = (double)(MAX(col_sum - moved, 0) + MARGIN * total);
    b[cols] = (double)(MAX(row_sum - moved, 0) + MARGIN * total);
    for (int32_t k = 0; k < rows + cols + 2; k++)
        a[k] /= (double)total;
    work->extended = (Marginals){rows + spare_row, cols + spare_col, a, b, false};
    work->share = (double)(moved / total);
    return OTIS_OK;
}

/* Mass between the spares would let as much more move, which gains at most minus the lowest cost.
 */
static double cost_between_spares(const Partial *work) {
    double largest = 0;
    for (int64_t i = 0; i < work->rows; i++) {
        const double *row = work->matrix + i * padded(work->extended.cols);
        for (int32_t j = 0; j < work->cols; j++)
            if (fabs(row[j]) > largest && row[j] < INFINITY)
                largest = fabs(row[j]);
    }
    return largest > 0 ? MIN(2 * largest, DBL_MAX) : 1;
}

void partial_extend(Partial *work, const Kernels *kernels, const Cost *cost) {
    int64_t stride = padded(work->extended.cols);
    double *matrix = work->matrix;
    cost_fill(kernels, cost, 0, work->rows, matrix);
    for (int64_t i = work->rows - 1; i >= 0; i--) {
        if (stride > padded(work->cols))
            memmove(matrix + i * stride, matrix + i * padded(work->cols),
                    work->cols * sizeof *matrix);
        memset(matrix + i * stride + work->cols, 0, (stride - work->cols) * sizeof *matrix);
    }
    memset(matrix + work->rows * stride, 0, stride * sizeof *matrix);
    if (work->extended.rows > work->rows && work->extended.cols > work->cols)
        matrix[work->rows * stride + work->cols] = cost_between_spares(work);
}

Plan partial_restrict(const Partial *work, Plan extended, double mass) {
    Plan plan = {0, extended.entries};
    double speck = work->share < 1 ? 4 * MARGIN : 0;
    for (int64_t k = 0; k < extended.count; k++) {
        Entry entry = extended.entries[k];
        if (entry.row < work->rows && entry.col < work->cols && entry.mass > speck)
            plan.entries[plan.count++] =
                (Entry){entry.row, entry.col, entry.mass / work->share * mass};
    }
    return plan;
}

/* Shifts the potentials of one side to 0 and below, and returns the shift. `spare` is that of the
 * other side's spare, or NULL. A bound of over 1.5 times the mass is slack, so its potential is 0.
 */
static double shift_potentials(const Partial *work, const double *potentials, const double *weights,
                               int32_t count, const double *spare, double *out) {
    double shift = spare ? -*spare : potentials[0];
    for (int32_t k = 0; !spare && k < count; k++)
        shift = MAX(shift, potentials[k]);
    for (int32_t k = 0; k < count; k++)
        out[k] = weights[k] > 1.5 * work->share ? 0 : MIN(potentials[k] - shift, 0);
    return shift;
}

static void restrict_potentials(Partial *work, Solution *solution) {
    const Marginals *extended = &work->extended;
    const double *spare_row = extended->rows > work->rows ? solution->u + work->rows : NULL;
    const double *spare_col = extended->cols > work->cols ? solution->v + work->cols : NULL;
    double *u = work->potentials.data;
    double *v = u + work->rows;
    work->multiplier = shift_potentials(work, solution->u, extended->a, work->rows, spare_col, u) +
                       shift_potentials(work, solution->v, extended->b, work->cols, spare_row, v);
    solution->u = u;
    solution->v = v;
}

/* A solve that was cut short may move too much, and any share of such a plan is feasible. */
static void trim(Plan plan, double mass) {
    double moved = 0;
    for (int64_t k = 0; k < plan.count; k++)
        moved += plan.entries[k].mass;
    for (int64_t k = 0; moved > mass && k < plan.count; k++)
        plan.entries[k].mass *= mass / moved;
}

otis_code partial_solve(Partial *work, Simplex *simplex, const Cost *cost, PartialMarginals bounds,
                        int64_t max_pivots, const Poll *poll, Solution *solution,
                        otis_error *error) {
    TRY(partial_reset(work, bounds, error));
    partial_extend(work, simplex->kernels, cost);
    Cost extended = {work->extended.rows, work->extended.cols, .stored = work->matrix,
                     .stride = padded(work->extended.cols)};
    TRY(transport_solve(simplex, &extended, work->extended, max_pivots, poll, solution, error));
    double mass = MIN(bounds.mass, MIN(bounds.row_total, bounds.col_total));
    solution->plan = partial_restrict(work, solution->plan, mass);
    if (solution->status != OTIS_CONVERGED)
        trim(solution->plan, mass);
    solution->value = plan_inner(solution->plan, work->matrix, extended.stride);
    restrict_potentials(work, solution);
    return OTIS_OK;
}

double partial_bytes(int64_t rows, int64_t cols) {
    return (double)padded(rows + 1) * (double)padded(cols + 1) * sizeof(double) +
           transport_bytes(rows + 1, cols + 1);
}

void partial_free(Partial *work) {
    buffer_free(&work->weights);
    buffer_free(&work->potentials);
    pool_free(&work->pool);
    *work = (Partial){0};
}
