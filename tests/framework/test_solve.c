/* One problem through the public API, the barycentric map and the c-transform. */
#include <math.h>
#include <string.h>

#include "framework/c_transform.h"
#include "tests/support/numbers.h"

static otis_settings settings_for(const char *metric) {
    otis_settings settings = otis_default_settings();
    settings.metric = metric;
    settings.threads = 2;
    return settings;
}

static otis_space cloud(Pool *pool, Random *random, int64_t size) {
    return (otis_space){size, .coords = numbers_normal(pool, random, 2 * size), .coord_dim = 2};
}

static void a_cost_matrix_gives_a_plan_and_potentials(void **state) {
    (void)state;
    const double cost[] = {1, INFINITY, 4, -7, -7, -7, 3, 2, INFINITY};
    otis_cost_matrix problem = {3, 3, cost, .a = (double[]){2, 0, 1}};
    otis_settings settings = settings_for(NULL);
    SCOPED(otis_solution_free) otis_solution solution;
    assert_ok(otis_solve_cost(&problem, &settings, &solution, &scratch_error));
    assert_close(solution.value, 7.0 / 3, 1e-15);
    assert_int_equal(solution.plan.count, 3);
    assert_memory_equal(solution.plan.row, ((int64_t[]){0, 0, 2}), 3 * sizeof(int64_t));
    assert_memory_equal(solution.plan.col, ((int64_t[]){0, 2, 1}), 3 * sizeof(int64_t));
    for (int k = 0; k < 9; k++)
        assert_true(solution.u[k / 3] + solution.v[k % 3] <= cost[k] + 1e-13);
    assert_true(isnan(solution.bound));
    assert_null(solution.start_values);
}

static void bad_arguments_leave_an_empty_solution(void **state) {
    (void)state;
    otis_settings settings = settings_for(NULL);
    otis_solution solution;
    otis_cost_matrix problems[] = {{1, 2, .cost = (double[]){1, NAN}},
                                   {1, 2, .cost = (double[]){1, INFINITY}},
                                   {1, 2, (double[]){1, 1}, .b = (double[]){1, -1}},
                                   {0, 2, .cost = (double[]){1, 1}},
                                   {1, 2, .cost = NULL}};
    const char *words[] = {"cost[0, 1]", "no feasible plan", "weights[1]", "no points", "NULL"};
    for (int k = 0; k < COUNT_OF(problems); k++) {
        assert_int_equal(otis_solve_cost(problems + k, &settings, &solution, &scratch_error),
                         OTIS_BAD_INPUT);
        assert_non_null(strstr(scratch_error.message, words[k]));
        assert_null(solution.memory);
    }
    assert_int_equal(otis_solve(NULL, NULL, &settings, NULL, &solution, NULL), OTIS_BAD_INPUT);
}

static void a_solution_starts_another(void **state) {
    (void)state;
    SCOPED(pool_free) Pool pool = {0};
    Random random = random_stream(1, 0);
    otis_space a = cloud(&pool, &random, 21);
    otis_space b = cloud(&pool, &random, 16);
    otis_settings settings = settings_for("gw");
    settings.starts = 6;
    SCOPED(otis_solution_free) otis_solution first;
    assert_ok(otis_solve(&a, &b, &settings, NULL, &first, &scratch_error));
    assert_int_equal(first.start_count, 6);
    assert_true(first.start_values[0] == numbers_compare(a, b, "gw"));

    settings.starts = 0;
    SCOPED(otis_solution_free) otis_solution second;
    otis_extras extras = {&first.plan, .bound = true};
    assert_ok(otis_solve(&a, &b, &settings, &extras, &second, &scratch_error));
    assert_int_equal(second.start_count, 1);
    assert_close(second.value, first.value, 1e-6);
    assert_true(second.bound > 0 && second.bound < second.value);

    otis_solution refused;
    assert_int_equal(otis_solve(&b, &a, &settings, &extras, &refused, NULL), OTIS_BAD_INPUT);
}

static bool stop_after_some(void *calls, double done) {
    (void)done;
    return ++*(int *)calls < 4;
}

static void the_callback_stops_the_starts(void **state) {
    (void)state;
    SCOPED(pool_free) Pool pool = {0};
    Random random = random_stream(2, 0);
    otis_space a = cloud(&pool, &random, 60);
    otis_space b = cloud(&pool, &random, 50);
    otis_settings settings = settings_for("gw");
    settings.starts = 100000;
    settings.progress = stop_after_some;
    settings.progress_context = &(int){0};
    otis_solution solution;
    assert_int_equal(otis_solve(&a, &b, &settings, NULL, &solution, NULL), OTIS_STOPPED);
    assert_null(solution.memory);
}

static void the_map_takes_means_and_modes(void **state) {
    (void)state;
    otis_plan plan = {
        3, 3, 5, (int64_t[]){2, 0, 0, 0, 2}, (int64_t[]){1, 0, 1, 2, 0}, (double[]){1, 2, 3, 2, 1}};
    double means[3];
    assert_ok(otis_map_reals(&plan, (double[]){7, 14, 0}, 1, means, &scratch_error));
    assert_close(means[0], 8, 1e-15);
    assert_true(isnan(means[1]));
    assert_close(means[2], 10.5, 1e-15);
    int64_t modes[6];
    assert_ok(otis_map_labels(&plan, (int64_t[]){9, 1, 4, 2, 9, 3}, 2, modes, &scratch_error));
    assert_memory_equal(modes, ((int64_t[]){9, 2, -1, -1, 4, 1}), sizeof modes);
    plan.col[0] = 3;
    assert_int_equal(otis_map_reals(&plan, (double[]){7, 14, 0}, 1, means, NULL), OTIS_BAD_INPUT);
}

/* On a line it takes a short cut. */
static void the_c_transform_is_the_naive_minimum(void **state) {
    (void)state;
    enum { ROWS = 150, COLS = 77 };
    Random random = random_stream(3, 0);
    otis_settings settings = otis_default_settings();
    for (int turn = 0; turn < 24; turn++) {
        SCOPED(pool_free) Pool pool = {0};
        Team team = {.size = 1, .threads = 2, .kernels = numbers_kernels(turn / 8)};
        Cost cost = {ROWS, COLS, .term = (Term)(TERM_SQUARED + turn % 4), .scale = 0.5,
                     .depth = 1 + turn / 4 % 2};
        cost.x = numbers_normal(&pool, &random, cost.depth * padded(ROWS));
        cost.y = numbers_normal(&pool, &random, cost.depth * padded(COLS));
        double *v = numbers_normal(&pool, &random, COLS);
        double out[ROWS];
        assert_ok(c_transform(&team, &cost, v, &settings, out, &scratch_error));
        for (int32_t i = 0; i < ROWS; i++) {
            double least = INFINITY;
            for (int32_t j = 0; j < COLS; j++)
                least = MIN(least, cost_at(&cost, i, j) - v[j]);
            assert_true(fabs(out[i] - least) < 1e-14);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cost_matrix_gives_a_plan_and_potentials),
        cmocka_unit_test(bad_arguments_leave_an_empty_solution),
        cmocka_unit_test(a_solution_starts_another),
        cmocka_unit_test(the_callback_stops_the_starts),
        cmocka_unit_test(the_map_takes_means_and_modes),
        cmocka_unit_test(the_c_transform_is_the_naive_minimum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
