/* The ways to solve one pair: by single starts, from a plan, and for its bound or its map. */
#include <math.h>

#include "framework/dataset.h"
#include "framework/driver/audit.h"
#include "framework/pair.h"
#include "tests/support/numbers.h"

enum { DIM = 3 };

typedef struct {
    Pool pool;
    otis_space spaces[2];
    Comparison comparison;
    Dataset dataset;
    PairSolvers solvers;
    const Prepared *x;
    const Prepared *y;
} Case;

static void case_free(Case *test) {
    pair_solvers_free(&test->solvers);
    dataset_free(&test->dataset);
    pool_free(&test->pool);
}

static void draw_case(Case *test, int seed, const char *metric) {
    Random random = random_stream(seed, 0);
    for (int side = 0; side < 2; side++) {
        int64_t size = 2 + random_below(&random, 20);
        test->spaces[side] = (otis_space){
            size, .coords = numbers_normal(&test->pool, &random, DIM * size), .coord_dim = DIM};
    }
    otis_settings settings = otis_default_settings();
    settings.metric = metric;
    settings.alpha = 0.9;
    if (*metric == 'f') {
        settings.loss = seed % 3;
        settings.mass = seed % 4 == 1 ? 0.7 : 0;
        settings.semi_relaxed = seed % 4 == 2;
        settings.starts = seed % 5 ? 0 : 9;
    }
    Team team;
    assert_ok(team_of_threads(1, &team, &scratch_error));
    assert_ok(comparison_init(&test->comparison, (SpaceList){test->spaces, 2, "both"},
                              (SpaceList){0}, &settings, &scratch_error));
    assert_ok(dataset_prepare(&team, &test->comparison, &test->dataset, &scratch_error));
    assert_ok(pair_solvers_init(&test->solvers, 2, numbers_kernels(seed), &scratch_error));
    test->x = test->dataset.spaces;
    test->y = test->x + 1;
}

static Solution solve(Case *test) {
    Solution found;
    assert_ok(pair_solve(&test->solvers, 0, &test->comparison, test->x, test->y, NULL, &found,
                         &scratch_error));
    return found;
}

TEST(the_best_of_single_starts_is_the_answer) {
    for (int seed = 0; seed < 180; seed++) {
        SCOPED(case_free) Case test = {0};
        draw_case(&test, seed, "fgw");
        double values[9];
        int64_t count = pair_starts(&test.comparison, test.x, test.y);
        for (int64_t start = count - 1; start >= 0; start--) {
            Solution found;
            assert_ok(pair_solve_start(&test.solvers, 1, &test.comparison, test.x, test.y, start,
                                       NULL, &found, &scratch_error));
            values[start] = found.value;
        }
        double best = INFINITY;
        for (int64_t start = 0; start < count; start++)
            best = starts_beats(values[start], best) ? values[start] : best;
        assert_true(best == solve(&test).value);
    }
}

static Plan product_plan(Case *test) {
    double mass = test->comparison.settings.mass > 0 ? test->comparison.settings.mass : 1;
    Plan plan = {0, (Entry *)numbers_new(&test->pool, 2 * (int64_t)test->x->size * test->y->size)};
    for (int32_t i = 0; i < test->x->size; i++)
        for (int32_t j = 0; j < test->y->size; j++)
            plan.entries[plan.count++] =
                (Entry){i, j, mass * test->x->weights[i] * test->y->weights[j]};
    return plan;
}

static double audited_descent(Case *test, Plan plan) {
    Solution found;
    Finding finding;
    assert_ok(pair_solve_from(&test->solvers, 1, &test->comparison, test->x, test->y, plan, NULL,
                              &found, &scratch_error));
    plan_renumber(found.plan, test->x, test->y);
    Answer answer = {.value = found.value, .status = found.status, .plan = found.plan};
    assert_ok(audit_answer(test->spaces, test->spaces + 1, &test->comparison.settings, answer, NULL,
                           &finding, &scratch_error));
    assert_string_equal(finding.fault.message, "");
    return found.value;
}

TEST(a_descent_from_a_dense_plan_or_from_the_answer) {
    for (int seed = 0; seed < 120; seed++) {
        SCOPED(case_free) Case test = {0};
        draw_case(&test, seed, "fgw");
        audited_descent(&test, product_plan(&test));
        Solution best = solve(&test);
        assert_close(audited_descent(&test, best.plan), best.value, 1e-6);
    }
}

TEST(the_bound_is_the_metric_tlb) {
    for (int seed = 0; seed < 20; seed++) {
        SCOPED(case_free) Case fused = {0};
        SCOPED(case_free) Case linear = {0};
        draw_case(&fused, 12 * seed, "fgw");
        draw_case(&linear, 12 * seed, "tlb");
        double bound;
        assert_ok(pair_bound(&fused.solvers, 0, &fused.comparison, fused.x, fused.y, NULL, &bound,
                             &scratch_error));
        assert_true(bound == solve(&linear).value && bound <= solve(&fused).value);
    }
}

/* A S0 A = S1, and the cost of the map is the value. */
TEST(the_gaussian_map_carries_one_onto_the_other) {
    for (int seed = 0; seed < 60; seed++) {
        SCOPED(case_free) Case test = {0};
        draw_case(&test, seed, "gaussian");
        double value = solve(&test).value;
        GaussianMap map;
        assert_ok(pair_gaussian_map(&test.solvers, 0, test.x, test.y, &map, &scratch_error));
        double moved[DIM * DIM] = {0};
        double cost = 0;
        for (int64_t i = 0; i < test.x->size; i++) {
            const double *point = test.spaces[0].coords + i * DIM;
            double image[DIM] = {0};
            for (int k = 0; k < DIM * DIM; k++)
                image[k / DIM] += map.matrix[k] * (point[k % DIM] - map.means[0][k % DIM]);
            for (int k = 0; k < DIM * DIM; k++)
                moved[k] += image[k / DIM] * image[k % DIM] / test.x->size;
            for (int k = 0; k < DIM; k++)
                cost += pow(map.means[1][k] + image[k] - point[k], 2) / test.x->size;
        }
        assert_true(cost <= value * (1 + 1e-9));
        for (int k = 0; test.x->size > DIM && k < DIM * DIM; k++) {
            assert_true(fabs(moved[k] - map.covariances[1][k]) < 1e-9);
            assert_close(cost, value, 1e-9);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_best_of_single_starts_is_the_answer),
        cmocka_unit_test(a_descent_from_a_dense_plan_or_from_the_answer),
        cmocka_unit_test(the_bound_is_the_metric_tlb),
        cmocka_unit_test(the_gaussian_map_carries_one_onto_the_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
