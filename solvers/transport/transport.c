#include "solvers/transport/transport.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "solvers/transport/boxes.h"
#include "solvers/transport/coarse.h"
#include "solvers/transport/line.h"

/* Costs from points of more columns than this are worth storing, up to so many bytes. */
enum { CHEAP_DEPTH = 8 };
static const double MOST_STORED_BYTES = 150e6;

/* Replaces the costs by a padded copy, times a power of two. */
static otis_code store(Simplex *simplex, Cost *cost, int exponent, otis_error *error) {
    int64_t stride = padded(cost->cols);
    double *matrix;
    TRY(scratch_reserve(&simplex->matrix, (void *)&matrix, padded(cost->rows) * stride,
                        sizeof *matrix, error));
    cost_fill(simplex->kernels, cost, 0, cost->rows, matrix);
    for (int64_t k = 0; exponent != 0 && k < cost->rows * stride; k++)
        matrix[k] = ldexp(matrix[k], exponent);
    *cost = (Cost){cost->rows, cost->cols, matrix, .stride = stride};
    return OTIS_OK;
}

/* The power of two that keeps sums of costs as large as the ceiling finite. */
static int exponent_for(const Cost *cost, Range range) {
    double largest = MAX(fabs(range.low), fabs(range.high));
    double growth = 16.0 * MIN(cost->rows, cost->cols) * (cost->rows + cost->cols);
    return largest < DBL_MAX / growth ? 0 : -ilogb(growth) - 1;
}

/* Sets a ceiling that makes a forbidden pair dearer than any way round it, and stores the costs
 * where that is needed or pays. `exponent` is the power of two that they are then scaled by. */
static otis_code prepare(Simplex *simplex, Cost *cost, int *exponent, otis_error *error) {
    *exponent = 0;
    bool pays = !cost->stored && cost->depth > CHEAP_DEPTH &&
                (double)cost->rows * cost->cols * sizeof(double) <= MOST_STORED_BYTES;
    if (cost->stored) {
        Range range =
            simplex->kernels->finite_range(cost->stored, cost->rows, cost->cols, cost->stride);
        if (range.low > range.high)
            range = (Range){0, 0};
        *exponent = exponent_for(cost, range);
        range = (Range){ldexp(range.low, *exponent), ldexp(range.high, *exponent)};
        simplex->ceiling = cost_ceiling(cost, range) + MAX(fabs(range.high), DBL_MIN);
    }
    if (pays || *exponent != 0 || simplex_is_small(simplex))
        TRY(store(simplex, cost, *exponent, error));
    return OTIS_OK;
}

static void read_solution(Simplex *simplex, const Cost *cost, int exponent, Solution *solution) {
    Plan plan = basis_plan(&simplex->basis, simplex->entries);
    long double value = 0;
    solution->plan = (Plan){0, plan.entries};
    for (const Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++) {
        double arc_cost = cost_at(cost, entry->row, entry->col);
        if (entry->mass <= NEGLIGIBLE_MASS && ldexp(arc_cost, exponent) > simplex->ceiling)
            continue;
        value += (long double)entry->mass * arc_cost;
        plan.entries[solution->plan.count++] = *entry;
    }
    solution->value = (double)value;
    for (int32_t i = 0; exponent != 0 && i < cost->rows; i++)
        simplex->u[i] = ldexp(simplex->u[i], -exponent);
    for (int32_t j = 0; exponent != 0 && j < cost->cols; j++)
        simplex->v[j] = ldexp(simplex->v[j], -exponent);
    solution->u = simplex->u;
    solution->v = simplex->v;
}

static otis_code solve_as_ordered(Simplex *simplex, const Cost *cost, Marginals marginals,
                                  int64_t max_pivots, const Poll *poll, Solution *solution,
                                  otis_error *error) {
    TRY(simplex_reset(simplex, marginals, error));
    if (max_pivots > 0)
        simplex->pivots_left = max_pivots;
    simplex_start_corner(simplex, NULL, NULL);
    Cost working = *cost;
    int exponent;
    TRY(prepare(simplex, &working, &exponent, error));
    bool on_line = line_is_sorted(&working);
    bool optimal = on_line;
    if (on_line)
        TRY(simplex_price(simplex, &working, error));
    for (bool last = false; !optimal && !last;) {
        last = simplex->pivots_left == 0;
        TRY(simplex_round_on(simplex, &working, 0, poll, &optimal, error));
    }
    solution->status = optimal ? OTIS_CONVERGED : OTIS_ITERATION_LIMIT;
    read_solution(simplex, exponent == 0 ? &working : cost, exponent, solution);
    if (on_line)
        line_potentials(cost, solution->plan, simplex->u, simplex->v);
    return OTIS_OK;
}

/* One side in the order of a k-d tree. */
typedef struct {
    int32_t count;
    int32_t *order;
    double *weights;
} Sorted;

static otis_code sort_side(const Cost *cost, bool rows, const double *weights, Pool *pool,
                           Sorted *side, otis_error *error) {
    side->count = rows ? cost->rows : cost->cols;
    ALLOCATE(pool, side->order, side->count, error);
    ALLOCATE(pool, side->weights, side->count, error);
    TRY(coarse_order(cost, rows, side->order, error));
    for (int32_t k = 0; k < side->count; k++)
        side->weights[k] = weights[side->order[k]];
    return OTIS_OK;
}

/* The weights have served, and their array is scratch space. */
static void unsort_potentials(Sorted side, double *potential) {
    memcpy(side.weights, potential, side.count * sizeof *potential);
    for (int32_t k = 0; k < side.count; k++)
        potential[side.order[k]] = side.weights[k];
}

/* Points that are near each other are put near in memory, which makes boxes tight and keeps a pivot
 * within the cache. */
otis_code transport_solve(Simplex *simplex, const Cost *cost, Marginals marginals,
                          int64_t max_pivots, const Poll *poll, Solution *solution,
                          otis_error *error) {
    if (!boxes_pay(cost) || line_is_sorted(cost))
        return solve_as_ordered(simplex, cost, marginals, max_pivots, poll, solution, error);
    SCOPED(pool_free) Pool pool = {0};
    Sorted rows;
    Sorted cols;
    Cost sorted;
    TRY(sort_side(cost, true, marginals.a, &pool, &rows, error));
    TRY(sort_side(cost, false, marginals.b, &pool, &cols, error));
    TRY(cost_gather(cost, rows.order, rows.count, cols.order, cols.count, &pool, &sorted, error));
    marginals.a = rows.weights;
    marginals.b = cols.weights;
    TRY(solve_as_ordered(simplex, &sorted, marginals, max_pivots, poll, solution, error));
    Plan plan = solution->plan;
    for (Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++)
        *entry = (Entry){rows.order[entry->row], cols.order[entry->col], entry->mass};
    unsort_potentials(rows, simplex->u);
    unsort_potentials(cols, simplex->v);
    return OTIS_OK;
}

double transport_bytes(int64_t rows, int64_t cols) {
    double stored = (double)padded(rows) * (double)padded(cols) * sizeof(double);
    return 1000.0 * (double)(rows + cols) + MIN(stored, MOST_STORED_BYTES);
}
