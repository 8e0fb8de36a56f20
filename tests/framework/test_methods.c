/* The methods of `solver`, through the library. */
#include <string.h>

#include "framework/driver/glpk.h"
#include "tests/support/numbers.h"

enum { ROWS = 13, COLS = 11 };

static void costs_of_any_sign_give_the_optimum_of_glpk(void **state) {
    (void)state;
    SCOPED(pool_free) Pool pool = {0};
    Random random = random_stream(0, 0);
    const double *cost = numbers_normal(&pool, &random, (int64_t)ROWS * COLS);
    Optimum optimum;
    assert_ok(
        glpk_optimum(&(LinearProblem){ROWS, COLS, .cost = cost}, NULL, &optimum, &scratch_error));
    const char *solvers[] = {"sinkhorn", "badmm", "proximal", "sag", "sgd"};
    for (int k = 0; k < COUNT_OF(solvers); k++) {
        otis_settings settings = otis_default_settings();
        settings.solver = solvers[k];
        settings.eps = settings.tol = 1e-4;
        otis_solution solution;
        assert_ok(otis_solve_cost(&(otis_cost_matrix){ROWS, COLS, .cost = cost}, &settings,
                                  &solution, &scratch_error));
        assert_close(solution.value, optimum.value, 3e-4);
        otis_solution_free(&solution);
    }
}

static otis_code solve_crossing(const otis_settings *settings) {
    otis_cost_matrix problem = {2, 2, (double[]){0, 1, 1, 0}, .a = (double[]){1, 2}};
    otis_solution solution;
    otis_code code = otis_solve_cost(&problem, settings, &solution, &scratch_error);
    otis_solution_free(&solution);
    return code;
}

static void the_methods_of_tao_are_refused(void **state) {
    (void)state;
    otis_settings settings = otis_default_settings();
    settings.eps = 1;
    for (int k = 0; k < 2; k++) {
        settings.solver = k == 0 ? "lbfgs" : "quadratic";
        assert_int_equal(solve_crossing(&settings), OTIS_BAD_INPUT);
        assert_non_null(strstr(scratch_error.message, "needs PETSc"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(costs_of_any_sign_give_the_optimum_of_glpk),
        cmocka_unit_test(the_methods_of_tao_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
