#include "framework/driver/entropic_certificate.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "framework/driver/audit_dense.h"

enum { ENTRIES_PER_UNIT = 1 << 24, GROUP = 8 };

/* The output of a unit is this, then the sums of all columns, then those of its rows. */
typedef struct {
    double value;
    double size;     /* <|cost|, P> */
    double rounding; /* the mass that the rounding of the exponents may move */
    double dearest;  /* finite cost, in size */
} Totals;

typedef struct {
    const Task *task;
    const Cost *cost;
    const Kernels *kernels;
    int32_t height; /* of a unit */
    double *weights[2];
    double *potentials[2]; /* v takes in the multiplier; eps follows it */
    double *sums[2];
    Totals totals;
    int64_t rows_done;
    Pool pool;
} Run;

static void run_free(Run *run) {
    pool_free(&run->pool);
}

static double entry_at(const Run *run, int64_t i, int64_t j, double cost) {
    double eps = run->potentials[1][run->cost->cols];
    double exponent = (run->potentials[0][i] + run->potentials[1][j] - cost) / eps;
    if (run->weights[0][i] == 0 || run->weights[1][j] == 0 || cost == INFINITY)
        return 0;
    if (fabs(exponent) > 600)
        return exp(exponent + log(run->weights[0][i]) + log(run->weights[1][j]));
    return run->weights[0][i] * run->weights[1][j] * exp(exponent);
}

static double add_row(const Run *run, int32_t i, const double *costs, Totals *totals,
                      double *col_sums) {
    double eps = run->potentials[1][run->cost->cols];
    double sum = 0;
    for (int32_t j = 0; j < run->cost->cols; j++) {
        double mass = entry_at(run, i, j, costs[j]);
        if (costs[j] < INFINITY)
            totals->dearest = MAX(totals->dearest, fabs(costs[j]));
        if (mass == 0)
            continue;
        sum += mass;
        col_sums[j] += mass;
        totals->value += mass * costs[j];
        totals->size += mass * fabs(costs[j]);
        totals->rounding +=
            mass * (fabs(run->potentials[0][i]) + fabs(run->potentials[1][j]) + fabs(costs[j])) /
            eps;
    }
    return sum;
}

static otis_code sum_rows(void *context, int64_t unit, int thread, const Poll *poll, Buffer *output,
                          otis_error *error) {
    (void)thread;
    const Run *run = context;
    int32_t cols = run->cost->cols;
    int32_t first = (int32_t)(unit * run->height);
    int32_t count = MIN(run->height, run->cost->rows - first);
    SCOPED(pool_free) Pool pool = {0};
    double *costs;
    ALLOCATE(&pool, costs, GROUP * padded(cols), error);
    TRY(buffer_resize(output, (int64_t)(sizeof(Totals) + ((int64_t)cols + count) * sizeof(double)),
                      error));
    Totals *totals = memset(output->data, 0, output->size);
    double *sums = (double *)(totals + 1);
    for (int32_t k = 0; k < count; k++) {
        if (k % GROUP == 0) {
            cost_fill(run->kernels, run->cost, first + k, MIN(GROUP, count - k), costs);
            TRY(poll_caller(poll, error));
        }
        sums[cols + k] = add_row(run, first + k, costs + k % GROUP * padded(cols), totals, sums);
    }
    return OTIS_OK;
}

static otis_code collect_rows(void *context, int64_t unit, const Buffer *output,
                              otis_error *error) {
    (void)error;
    Run *run = context;
    const Totals *part = output->data;
    const double *sums = (const double *)(part + 1);
    int32_t cols = run->cost->cols;
    int64_t count = MIN(run->height, run->cost->rows - unit * run->height);
    for (int32_t j = 0; j < cols; j++)
        run->sums[1][j] += sums[j];
    memcpy(run->sums[0] + unit * run->height, sums + cols, count * sizeof *sums);
    run->totals =
        (Totals){run->totals.value + part->value, run->totals.size + part->size,
                 run->totals.rounding + part->rounding, MAX(run->totals.dearest, part->dearest)};
    run->rows_done += count;
    return OTIS_OK;
}

static bool report_progress(void *context) {
    const Run *run = context;
    return settings_go_on(&run->task->comparison.settings,
                          (double)run->rows_done / run->cost->rows);
}

/* `solution` is NULL but on rank 0. */
static otis_code set_up(Run *run, const otis_solution *solution, otis_error *error) {
    for (int side = 0; side < 2; side++) {
        Subset all;
        TRY(task_subset(run->task, side, ALL_POINTS, &run->pool, &all, error));
        TRY(task_weights(run->task, all, task_total(run->task, side), &run->pool,
                         run->weights + side, error));
        ALLOCATE(&run->pool, run->potentials[side], all.count + 1, error);
        ALLOCATE(&run->pool, run->sums[side], all.count, error);
    }
    if (!solution)
        return OTIS_OK;
    if (!solution->u)
        return ERROR(error, OTIS_FAILED, "/u is missing");
    if (solution->plan.rows != run->cost->rows || solution->plan.cols != run->cost->cols)
        return ERROR(error, OTIS_FAILED, "/u and /v do not have an entry for each point");
    memcpy(run->potentials[0], solution->u, run->cost->rows * sizeof(double));
    for (int32_t j = 0; j < run->cost->cols; j++)
        run->potentials[1][j] = solution->v[j] + solution->multiplier;
    run->potentials[1][run->cost->cols] = solution->regularised.eps;
    return OTIS_OK;
}

/* How far a point's sum is from what its potential calls for. */
static double miss_of(const otis_settings *settings, int side, double weight, double sum,
                      double potential, double eps) {
    if (settings->rho > 0)
        return fabs(sum - (weight > 0 ? exp(log(weight) - potential / settings->rho) : 0));
    if (settings->semi_relaxed && side == 1)
        return sum * fabs(expm1(-potential / eps));
    if (settings->mass > 0)
        return fabs(sum - MIN(weight, sum > 0 ? sum * exp(-potential / eps) : 0));
    return fabs(sum - weight);
}

/* The L1 distance from the plan that is stored, if one is. */
static double distance_from_stored(const Run *run, const otis_plan *plan, double mass) {
    if (!plan->mass)
        return 0;
    long double distance = mass;
    for (int64_t k = 0; k < plan->count; k++) {
        double expected =
            entry_at(run, plan->row[k], plan->col[k],
                     cost_at(run->cost, (int32_t)plan->row[k], (int32_t)plan->col[k]));
        distance += fabs(plan->mass[k] - expected) - expected;
    }
    return (double)distance;
}

static otis_code judge(const Run *run, const otis_solution *solution, double *miss,
                       otis_error *error) {
    const otis_settings *settings = &run->task->comparison.settings;
    double eps = solution->regularised.eps;
    const double *potentials[] = {solution->u, solution->v};
    double mass = 0;
    double off = 0;
    double penalties = 0;
    for (int side = 0; side < 2; side++) {
        for (int64_t k = 0; k < task_space(run->task, side)->size; k++) {
            double sum = run->sums[side][k];
            mass += sum / 2;
            off += miss_of(settings, side, run->weights[side][k], sum, potentials[side][k], eps);
        }
        if (settings->rho > 0)
            penalties +=
                settings->rho * audit_divergence(task_space(run->task, side)->size, run->sums[side],
                                                 run->weights[side], false);
    }
    double whole = settings->rho > 0 ? MAX(mass, 1e-280) : task_mass(run->task);
    double rounding = 16 * DBL_EPSILON * run->totals.rounding;
    double allowed = (2 * settings->tol + 1e-11) * whole + rounding;
    off += fabs(mass - whole) * (settings->mass > 0);
    *miss = off / whole;
    /* A larger eps is excused only where the rounding of the potentials is near it. */
    if (!(eps == settings->eps ||
          (eps > settings->eps && eps <= 1e-13 * run->totals.dearest * run->cost->cols)))
        return ERROR(error, OTIS_FAILED, "/eps is %g, but --eps was %g", eps, settings->eps);
    if (rounding > whole)
        return ERROR(error, OTIS_FAILED,
                     "the potentials are so large beside eps that they prove nothing");
    if (!(off <= allowed))
        return ERROR(error, OTIS_FAILED,
                     "the marginals that the potentials give are off by %.3g, and --tol is %g",
                     *miss, settings->tol);
    double distance = distance_from_stored(run, &solution->plan, mass);
    if (!(distance <= 20 * allowed))
        return ERROR(error, OTIS_FAILED, "the plan is %.3g away from that of the potentials",
                     distance / whole);
    double value = run->totals.value + penalties;
    bool checked = solution->plan.mass || run->task->comparison.metric->kind == METRIC_DIVERGENCE;
    if (!checked && !(fabs(solution->value - value) <=
                      allowed * run->totals.dearest + 1e-9 * (run->totals.size + penalties)))
        return ERROR(error, OTIS_FAILED, "the value is %.15g, but the potentials give %.15g",
                     solution->value, value);
    return OTIS_OK;
}

otis_code entropic_certificate_check(const Team *team, const Task *task, const Cost *cost,
                                     const otis_solution *solution, double *miss,
                                     otis_error *error) {
    SCOPED(run_free)
    Run run = {task, cost, team->kernels,
               .height = (int32_t)round_up(ENTRIES_PER_UNIT / cost->cols + 1, GROUP)};
    bool leads = team->rank == 0;
    TRY(team_agree(team, set_up(&run, leads ? solution : NULL, error), error));
    for (int side = 0; side < 2; side++)
        team_broadcast(team, run.potentials[side],
                       (task_space(task, side)->size + 1) * (int64_t)sizeof(double), 0);
    Job job = {((int64_t)cost->rows + run.height - 1) / run.height, &run, sum_rows, collect_rows,
               .tick = report_progress};
    TRY(team_map(team, &job, error));
    return team_agree(team, leads ? judge(&run, solution, miss, error) : OTIS_OK, error);
}
