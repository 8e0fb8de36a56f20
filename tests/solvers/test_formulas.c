/* The fast formulas of GW against their naive sums, in every instruction set. */
#include <math.h>

#include "solvers/gromov/alignment.h"
#include "solvers/gromov/permutation.h"
#include "solvers/transport/simplex.h"
#include "tests/support/numbers.h"

typedef struct {
    Pool pool;
    Random random;
    Prepared x;
    Prepared y;
    Problem problem;
    Gradient gradient;
} Case;

static void case_free(Case *test) {
    gradient_free(&test->gradient);
    pool_free(&test->pool);
}

static Prepared prepare(Pool *pool, otis_space space) {
    otis_settings settings = otis_default_settings();
    Outline outline = prepared_outline(&space, &settings, (Needs){.structure = true});
    void *bytes = numbers_new(pool, prepared_bytes(outline) / 8);
    assert_ok(prepared_build(&space, &settings, outline, bytes, &scratch_error));
    return prepared_view(outline, bytes);
}

/* Asymmetric and weighted, each at random. */
static Prepared draw_space(Case *test, int64_t size, bool may_weigh) {
    otis_space space = {size, .coords = numbers_normal(&test->pool, &test->random, 3 * size),
                        .coord_dim = 3};
    if (random_below(&test->random, 2))
        space.structure = numbers_normal(&test->pool, &test->random, size * size);
    double *weights = numbers_new(&test->pool, size);
    for (int64_t i = 0; i < size; i++)
        weights[i] = random_uniform(&test->random);
    space.weights = may_weigh && random_below(&test->random, 2) ? weights : NULL;
    return prepare(&test->pool, space);
}

static void draw_case(Case *test, int seed, int64_t rows, int64_t cols, bool may_weigh) {
    test->random = random_stream(seed, 0);
    test->x = draw_space(test, rows, may_weigh);
    test->y = draw_space(test, cols, may_weigh);
    double *cost = numbers_normal(&test->pool, &test->random, padded(rows) * padded(cols));
    test->problem = (Problem){&test->x, &test->y, random_uniform(&test->random), .cost = cost};
    test->gradient.kernels = numbers_kernels(seed);
    assert_ok(gradient_reserve(&test->gradient, &test->problem, &scratch_error));
}

static Plan draw_vertex(Case *test) {
    int32_t rows = test->x.size;
    int32_t nodes = rows + test->y.size;
    int32_t *orders = (int32_t *)numbers_new(&test->pool, nodes);
    random_permutation(&test->random, orders, rows);
    random_permutation(&test->random, orders + rows, test->y.size);
    SCOPED(basis_free) Basis basis = {0};
    assert_ok(basis_reset(&basis, problem_marginals(&test->problem), &scratch_error));
    basis_start_corner(&basis, orders, orders + rows);
    return basis_plan(&basis, (Entry *)numbers_new(&test->pool, 2 * (int64_t)nodes));
}

/* (1 - alpha) M - 2 alpha (C P D' + C' P D), at one place. */
static double naive_gradient(const Problem *problem, Plan plan, int64_t i, int64_t j) {
    const double *c = problem->x->structure;
    const double *d = problem->y->structure;
    int64_t n = padded(problem->x->size);
    int64_t m = padded(problem->y->size);
    double sum = 0;
    for (const Entry *at = plan.entries; at < plan.entries + plan.count; at++)
        sum += at->mass *
               (c[i * n + at->row] * d[j * m + at->col] + c[at->row * n + i] * d[at->col * m + j]);
    return problem->cost[i * m + j] - 2 * problem->alpha * sum;
}

/* The gradient is that of (1 - step) first + step second. */
static void assert_gradient(const Case *test, Plan first, Plan second, double step) {
    for (int64_t i = 0; i < test->x.size; i++) {
        for (int64_t j = 0; j < test->y.size; j++) {
            double expected = (1 - step) * naive_gradient(&test->problem, first, i, j) +
                              step * naive_gradient(&test->problem, second, i, j);
            assert_true(fabs(test->gradient.current[i * padded(test->y.size) + j] - expected) <
                        1e-12);
        }
    }
}

TEST(the_gradient_at_a_vertex_and_after_a_step) {
    for (int seed = 0; seed < 120; seed++) {
        SCOPED(case_free) Case test = {0};
        draw_case(&test, seed, 1 + seed * 7 % 23, 1 + seed * 11 % 61, true);
        Plan first = draw_vertex(&test);
        Plan second = draw_vertex(&test);
        gradient_at(&test.gradient, &test.problem, first);
        assert_gradient(&test, first, second, 0);
        double step = seed % 2 ? 1 : 0.3;
        gradient_try(&test.gradient, &test.problem, second, first);
        gradient_accept(&test.gradient, &test.problem, step);
        assert_gradient(&test, first, second, step);
    }
}

TEST(the_gradient_at_the_product_plan) {
    for (int seed = 0; seed < 30; seed++) {
        SCOPED(case_free) Case test = {0};
        draw_case(&test, seed, 1 + seed % 9, 1 + seed % 13, true);
        Plan product = {0, (Entry *)numbers_new(&test.pool, (int64_t)2 * 9 * 13)};
        for (int32_t i = 0; i < test.x.size; i++)
            for (int32_t j = 0; j < test.y.size; j++)
                product.entries[product.count++] =
                    (Entry){i, j, test.x.weights[i] * test.y.weights[j]};
        gradient_at_alignment(&test.gradient, &test.problem, (Alignment){0});
        assert_gradient(&test, product, product, 0);
    }
}

TEST(the_objective_from_the_gradient) {
    for (int seed = 0; seed < 60; seed++) {
        SCOPED(case_free) Case test = {0};
        draw_case(&test, seed, 2 + seed % 17, 2 + seed % 29, true);
        const Problem *problem = &test.problem;
        Plan plan = draw_vertex(&test);
        gradient_at(&test.gradient, problem, plan);
        double energy = problem->alpha * (test.x.summary.energy + test.y.summary.energy);
        double score = plan_inner(plan, test.gradient.current, padded(test.y.size));
        assert_close(energy + (problem_linear_term(problem, plan) + score) / 2,
                     problem_objective(problem, plan, INFINITY), 1e-10);
    }
}

static double objective_of_matching(const Problem *problem, const int32_t *matching) {
    Entry entries[PERMUTATION_MAX_SIZE];
    for (int32_t i = 0; i < problem->x->size; i++)
        entries[i] = (Entry){i, matching[i], problem->x->weights[i]};
    return problem_objective(problem, (Plan){problem->x->size, entries}, INFINITY);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the space has points
static double best_of_all(const Problem *problem, int32_t *matching, int32_t row, unsigned used) {
    if (row == problem->x->size)
        return objective_of_matching(problem, matching);
    double best = INFINITY;
    for (matching[row] = 0; matching[row] < problem->x->size; matching[row]++)
        if (!(used >> matching[row] & 1))
            best = fmin(best, best_of_all(problem, matching, row + 1, used | 1U << matching[row]));
    return best;
}

TEST(branch_and_bound_finds_the_best_permutation) {
    for (int seed = 0; seed < 100; seed++) {
        SCOPED(case_free) Case test = {0};
        int64_t size = 1 + seed % PERMUTATION_MAX_SIZE;
        draw_case(&test, seed, size, size, false);
        double *cost = (double *)test.problem.cost;
        for (int64_t k = 0; k < size * padded(size); k++)
            cost[k] = fabs(cost[k]);
        int32_t matching[PERMUTATION_MAX_SIZE];
        double best = best_of_all(&test.problem, matching, 0, 0);
        best_permutation(&test.problem, matching);
        assert_close(objective_of_matching(&test.problem, matching), best, 1e-12);
    }
}

/* Centred, the inner products of points in the plane have the variances along their axes as
 * eigenvalues, and no others. */
TEST(the_axes_of_a_rectangle) {
    SCOPED(pool_free) Pool pool = {0};
    const double corners[4][2] = {{8, 1}, {8, 3}, {2, 1}, {2, 3}};
    double inner[4][4];
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            inner[i][j] = corners[i][0] * corners[j][0] + corners[i][1] * corners[j][1];
    Prepared space = prepare(&pool, (otis_space){4, .structure = inner[0]});
    assert_close(space.summary.eigenvalues[0], 9, 1e-4);
    assert_close(space.summary.eigenvalues[1], 1, 1e-4);
    assert_close(space.summary.axes_share, 1, 1e-4);
    assert_true(corners[space.origin[space.along[0]]][0] ==
                corners[space.origin[space.along[1]]][0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gradient_at_a_vertex_and_after_a_step),
        cmocka_unit_test(the_gradient_at_the_product_plan),
        cmocka_unit_test(the_objective_from_the_gradient),
        cmocka_unit_test(branch_and_bound_finds_the_best_permutation),
        cmocka_unit_test(the_axes_of_a_rectangle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
