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

/* What a solution is made from. */
typedef struct {
    const Task *task;
    Regularised *work;
    const SinkhornReport *report;
    Subset cols;
    int32_t row_count;
    int32_t *rows; /* the place of each among the task's own */
    const Poll *poll;
    Pool *pool;
    Pool scratch;
} Making;

static void making_free(Making *making) {
    pool_free(&making->scratch);
}

static otis_code agree(const Making *making, otis_code code, otis_error *error) {
    return share_agree(making->work->sinkhorn.problem.share, code, error);
}

static otis_code allocate(const Making *making, Pool *pool, double **array, int64_t count,
                          otis_error *error) {
    return agree(making, pool_allocate(pool, (void *)array, count, sizeof **array, error), error);
}

static otis_code take_dense(Making *making, otis_solution *solution, otis_error *error) {
    const Task *task = making->task;
    TRY(allocate(making, making->pool, &solution->dense_plan, task->own.count * solution->plan.cols,
                 error));
    DensePlan out = {solution->dense_plan, solution->plan.cols, making->rows,
                     is_in_order(task, making->cols) ? NULL : making->cols.points};
    return entropic_plan_dense(&making->work->sinkhorn, out, making->poll, error);
}

/* The barycentric map of the second space's points. */
static otis_code take_map(Making *making, otis_solution *solution, otis_error *error) {
    const otis_space *b = task_space(making->task, 1);
    bool of_features = making->task->comparison.settings.use == OTIS_USE_FEATURES || !b->coords;
    const double *points = of_features ? b->features : b->coords;
    int64_t dim = of_features ? b->feature_dim : b->coord_dim;
    if (!points)
        return OTIS_OK;
    int64_t size = making->task->own.count;
    const double *sent = making->report->row_sums;
    double *targets;
    double *sums;
    double *mapped;
    TRY(allocate(making, &making->scratch, &targets, making->cols.count * dim, error));
    TRY(allocate(making, &making->scratch, &sums, making->row_count * dim, error));
    TRY(allocate(making, making->pool, &mapped, size * dim, error));
    for (int64_t k = 0; k < making->cols.count * dim; k++)
        targets[k] = points[making->cols.points[k / dim] * dim + k % dim];
    TRY(entropic_plan_apply(&making->work->sinkhorn, targets, dim, sums, making->poll, error));
    for (int64_t k = 0; k < size * dim; k++)
        mapped[k] = NAN;
    for (int64_t k = 0; k < making->row_count * dim; k++)
        if (sent[k / dim] > 0)
            mapped[making->rows[k / dim] * dim + k % dim] = sums[k] / sent[k / dim];
    solution->mapped = of_features ? (otis_space){size, .features = mapped, .feature_dim = dim}
                                   : (otis_space){size, .coords = mapped, .coord_dim = dim};
    return OTIS_OK;
}

/* A point of weight 0 has no part in the plan, whatever its potential, and gets 0. */
static otis_code take_potentials(Making *making, otis_solution *solution, otis_error *error) {
    const SinkhornReport *report = making->report;
    TRY(allocate(making, making->pool, &solution->u, making->task->own.count, error));
    TRY(allocate(making, making->pool, &solution->v, solution->plan.cols, error));
    for (int32_t i = 0; i < making->row_count; i++)
        solution->u[making->rows[i]] = report->u[i];
    for (int32_t j = 0; j < making->cols.count; j++)
        solution->v[making->cols.points[j]] = report->v[j];
    solution->multiplier = report->multiplier;
    return OTIS_OK;
}

static otis_code place_rows(Making *making, Subset rows, otis_error *error) {
    ALLOCATE(&making->scratch, making->rows, rows.count, error);
    for (int32_t i = 0; i < rows.count; i++)
        making->rows[i] = (int32_t)(rows.points[i] - making->task->own.first);
    making->row_count = rows.count;
    return OTIS_OK;
}

otis_code regularised_solution(const Task *task, Regularised *work, const SinkhornReport *report,
                               const Subset sides[2], const Poll *poll, Pool *pool,
                               otis_solution *solution, otis_error *error) {
    SCOPED(making_free) Making making = {task, work, report, sides[1], .poll = poll, pool};
    TRY(agree(&making, place_rows(&making, sides[0], error), error));
    solution->value = report->value;
    solution->status = report->status;
    solution->regularised =
        (otis_regularised){report->eps, report->regularised, report->error, report->passes};
    solution->plan = (otis_plan){task_space(task, 0)->size, task_space(task, 1)->size, .count = 0};
    if (report->u && task_is_linear(task))
        TRY(take_potentials(&making, solution, error));
    double entries = (double)solution->plan.rows * (double)solution->plan.cols;
    if (entries <= MOST_DENSE_ENTRIES || task->cost || !task_is_linear(task))
        return take_dense(&making, solution, error);
    if ((double)entropic_plan_count(&work->sinkhorn) > MOST_SPARSE_ENTRIES)
        return take_map(&making, solution, error);
    Plan plan;
    TRY(regularised_plan(work, poll, &plan, error));
    return agree(&making, solution_take_plan(task, plan, sides, pool, solution, error), error);
}
