#include "tests/support/numbers.h"

#include <math.h>
#include <string.h>

void numbers_expect(double actual, double expected, double tolerance, const char *file, int line) {
    if (actual == expected || fabs(actual - expected) <= tolerance * fabs(expected))
        return;
    print_error("%.17g is not %.17g\n", actual, expected);
    _fail(file, line);
}

double *numbers_new(Pool *pool, int64_t count) {
    double *values;
    assert_ok(pool_allocate(pool, (void *)&values, count, sizeof *values, &scratch_error));
    return values;
}

double *numbers_normal(Pool *pool, Random *random, int64_t count) {
    double *values = numbers_new(pool, count);
    for (int64_t k = 0; k < count; k++)
        values[k] = random_normal(random);
    return values;
}

const Kernels *numbers_kernels(int64_t turn) {
    static const char *const NAMES[] = {"baseline", "avx2", "avx512"};
    const Kernels *kernels = kernels_named(NAMES[turn % COUNT_OF(NAMES)]);
    return kernels ? kernels : kernels_named("baseline");
}

static void assert_marginal(const double *sums, const double *weights, int32_t count) {
    double total = 0;
    for (int32_t k = 0; k < count; k++)
        total += weights ? weights[k] : 1;
    for (int32_t k = 0; k < count; k++)
        assert_close(sums[k], (weights ? weights[k] : 1) / total, 1e-10);
}

void assert_feasible(Plan plan, int32_t rows, const double *a, int32_t cols, const double *b) {
    SCOPED(pool_free) Pool pool = {0};
    double *sums = numbers_new(&pool, rows + cols);
    for (const Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++) {
        assert_true(entry->mass > 0);
        assert_in_range(entry->row, 0, rows - 1);
        assert_in_range(entry->col, 0, cols - 1);
        sums[entry->row] += entry->mass;
        sums[rows + entry->col] += entry->mass;
    }
    assert_marginal(sums, a, rows);
    assert_marginal(sums + rows, b, cols);
}

double *numbers_line(Pool *pool, const double *x, int64_t count) {
    double *matrix = numbers_new(pool, count * count);
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < count; j++)
            matrix[i * count + j] = fabs(x[i] - x[j]);
    return matrix;
}

/* Row i goes to row place[i]. Items have 8 bytes. */
static void *move_rows(Pool *pool, const void *rows, const int32_t *place, int64_t count,
                       int64_t width) {
    if (!rows)
        return NULL;
    double *moved = numbers_new(pool, count * width);
    for (int64_t i = 0; i < count; i++)
        memcpy(moved + place[i] * width, (const double *)rows + i * width, width * sizeof *moved);
    return moved;
}

otis_space numbers_renumber(Pool *pool, Random *random, otis_space space) {
    int64_t n = space.size;
    int32_t *place = (int32_t *)numbers_new(pool, n);
    random_permutation(random, place, (int32_t)n);
    space.weights = move_rows(pool, space.weights, place, n, 1);
    space.features = move_rows(pool, space.features, place, n, space.feature_dim);
    space.labels = move_rows(pool, space.labels, place, n, space.label_dim);
    space.coords = move_rows(pool, space.coords, place, n, space.coord_dim);
    if (space.structure) {
        double *structure = numbers_new(pool, n * n);
        for (int64_t k = 0; k < n * n; k++)
            structure[place[k / n] * n + place[k % n]] = space.structure[k];
        space.structure = structure;
    }
    if (space.edges) {
        int64_t *edges = (int64_t *)numbers_new(pool, 2 * space.edge_count);
        for (int64_t k = 0; k < 2 * space.edge_count; k++)
            edges[k] = place[space.edges[k]];
        space.edges = edges;
    }
    return space;
}

double numbers_compare(otis_space x, otis_space y, const char *metric) {
    otis_settings settings = otis_default_settings();
    settings.metric = metric;
    settings.threads = 1;
    double value;
    uint8_t status;
    assert_ok(otis_pairwise(&x, 1, &y, 1, &settings, &value, &status, NULL, &scratch_error));
    assert_int_equal(status, OTIS_CONVERGED);
    return value;
}
