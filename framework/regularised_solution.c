#include "framework/regularised_solution.h"

#include <math.h>

#include "framework/solution.h"

static const double MOST_DENSE_ENTRIES = 1e8;
static const double MOST_SPARSE_ENTRIES = 1e7;

static bool is_in_order(const Task *task, Subset side) {
    bool in_order = side.count == task_space(task, side.side)->size;
    for (int32_t k = 0; k < side.count; k++)
        in_order = in_order && side.points[k] == k;
    return in_order;
}

static otis_code take_dense(const Task *task, Regularised *work, const Subset sides[2],
                            const Poll *poll, Pool *pool, otis_solution *solution,
                            otis_error *error) {
    ALLOCATE(pool, solution->dense_plan, solution->plan.rows * solution->plan.cols, error);
    DensePlan out = {solution->dense_plan, solution->plan.cols, sides[0].points,
                     is_in_order(task, sides[1]) ? NULL : sides[1].points};
    return entropic_plan_dense(&work->sinkhorn, out, poll, error);
}

/* The barycentric map of the second space's points. */
static otis_code take_map(const Task *task, Regularised *work, const SinkhornReport *report,
                          const Subset sides[2], const Poll *poll, Pool *pool,
                          otis_solution *solution, otis_error *error) {
    const otis_space *b = task_space(task, 1);
    bool of_features = task->comparison.settings.use == OTIS_USE_FEATURES || !b->coords;
    const double *points = of_features ? b->features : b->coords;
    int64_t dim = of_features ? b->feature_dim : b->coord_dim;
    if (!points)
        return OTIS_OK;
    SCOPED(pool_free) Pool scratch = {0};
    double *targets;
    double *sums;
    double *mapped;
    ALLOCATE(&scratch, targets, sides[1].count * dim, error);
    ALLOCATE(&scratch, sums, sides[0].count * dim, error);
    ALLOCATE(pool, mapped, solution->plan.rows * dim, error);
    for (int64_t k = 0; k < sides[1].count * dim; k++)
        targets[k] = points[sides[1].points[k / dim] * dim + k % dim];
    TRY(entropic_plan_apply(&work->sinkhorn, targets, dim, sums, poll, error));
    for (int64_t k = 0; k < solution->plan.rows * dim; k++)
        mapped[k] = NAN;
    for (int64_t k = 0; k < sides[0].count * dim; k++)
        if (report->row_sums[k / dim] > 0)
            mapped[sides[0].points[k / dim] * dim + k % dim] = sums[k] / report->row_sums[k / dim];
    solution->mapped =
        of_features ? (otis_space){solution->plan.rows, .features = mapped, .feature_dim = dim}
                    : (otis_space){solution->plan.rows, .coords = mapped, .coord_dim = dim};
    return OTIS_OK;
}

/* A point of weight 0 has no part in the plan, whatever its potential, and gets 0. */
static otis_code take_potentials(const Task *task, const SinkhornReport *report,
                                 const Subset sides[2], Pool *pool, otis_solution *solution,
                                 otis_error *error) {
    ALLOCATE(pool, solution->u, task_space(task, 0)->size, error);
    ALLOCATE(pool, solution->v, task_space(task, 1)->size, error);
    for (int32_t i = 0; i < sides[0].count; i++)
        solution->u[sides[0].points[i]] = report->u[i];
    for (int32_t j = 0; j < sides[1].count; j++)
        solution->v[sides[1].points[j]] = report->v[j];
    solution->multiplier = report->multiplier;
    return OTIS_OK;
}

otis_code regularised_solution(const Task *task, Regularised *work, const SinkhornReport *report,
                               const Subset sides[2], const Poll *poll, Pool *pool,
                               otis_solution *solution, otis_error *error) {
    solution->value = report->value;
    solution->status = report->status;
    solution->regularised =
        (otis_regularised){report->eps, report->regularised, report->error, report->passes};
    solution->plan = (otis_plan){task_space(task, 0)->size, task_space(task, 1)->size, .count = 0};
    if (report->u && task_is_linear(task))
        TRY(take_potentials(task, report, sides, pool, solution, error));
    double entries = (double)solution->plan.rows * (double)solution->plan.cols;
    if (entries <= MOST_DENSE_ENTRIES || task->cost || !task_is_linear(task))
        return take_dense(task, work, sides, poll, pool, solution, error);
    if ((double)entropic_plan_count(&work->sinkhorn) > MOST_SPARSE_ENTRIES)
        return take_map(task, work, report, sides, poll, pool, solution, error);
    Plan plan;
    TRY(regularised_plan(work, poll, &plan, error));
    return solution_take_plan(task, plan, sides, pool, solution, error);
}
