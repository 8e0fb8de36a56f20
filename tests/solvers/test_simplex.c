/* The network simplex against GLPK's exact arithmetic, in every instruction set. */
#include <math.h>

#include "framework/driver/glpk.h"
#include "solvers/transport/simplex.h"
#include "tests/support/numbers.h"

typedef enum { TIED, WHOLE, SMOOTH, NEGATIVE, FEW_HUGE, BLOCKS, WIDE, SCALED, COST_KINDS } CostKind;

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

static Solution solve(Pool *pool, const Kernels *kernels, LinearProblem problem, int64_t pivots) {
    int32_t rows = problem.rows;
    int32_t cols = problem.cols;
    double *cost = numbers_new(pool, rows * padded(cols));
    for (int32_t k = 0; k < rows * cols; k++)
        cost[k / cols * padded(cols) + k % cols] = problem.cost[k];
    Marginals marginals = {rows, cols, normalized(pool, problem.a, rows),
                           normalized(pool, problem.b, cols), !problem.a && !problem.b};
    SCOPED(simplex_free) Simplex simplex = {.kernels = kernels};
    assert_ok(simplex_reset(&simplex, marginals, &scratch_error));
    simplex_start_corner(&simplex, NULL, NULL);
    simplex.pivots_left = pivots;
    Solution solution;
    assert_ok(simplex_solve(&simplex, cost, NULL, &solution, &scratch_error));
    assert_feasible(solution.plan, rows, problem.a, cols, problem.b);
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
            Solution solution = solve(&pool, numbers_kernels(turn), problem, INT64_MAX);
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
    assert_close(solve(&pool, numbers_kernels(0), problem, INT64_MAX).value, 57, 1e-14);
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
        cmocka_unit_test(a_pivot_limit_leaves_a_feasible_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
