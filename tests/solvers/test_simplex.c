/* The network simplex against GLPK's exact arithmetic, in every instruction set. */
#include <float.h>
#include <math.h>

#include "framework/driver/glpk.h"
#include "solvers/transport/transport.h"
#include "tests/support/numbers.h"

typedef enum {
    TIED,
    WHOLE,
    SMOOTH,
    NEGATIVE,
    FEW_HUGE,
    BLOCKS,
    WIDE,
    FORBIDDEN,
    SCALED,
    COST_KINDS
} CostKind;

static double draw_cost(Random *random, CostKind kind, int32_t i, int32_t j, double scale) {
    double uniform = random_uniform(random);
    switch (kind) {
    case TIED:
        return (double)random_below(random, 3);
    case WHOLE:
        return (double)random_below(random, 1000);
    case SMOOTH:
        return (i - j) * (i - j) + uniform;
    case NEGATIVE:
        return -1 - uniform;
    case FEW_HUGE:
        return random_below(random, 5) == 0 ? 1e18 : uniform;
    case BLOCKS:
        return i % 2 == j % 2 ? uniform : 1e18 * (1 + uniform);
    case FORBIDDEN:
        return random_below(random, 3) == 0 ? INFINITY : uniform - 0.5;
    case WIDE:
        return pow(10, 30 * uniform - 15);
    default:
        return scale * uniform;
    }
}

/* NULL for uniform weights. Small whole ones make many ties between partial sums. */
static double *draw_weights(Pool *pool, Random *random, int32_t count, int64_t kind) {
    if (kind == 0)
        return NULL;
    double *weights = numbers_new(pool, count);
    for (int32_t k = 0; k < count; k++)
        weights[k] = (double)(1 + random_below(random, kind == 1 ? 3 : 100000));
    return weights;
}

static double *normalized(Pool *pool, const double *weights, int32_t count) {
    double *shares = numbers_new(pool, count);
    double sum = 0;
    for (int32_t k = 0; k < count; k++)
        sum += shares[k] = weights ? weights[k] : 1;
    for (int32_t k = 0; k < count; k++)
        shares[k] /= sum;
    return shares;
}

static LinearProblem draw_problem(Pool *pool, Random *random, int32_t rows, int32_t cols) {
    CostKind kind = (CostKind)random_below(random, COST_KINDS);
    double scale = pow(10, (double)random_below(random, 601) - 300);
    double *cost = numbers_new(pool, (int64_t)rows * cols);
    for (int32_t k = 0; k < rows * cols; k++)
        cost[k] = draw_cost(random, kind, k / cols, k % cols, scale);
    int64_t weights = random_below(random, 3);
    const double *a = draw_weights(pool, random, rows, weights);
    return (LinearProblem){rows, cols, a, draw_weights(pool, random, cols, weights), cost};
}

/* u_i + v_j <= cost_ij, and <a, u> + <b, v> is the value. */
static void assert_certificate(const Cost *cost, Marginals marginals, Solution solution) {
    double dual = 0;
    double size = 0;
    for (int32_t i = 0; i < cost->rows; i++) {
        dual += marginals.a[i] * solution.u[i];
        size = fmax(size, fabs(solution.u[i]));
    }
    for (int32_t j = 0; j < cost->cols; j++) {
        dual += marginals.b[j] * solution.v[j];
        size = fmax(size, fabs(solution.v[j]));
    }
    assert_true(fabs(dual - solution.value) <= 1e-12 * size + 1e-300);
    for (int32_t i = 0; i < cost->rows; i++)
        for (int32_t j = 0; j < cost->cols; j++)
            assert_true(solution.u[i] + solution.v[j] <= cost_at(cost, i, j) + 1e-12 * size);
    /* Potentials far above the costs in use would make both checks empty. */
    double used = 0;
    for (int64_t k = 0; k < solution.plan.count; k++)
        used = fmax(
            used, fabs(cost_at(cost, solution.plan.entries[k].row, solution.plan.entries[k].col)));
    assert_true(size / 1e5 <= used + 1e-300);
}

static Solution solve(Pool *pool, const Kernels *kernels, LinearProblem problem, int64_t pivots) {
    int32_t rows = problem.rows;
    int32_t cols = problem.cols;
    Marginals marginals = {rows, cols, normalized(pool, problem.a, rows),
                           normalized(pool, problem.b, cols), !problem.a && !problem.b};
    SCOPED(simplex_free) Simplex simplex = {.kernels = kernels};
    Solution solution;
    Cost cost = {rows, cols, problem.cost, .stride = cols};
    assert_ok(transport_solve(&simplex, &cost, marginals, pivots, NULL, &solution, &scratch_error));
    assert_feasible(solution.plan, rows, problem.a, cols, problem.b);
    if (solution.status == OTIS_CONVERGED && solution.value < INFINITY)
        assert_certificate(&cost, marginals, solution);
    return solution;
}

static void check_shapes(int64_t count, int32_t least_rows, int32_t most_rows, int32_t least_cols,
                         int32_t most_cols) {
    for (int64_t seed = 0; seed < count; seed++) {
        SCOPED(pool_free) Pool pool = {0};
        Random random = random_stream(seed, most_rows * 1000 + most_cols);
        int32_t rows = least_rows + (int32_t)random_below(&random, most_rows - least_rows + 1);
        int32_t cols = least_cols + (int32_t)random_below(&random, most_cols - least_cols + 1);
        LinearProblem problem =
            draw_problem(&pool, &random, rows, seed % 4 ? cols : MIN(rows, cols));
        Optimum optimum;
        assert_ok(glpk_optimum(&problem, NULL, &optimum, &scratch_error));
        for (int turn = 0; turn < 3; turn++) {
            Solution solution = solve(&pool, numbers_kernels(turn), problem, 0);
            assert_int_equal(solution.status, OTIS_CONVERGED);
            assert_close(solution.value, optimum.value, 1e-10);
        }
    }
}

TEST(small_problems) {
    check_shapes(4000, 1, 12, 1, 12);
}

TEST(medium_problems) {
    check_shapes(150, 10, 50, 10, 50);
}

TEST(long_and_narrow_problems) {
    check_shapes(60, 1, 4, 200, 300);
    check_shapes(60, 200, 300, 1, 4);
}

TEST(problems_around_the_largest_mask_tree) {
    check_shapes(8, 124, 134, 124, 134);
}

/* Too many for GLPK, so the certificate alone is the judge. */
TEST(larger_stored_problems) {
    for (int seed = 0; seed < 150; seed++) {
        SCOPED(pool_free) Pool pool = {0};
        Random random = random_stream(seed, 1);
        int32_t rows = 130 + (int32_t)random_below(&random, 300);
        int32_t cols = seed % 2 ? rows : 130 + (int32_t)random_below(&random, 300);
        LinearProblem problem = draw_problem(&pool, &random, rows, cols);
        assert_int_equal(solve(&pool, numbers_kernels(seed), problem, 0).status, OTIS_CONVERGED);
    }
}

/* Gaussian, or on a small lattice, where many points coincide. Sorted, if there is one column. */
static double *draw_points(Pool *pool, Random *random, int32_t count, int64_t depth, bool lattice) {
    double *points = numbers_normal(pool, random, depth * padded(count));
    for (int64_t k = 1; depth == 1 && k < count; k++)
        points[k] = points[k - 1] + fabs(points[k]) / 50;
    for (int64_t k = 0; lattice && k < depth * padded(count); k++)
        points[k] = round(2 * points[k]);
    return points;
}

TEST(larger_problems_on_points) {
    const int64_t depths[] = {1, 2, 3, 2, 12, 2, 5};
    for (int seed = 0; seed < 56; seed++) {
        SCOPED(pool_free) Pool pool = {0};
        Random random = random_stream(seed, 2);
        int32_t most = seed % 8 ? 600 : 4500;
        Cost cost = {.rows = most - (int32_t)random_below(&random, 590),
                     .cols = most - (int32_t)random_below(&random, 590),
                     .term = seed % 2 ? (Term)(TERM_SQUARED + seed / 2 % 4) : TERM_SQUARED,
                     .scale = 0.5,
                     .depth = depths[seed % COUNT_OF(depths)]};
        cost.x = draw_points(&pool, &random, cost.rows, cost.depth, seed % 5 == 0);
        cost.y = draw_points(&pool, &random, cost.cols, cost.depth, seed % 5 == 0);
        const double *a = draw_weights(&pool, &random, cost.rows, seed % 3);
        const double *b = draw_weights(&pool, &random, cost.cols, seed % 3);
        Marginals marginals = {cost.rows, cost.cols, normalized(&pool, a, cost.rows),
                               normalized(&pool, b, cost.cols), !a};
        Solution solutions[2];
        for (int k = 0; k < 2; k++) {
            SCOPED(simplex_free)
            Simplex simplex = {.kernels = numbers_kernels(seed / 3), .threads = 1 + 2 * k};
            assert_ok(transport_solve(&simplex, &cost, marginals, 0, NULL, solutions + k,
                                      &scratch_error));
            assert_feasible(solutions[k].plan, cost.rows, a, cost.cols, b);
            assert_certificate(&cost, marginals, solutions[k]);
        }
        assert_true(solutions[0].value == solutions[1].value);
    }
}

TEST(the_largest_double_as_a_cost) {
    SCOPED(pool_free) Pool pool = {0};
    const double cost[] = {DBL_MAX, 1, 2, 4, DBL_MAX, 1, 1, 3, INFINITY};
    assert_close(solve(&pool, numbers_kernels(0), (LinearProblem){3, 3, .cost = cost}, 0).value, 1,
                 1e-15);
}

TEST(a_pivot_limit_leaves_a_feasible_plan) {
    enum { SIZE = 20 };
    SCOPED(pool_free) Pool pool = {0};
    double cost[SIZE][SIZE];
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++)
            cost[i][j] = i * j;
    LinearProblem problem = {SIZE, SIZE, .cost = cost[0]};
    Solution stopped = solve(&pool, numbers_kernels(0), problem, 3);
    assert_int_equal(stopped.status, OTIS_ITERATION_LIMIT);
    assert_true(stopped.value > 57);
    assert_close(solve(&pool, numbers_kernels(0), problem, 0).value, 57, 1e-14);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the matrix has rows
static double cheapest_assignment(const double *cost, int size, int row, unsigned used) {
    double best = row < size ? INFINITY : 0;
    for (int col = 0; row < size && col < size; col++)
        if (!(used >> col & 1))
            best = fmin(best, cost[row * size + col] +
                                  cheapest_assignment(cost, size, row + 1, used | 1U << col));
    return best;
}

TEST(glpk_itself_agrees_with_brute_force) {
    for (int seed = 0; seed < 400; seed++) {
        SCOPED(pool_free) Pool pool = {0};
        Random random = random_stream(seed, 0);
        int size = 1 + seed % 6;
        LinearProblem problem = draw_problem(&pool, &random, size, size);
        problem.a = problem.b = NULL;
        Optimum optimum;
        assert_ok(glpk_optimum(&problem, NULL, &optimum, &scratch_error));
        assert_close(optimum.value, cheapest_assignment(problem.cost, size, 0, 0) / size, 1e-14);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(glpk_itself_agrees_with_brute_force),
        cmocka_unit_test(small_problems),
        cmocka_unit_test(medium_problems),
        cmocka_unit_test(long_and_narrow_problems),
        cmocka_unit_test(problems_around_the_largest_mask_tree),
        cmocka_unit_test(larger_stored_problems),
        cmocka_unit_test(larger_problems_on_points),
        cmocka_unit_test(the_largest_double_as_a_cost),
        cmocka_unit_test(a_pivot_limit_leaves_a_feasible_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
