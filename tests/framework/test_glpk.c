/* The reference itself, on forbidden pairs and the other constraints. */
#include <math.h>

#include "core/memory.h"
#include "framework/driver/glpk.h"
#include "tests/support/numbers.h"

static double optimum_of(LinearProblem problem, double mass, bool semi_relaxed) {
    Optimum optimum;
    assert_ok(glpk_variant_optimum(&problem, mass, semi_relaxed, NULL, &optimum, &scratch_error));
    return optimum.value;
}

enum { SIZE = 5 };

// NOLINTNEXTLINE(misc-no-recursion): SIZE deep
static double best_matching(const double *cost, int row, int pairs, unsigned used) {
    if (pairs == 0 || row == SIZE)
        return pairs == 0 ? 0 : INFINITY;
    double best = best_matching(cost, row + 1, pairs, used);
    for (int col = 0; col < SIZE; col++)
        if (!(used >> col & 1))
            best = fmin(best, cost[row * SIZE + col] +
                                  best_matching(cost, row + 1, pairs - 1, used | 1U << col));
    return best;
}

static void assert_optimum(double actual, double expected) {
    assert_true(actual == expected || fabs(actual - expected) < 1e-12);
}

TEST(matchings_with_forbidden_pairs) {
    for (int seed = 0; seed < 200; seed++) {
        Random random = random_stream(seed, 0);
        double cost[SIZE * SIZE];
        for (int k = 0; k < SIZE * SIZE; k++)
            cost[k] = random_below(&random, 4) < seed % 4 ? INFINITY : random_normal(&random);
        LinearProblem problem = {SIZE, SIZE, .cost = cost};
        assert_optimum(optimum_of(problem, 0, false), best_matching(cost, 0, SIZE, 0) / SIZE);
        for (int pairs = 1; pairs <= SIZE; pairs++)
            assert_optimum(optimum_of(problem, (double)pairs / SIZE, false),
                           best_matching(cost, 0, pairs, 0) / SIZE);
    }
}

TEST(rounded_weights_leave_a_plan_feasible) {
    const double cost[] = {1, INFINITY, 2, INFINITY, INFINITY, 3};
    LinearProblem problem = {3, 2, (double[]){0.1, 0.2, 0.7}, (double[]){0.3, 0.7}, cost};
    assert_close(optimum_of(problem, 0, false), 2.6, 1e-14);
    problem.b = (double[]){0.3 + 1e-9, 0.7};
    assert_true(optimum_of(problem, 0, false) == INFINITY);
    problem.b = (double[]){0, 1};
    assert_close(optimum_of(problem, 0, true), 2.6, 1e-14);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matchings_with_forbidden_pairs),
        cmocka_unit_test(rounded_weights_leave_a_plan_feasible),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
