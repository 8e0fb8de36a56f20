/* Partial and semi-relaxed linear transport, against GLPK and by their certificates. */
#include <math.h>

#include "framework/driver/glpk.h"
#include "solvers/gromov/nearest.h"
#include "solvers/transport/partial.h"
#include "tests/support/numbers.h"

typedef struct {
    Pool pool;
    Simplex simplex;
    Partial partial;
    Cost cost;
    PartialMarginals bounds;
    double *given[2]; /* the weights */
} Case;

static void case_free(Case *test) {
    simplex_free(&test->simplex);
    partial_free(&test->partial);
    pool_free(&test->pool);
}

/* Returns the total. NULL gives weights of 1 / count. */
static double draw_weights(Case *test, Random *random, int side, int32_t count,
                           const double **shares) {
    double *given = test->given[side] = numbers_new(&test->pool, 2 * (int64_t)count);
    double total = 0;
    for (int32_t k = 0; k < count; k++)
        total += given[k] = random ? 1 + (double)random_below(random, 5) : 1.0 / count;
    for (int32_t k = 0; k < count; k++)
        given[count + k] = random ? given[k] / total : given[k];
    *shares = given + count;
    return random ? total : 1;
}

static void set_up(Case *test, int32_t rows, int32_t cols, const double *costs, Random *random) {
    Marginals *marginals = &test->bounds.marginals;
    *marginals = (Marginals){rows, cols, .uniform = !random};
    test->bounds.row_total = draw_weights(test, random, 0, rows, &marginals->a);
    test->bounds.col_total = draw_weights(test, random, 1, cols, &marginals->b);
    test->cost = (Cost){rows, cols, .stored = costs, .stride = cols};
    test->simplex.kernels = numbers_kernels(rows);
}

static Solution solve(Case *test, double mass, int64_t pivots) {
    Solution found;
    test->bounds.mass = mass;
    assert_ok(partial_solve(&test->partial, &test->simplex, &test->cost, test->bounds, pivots, NULL,
                            &found, &scratch_error));
    int32_t rows = test->cost.rows;
    double *sums = numbers_new(&test->pool, rows + test->cost.cols);
    double moved = 0;
    for (const Entry *entry = found.plan.entries; entry < found.plan.entries + found.plan.count;
         entry++) {
        moved += entry->mass;
        assert_true((sums[entry->row] += entry->mass) <= test->given[0][entry->row] * (1 + 1e-11));
        assert_true((sums[rows + entry->col] += entry->mass) <=
                    test->given[1][entry->col] * (1 + 1e-11));
    }
    assert_close(moved, mass, 1e-11);
    return found;
}

static void assert_certified(const Case *test, Solution found) {
    double multiplier = test->partial.multiplier;
    double dual = multiplier * test->bounds.mass;
    double size = fabs(dual);
    for (int32_t i = 0; i < test->cost.rows; i++) {
        for (int32_t j = 0; j < test->cost.cols; j++) {
            double u = found.u[i];
            double v = found.v[j];
            assert_true(u <= 0 && v <= 0);
            assert_true(u + v + multiplier <=
                        cost_at(&test->cost, i, j) + 1e-11 * (1 + fabs(multiplier)));
            dual += (j == 0 ? test->given[0][i] * u : 0) + (i == 0 ? test->given[1][j] * v : 0);
        }
    }
    assert_true(fabs(dual - found.value) <= 1e-10 * (size + test->bounds.mass));
}

/* Plain and negative; then with many that are huge, or forbidden. */
static double *draw_costs(Case *test, Random *random, int64_t count, int kind) {
    double *costs = numbers_normal(&test->pool, random, count);
    for (int64_t k = 0; k < count; k++)
        if (kind >= 2 && random_below(random, 3) > 0)
            costs[k] = kind == 2 ? 1e18 : INFINITY;
        else if (kind == 1)
            costs[k] -= 100;
    return costs;
}

TEST(random_problems_agree_with_glpk) {
    for (int seed = 0; seed < 1200; seed++) {
        SCOPED(case_free) Case test = {0};
        Random random = random_stream(seed, 0);
        int32_t rows = seed < 1188 ? 1 + (int32_t)random_below(&random, 17) : 150;
        int32_t cols = seed < 1188 ? 1 + (int32_t)random_below(&random, 17) : 160;
        double *costs = draw_costs(&test, &random, (int64_t)rows * cols, seed % 4);
        set_up(&test, rows, cols, costs, &random);
        double most = MIN(test.bounds.row_total, test.bounds.col_total);
        double masses[] = {most, 1 + (double)random_below(&random, (int64_t)most), 0x1p-40};
        double mass = masses[seed % 3];
        Optimum optimum;
        LinearProblem problem = {rows, cols, test.given[0], test.given[1], costs};
        assert_ok(glpk_variant_optimum(&problem, mass, false, NULL, &optimum, &scratch_error));
        Solution found = solve(&test, mass, 0);
        assert_true(found.value == optimum.value ||
                    fabs(found.value - optimum.value) <= 1e-10 * (fabs(optimum.value) + mass));
        if (fabs(optimum.value) < 1e6 * mass)
            assert_certified(&test, found);
        solve(&test, mass, 1);
    }
}

TEST(a_path_against_itself) {
    SCOPED(case_free) Case test = {0};
    set_up(&test, 7, 7, numbers_line(&test.pool, (double[]){0, 1, 2, 3, 4, 5, 6}, 7), NULL);
    assert_true(solve(&test, 1, 0).value == 0);
    assert_true(solve(&test, 1 + 1e-15, 0).value == 0);
    assert_true(solve(&test, 0.3, 0).value == 0);
    Solution found;
    test.bounds.mass = 1.000001;
    assert_refused(partial_solve(&test.partial, &test.simplex, &test.cost, test.bounds, 0, NULL,
                                 &found, &scratch_error),
                   "sum to only 1");
}

/* The mass is, but for rounding, all that the cheap pairs can take. */
TEST(no_speck_of_mass_goes_to_a_costly_pair) {
    for (int32_t size = 2; size < 40; size++) {
        for (int32_t cheap = 1; cheap < size; cheap++) {
            SCOPED(case_free) Case test = {0};
            double *costs = numbers_new(&test.pool, (int64_t)size * size);
            for (int32_t i = 0; i < size; i++)
                for (int32_t j = 0; j < size; j++)
                    costs[i * size + j] = MAX(i, j) < cheap ? 1 + (i + j != cheap - 1)
                                          : size % 2        ? 1e18
                                                            : INFINITY;
            set_up(&test, size, size, costs, NULL);
            Solution found = solve(&test, (double)cheap / size, 0);
            assert_close(found.value, (double)cheap / size, 1e-12);
            assert_certified(&test, found);
        }
    }
}

TEST(a_free_marginal_agrees_with_glpk) {
    SCOPED(nearest_free) Nearest work = {0};
    for (int seed = 0; seed < 60; seed++) {
        SCOPED(case_free) Case test = {0};
        Random random = random_stream(seed, 1);
        int32_t rows = 1 + seed % 23;
        int32_t cols = 1 + seed % 13;
        set_up(&test, rows, cols, draw_costs(&test, &random, (int64_t)rows * cols, seed % 4),
               &random);
        Optimum optimum;
        Solution found;
        LinearProblem problem = {rows, cols, test.given[0], test.given[1], test.cost.stored};
        assert_ok(glpk_variant_optimum(&problem, 0, true, NULL, &optimum, &scratch_error));
        assert_ok(nearest_solve(&work, test.simplex.kernels, &test.cost, test.bounds.marginals.a,
                                NULL, &found, &scratch_error));
        assert_true(found.value == optimum.value || fabs(found.value / optimum.value - 1) < 1e-12);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_problems_agree_with_glpk),
        cmocka_unit_test(a_path_against_itself),
        cmocka_unit_test(no_speck_of_mass_goes_to_a_costly_pair),
        cmocka_unit_test(a_free_marginal_agrees_with_glpk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
