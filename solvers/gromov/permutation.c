#include "solvers/gromov/permutation.h"

#include <math.h>
#include <string.h>

enum { SIZE = PERMUTATION_MAX_SIZE, STRIDE = 8 };

/* Costs are n^2 times the objective. */
typedef struct {
    const Problem *problem;
    int32_t size;
    double added[SIZE][SIZE][STRIDE]; /* [d][i][j]: the cost of i -> j, given rows 0 to d - 1 */
    int32_t matching[SIZE];
    int32_t *best;
    double best_cost;
} Search;

/* Sends row `depth` to `col`, and returns a lower bound on the cost of the rows after it. */
static double assign(Search *search, int32_t depth, int32_t col, unsigned free_cols) {
    const Prepared *x = search->problem->x;
    const Prepared *y = search->problem->y;
    Loss loss = search->problem->loss;
    double bound = 0;
    search->matching[depth] = col;
    for (int32_t i = depth + 1; i < search->size; i++) {
        double cheapest = INFINITY;
        for (unsigned rest = free_cols; rest; rest &= rest - 1) {
            int32_t j = __builtin_ctz(rest);
            double out =
                loss_of(loss, x->structure[depth * STRIDE + i], y->structure[col * STRIDE + j]);
            double in =
                loss_of(loss, x->transposed[depth * STRIDE + i], y->transposed[col * STRIDE + j]);
            double cost = search->added[depth][i][j] + search->problem->alpha * (out + in);
            search->added[depth + 1][i][j] = cost;
            cheapest = MIN(cheapest, cost);
        }
        bound += cheapest;
    }
    return bound;
}

/* A rival must win by more than rounding, so that ties go the same way in any units. */
// NOLINTNEXTLINE(misc-no-recursion): at most SIZE deep
static void branch(Search *search, int32_t depth, unsigned free_cols, double cost) {
    if (depth == search->size) {
        search->best_cost = cost * (1 - 1e-13);
        memcpy(search->best, search->matching, sizeof search->matching);
        return;
    }
    for (unsigned rest = free_cols; rest; rest &= rest - 1) {
        int32_t col = __builtin_ctz(rest);
        unsigned others = free_cols & ~(1U << col);
        double so_far = cost + search->added[depth][depth][col];
        if (so_far < search->best_cost &&
            so_far + assign(search, depth, col, others) < search->best_cost)
            branch(search, depth + 1, others, so_far);
    }
}

void best_permutation(const Problem *problem, int32_t matching[PERMUTATION_MAX_SIZE]) {
    Search search = {
        .problem = problem, .size = problem->x->size, .best = matching, .best_cost = INFINITY};
    for (int32_t i = 0; i < search.size; i++) {
        for (int32_t j = 0; j < search.size; j++) {
            double loops = loss_of(problem->loss, problem->x->structure[i * STRIDE + i],
                                   problem->y->structure[j * STRIDE + j]);
            search.added[0][i][j] =
                problem->alpha * loops +
                (problem->cost ? search.size * problem->cost[i * STRIDE + j] : 0);
        }
    }
    branch(&search, 0, (1U << search.size) - 1, 0);
}
