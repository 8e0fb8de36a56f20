#include "framework/driver/certificate.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/random.h"
#include "core/sort.h"
#include "framework/c_transform.h"

/* Of the value. */
static const double TOLERANCE = 1e-9;

/* Potentials up to this many times the usual costs are allowed their rounding. Larger ones could
 * hide any error in it. */
static const double LARGEST_POTENTIAL = 1e3;

enum { SAMPLED_COSTS = 1024, SAMPLED_ROWS = 15 };

/* The share of |u_i| + |v_j| by which rounding may take u_i + v_j above a cost. */
static double rounding_share(const Cost *cost) {
    return DBL_EPSILON * (64 + 2 * (double)cost->depth);
}

static double lowered(const Cost *cost, double potential) {
    return potential - rounding_share(cost) * fabs(potential);
}

/* A marginal that is only bounded has potentials of at most 0, and a free one has none. */
static otis_code check_signs(const Task *task, int side, const double *potentials,
                             otis_error *error) {
    const otis_settings *settings = &task->comparison.settings;
    const char *name = side == 0 ? "u" : "v";
    bool free = side == 1 && settings->semi_relaxed;
    double lowest = free ? 0 : -DBL_MAX;
    double highest = free || settings->mass > 0 ? 0 : DBL_MAX;
    if (!potentials)
        return ERROR(error, OTIS_FAILED, "/%s is missing", name);
    for (int32_t k = 0; k < task_space(task, side)->size; k++)
        if (!(potentials[k] >= lowest && potentials[k] <= highest))
            return ERROR(error, OTIS_FAILED, "%s[%d] is %g, which this problem does not allow",
                         name, k, potentials[k]);
    return OTIS_OK;
}

/* `v` takes in the multiplier. `solution` is NULL but on rank 0. */
static otis_code set_up(const Task *task, const Cost *cost, const otis_solution *solution,
                        Pool *pool, double **v, double **highest_u, otis_error *error) {
    ALLOCATE(pool, *v, cost->cols, error);
    ALLOCATE(pool, *highest_u, cost->rows, error);
    if (!solution)
        return OTIS_OK;
    TRY(check_signs(task, 0, solution->u, error));
    TRY(check_signs(task, 1, solution->v, error));
    if (!isfinite(solution->multiplier))
        return ERROR(error, OTIS_FAILED, "/multiplier is %g", solution->multiplier);
    for (int32_t j = 0; j < cost->cols; j++)
        (*v)[j] = lowered(cost, solution->v[j]) + lowered(cost, solution->multiplier);
    return OTIS_OK;
}

static otis_code blame_row(const Cost *cost, const otis_solution *solution, const double *v,
                           int32_t i, otis_error *error) {
    int32_t worst = 0;
    for (int32_t j = 1; j < cost->cols; j++)
        if (cost_at(cost, i, j) - v[j] < cost_at(cost, i, worst) - v[worst])
            worst = j;
    return ERROR(error, OTIS_FAILED, "u[%d] + v[%d] is %.17g, above their cost of %.17g", i, worst,
                 solution->u[i] + solution->v[worst] + solution->multiplier,
                 cost_at(cost, i, worst));
}

/* The second lowest size of a cost in the row, other than 0. The lowest may be a point's to its
 * copy. */
static double near_cost(const Cost *cost, int32_t row) {
    double lowest = INFINITY;
    double second = INFINITY;
    for (int32_t j = 0; j < cost->cols; j++) {
        double size = fabs(cost_at(cost, row, j));
        if (size > 0) {
            second = MIN(second, MAX(lowest, size));
            lowest = MIN(lowest, size);
        }
    }
    return second;
}

/* The lower quartile of the sizes of the costs other than 0 and inf. Since most of them may be huge
 * penalties, it is at most a million times the near cost of a typical row. */
static double usual_cost(const Cost *cost) {
    double sizes[SAMPLED_COSTS] = {0};
    int count = 0;
    Random random = random_stream(0, 0);
    for (int k = 0; k < SAMPLED_COSTS; k++) {
        int32_t i = (int32_t)random_below(&random, cost->rows);
        double size = fabs(cost_at(cost, i, (int32_t)random_below(&random, cost->cols)));
        if (size > 0 && size < INFINITY)
            sizes[count++] = size;
    }
    qsort(sizes, count, sizeof *sizes, order_reals);
    double near[SAMPLED_ROWS];
    for (int k = 0; k < SAMPLED_ROWS; k++)
        near[k] = near_cost(cost, (int32_t)random_below(&random, cost->rows));
    qsort(near, SAMPLED_ROWS, sizeof *near, order_reals);
    return MIN(sizes[count / 4], 1e6 * near[SAMPLED_ROWS / 2]);
}

typedef struct {
    long double value; /* <a, u> + <b, v> + lambda mass */
    long double size;  /* the same, of their sizes */
    long double doubt; /* what the errors of the plan's marginals are worth */
} DualValue;

static DualValue dual_of(const Task *task, const Cost *cost, const Primal *primal) {
    const double *potentials[2] = {primal->solution->u, primal->solution->v};
    int32_t counts[2] = {cost->rows, cost->cols};
    long double moved = (long double)primal->solution->multiplier * task_mass(task);
    DualValue dual = {moved, fabsl(moved), 0};
    for (int side = 0; side < 2; side++) {
        for (int32_t k = 0; k < counts[side]; k++) {
            long double weight = primal->margins->weights[side][k];
            long double potential = potentials[side][k];
            dual.value += weight * potential;
            dual.size += weight * fabsl(potential);
            long double miss = fabsl(primal->margins->sums[side][k] - weight);
            dual.doubt +=
                MIN(miss, primal->margins->largest_miss * task_mass(task)) * fabsl(potential);
        }
    }
    return dual;
}

static long double tolerance_of(const Primal *primal) {
    return TOLERANCE * (long double)MAX(primal->scale, DBL_MIN);
}

/* A potential is a sum along a path of the basis, which may pass through every point. `excess` is
 * what the potentials' excess over the costs may add to the dual value. */
static otis_code check_gap(const Task *task, const Cost *cost, const Primal *primal, DualValue dual,
                           long double excess, double *proven, otis_error *error) {
    long double gap = fabsl(primal->objective - dual.value);
    long double share = 3 * rounding_share(cost) + 8 * DBL_EPSILON * (cost->rows + cost->cols);
    long double usual = fmaxl(primal->scale, (long double)task_mass(task) * usual_cost(cost));
    *proven = (double)(gap + excess + rounding_share(cost) * dual.size);
    if (gap > tolerance_of(primal) + share * dual.size + dual.doubt)
        return ERROR(error, OTIS_FAILED,
                     "the objective of the plan is %.15g, but the dual value is %.15g",
                     primal->objective, (double)dual.value);
    if (*proven > tolerance_of(primal) + share * LARGEST_POTENTIAL * usual)
        return ERROR(error, OTIS_FAILED,
                     "the potentials are about %.3g in size, so that they prove the value of %.15g "
                     "only to within %.3g",
                     (double)dual.size, primal->objective, *proven);
    return OTIS_OK;
}

/* A small potential may be the difference of large ones, and carry their rounding. */
static otis_code judge(const Task *task, const Cost *cost, const Primal *primal, const double *v,
                       const double *highest_u, double *proven, otis_error *error) {
    DualValue dual = dual_of(task, cost, primal);
    long double excess = 0;
    for (int32_t i = 0; i < cost->rows; i++) {
        long double above = (long double)lowered(cost, primal->solution->u[i]) - highest_u[i];
        excess = MAX(excess, above * task_mass(task));
        if (excess > tolerance_of(primal) / 2 + rounding_share(cost) * dual.size)
            return blame_row(cost, primal->solution, v, i, error);
    }
    return check_gap(task, cost, primal, dual, excess, proven, error);
}

otis_code certificate_check(const Team *team, const Task *task, const Cost *cost,
                            const Primal *primal, double *proven, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    bool leads = team->rank == 0;
    double *v;
    double *highest_u;
    TRY(team_agree(
        team, set_up(task, cost, leads ? primal->solution : NULL, &pool, &v, &highest_u, error),
        error));
    team_broadcast(team, v, cost->cols * (int64_t)sizeof *v, 0);
    TRY(c_transform(team, cost, v, &task->comparison.settings, highest_u, error));
    return team_agree(
        team, leads ? judge(task, cost, primal, v, highest_u, proven, error) : OTIS_OK, error);
}
