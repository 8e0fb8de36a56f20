/* One pair of spaces, through the table of metrics. Each start is a unit of work, and so is the
 * bound. */
#include "framework/dataset.h"
#include "framework/initial_plan.h"
#include "framework/pair.h"
#include "framework/regularised_solution.h"
#include "framework/solution.h"
#include "framework/solve.h"

/* Fewer points are prepared sooner than a thread may take to start on a busy machine. */
enum { FEW_WITH_STRUCTURE = 1500, FEW_WITHOUT = 100000 };

/* The output of a unit is this, then its entries, then any u and v. */
typedef struct {
    double value;
    double multiplier;
    int64_t entries;
    otis_status status;
    bool has_potentials;
} Record;

typedef struct {
    const Task *task;
    Dataset dataset;
    Subset sides[2]; /* the prepared points */
    PairSolvers solvers;
    Buffer init; /* of entries */
    int64_t starts;

    /* On rank 0. Starts are judged in order, so one that comes early waits. */
    otis_solution *solution;
    Buffer *waiting;
    int64_t judged;
    Buffer best;
    int64_t best_start;
    Pool *solution_pool;
    Pool pool;
} Run;

static void run_free(Run *run) {
    for (int64_t start = run->judged; run->waiting && start < run->starts; start++)
        buffer_free(run->waiting + start);
    dataset_free(&run->dataset);
    pair_solvers_free(&run->solvers);
    buffer_free(&run->init);
    buffer_free(&run->best);
    pool_free(&run->pool);
}

/* A given plan comes first, and the usual starts follow it. */
static otis_code solve_start(Run *run, int64_t start, int thread, const Poll *poll, Solution *found,
                             otis_error *error) {
    const Comparison *comparison = &run->task->comparison;
    const Prepared *x = run->dataset.spaces;
    Plan init = {run->init.size / (int64_t)sizeof(Entry), run->init.data};
    if (init.count > 0 && start == 0)
        return pair_solve_from(&run->solvers, thread, comparison, x, x + 1, init, poll, found,
                               error);
    return pair_solve_start(&run->solvers, thread, comparison, x, x + 1, start - (init.count > 0),
                            poll, found, error);
}

static otis_code run_unit(void *context, int64_t unit, int thread, const Poll *poll, Buffer *output,
                          otis_error *error) {
    Run *run = context;
    const Prepared *x = run->dataset.spaces;
    Solution found = {0};
    if (unit == run->starts)
        TRY(pair_bound(&run->solvers, thread, &run->task->comparison, x, x + 1, poll, &found.value,
                       error));
    else
        TRY(solve_start(run, unit, thread, poll, &found, error));
    Record record = {found.value, run->solvers.threads[thread].multiplier, found.plan.count,
                     found.status, found.u && task_is_linear(run->task)};
    TRY(buffer_append(output, &record, sizeof record, error));
    TRY(buffer_append(output, found.plan.entries, record.entries * (int64_t)sizeof(Entry), error));
    if (!record.has_potentials)
        return OTIS_OK;
    TRY(buffer_append(output, found.u, x[0].size * (int64_t)sizeof(double), error));
    return buffer_append(output, found.v, x[1].size * (int64_t)sizeof(double), error);
}

static double value_of(const Buffer *output) {
    return ((const Record *)output->data)->value;
}

static otis_code collect_unit(void *context, int64_t unit, const Buffer *output,
                              otis_error *error) {
    Run *run = context;
    if (unit == run->starts) {
        run->solution->bound = value_of(output);
        return OTIS_OK;
    }
    run->solution->start_values[unit] = value_of(output);
    TRY(buffer_append(run->waiting + unit, output->data, output->size, error));
    for (; run->judged < run->starts && run->waiting[run->judged].size > 0; run->judged++) {
        Buffer *next = run->waiting + run->judged;
        if (run->judged == 0 || starts_beats(value_of(next), value_of(&run->best))) {
            buffer_free(&run->best);
            run->best = *next;
            run->best_start = run->judged;
        } else {
            buffer_free(next);
        }
    }
    return OTIS_OK;
}

static bool report_progress(void *context) {
    const Run *run = context;
    return settings_go_on(&run->task->comparison.settings,
                          (double)run->judged / (double)run->starts);
}

/* The best of several regularised starts is run once more, perhaps on another thread. */
static int64_t most_descents(const otis_settings *settings, int32_t rows, int32_t cols) {
    if (!is_regularised(settings))
        return MAX(1, settings->starts);
    int64_t starts =
        gromov_starts_count(&(Prepared){.size = rows}, &(Prepared){.size = cols}, settings);
    return starts + (starts > 1);
}

/* The prepared spaces, and beside them the larger of what prepares them and what solves. */
static otis_code check_memory(const Task *task, int threads, otis_error *error) {
    const otis_settings *settings = &task->comparison.settings;
    Outline outlines[2];
    double prepared = 0;
    double scratch = 0;
    for (int side = 0; side < 2; side++) {
        const otis_space *space = task_space(task, side);
        outlines[side] = prepared_outline(space, settings, needs_at(settings->alpha));
        prepared += (double)prepared_bytes(outlines[side]);
        if (outlines[side].matrices > 0)
            scratch +=
                (double)space->size * (double)space->size * (sizeof(double) + sizeof(int32_t));
    }
    int32_t n = outlines[0].size;
    int32_t m = outlines[1].size;
    int64_t workers = task_descends(task) ? MIN(threads, most_descents(settings, n, m)) : 1;
    double solving = (double)workers * metric_bytes(task->comparison.metric, n, m, settings);
    if (is_regularised(settings))
        solving += 2.0 * n * m * sizeof(double);
    if (task->extras.bound)
        solving += bound_bytes(n, m, settings->alpha);
    return error_within(memory_require(prepared + MAX(scratch, solving), error), error,
                        "%s between %d and %d points%s", settings->metric, n, m,
                        workers > 1 ? ", with a start on each of the --threads" : "");
}

static otis_code prepare(const Team *team, Run *run, otis_error *error) {
    const Task *task = run->task;
    TRY(team_agree(team, check_memory(task, team->threads, error), error));
    int64_t points = task_space(task, 0)->size + task_space(task, 1)->size;
    Team preparers = *team;
    if (points < (task->comparison.settings.alpha > 0 ? FEW_WITH_STRUCTURE : FEW_WITHOUT))
        preparers.threads = 1;
    TRY(dataset_prepare(&preparers, &task->comparison, &run->dataset, error));
    for (int side = 0; side < 2; side++) {
        const Prepared *space = run->dataset.spaces + side;
        run->sides[side] = (Subset){side, space->size, space->origin};
    }
    bool given = team->rank == 0 && task->extras.init && task_descends(task);
    TRY(team_agree(team, given ? initial_plan_build(task, run->sides, &run->init, error) : OTIS_OK,
                   error));
    return team_share(team, &run->init, error);
}

static otis_code set_up(const Team *team, Run *run, Pool *pool, otis_error *error) {
    const Task *task = run->task;
    const Prepared *x = run->dataset.spaces;
    run->starts = task_descends(task) ? task->comparison.settings.starts : 1;
    if (run->starts == 0)
        run->starts = run->init.size > 0 ? 1 : pair_starts(&task->comparison, x, x + 1);
    TRY(pair_solvers_init(&run->solvers, team->threads, team->kernels, error));
    run->solvers.skips_plans = true;
    if (run->starts == 1 && !task->extras.bound)
        workspace_simplex(&run->solvers.threads[0].work)->threads = team->threads;
    if (team->rank > 0)
        return OTIS_OK;
    ALLOCATE(&run->pool, run->waiting, run->starts, error);
    ALLOCATE(pool, run->solution->start_values, run->starts, error);
    return OTIS_OK;
}

/* x -> m1 + A (x - m0) is A x + (m1 - A m0). */
static otis_code take_linear_map(Run *run, Pool *pool, otis_error *error) {
    otis_solution *solution = run->solution;
    GaussianMap map;
    TRY(pair_gaussian_map(&run->solvers, 0, run->dataset.spaces, run->dataset.spaces + 1, &map,
                          error));
    solution->map_dim = map.dim;
    ALLOCATE(pool, solution->map_matrix, map.dim * map.dim, error);
    ALLOCATE(pool, solution->map_shift, map.dim, error);
    for (int64_t k = 0; k < map.dim; k++) {
        solution->map_shift[k] = map.means[1][k];
        for (int64_t l = 0; l < map.dim; l++) {
            solution->map_matrix[k * map.dim + l] = map.matrix[k * map.dim + l];
            solution->map_shift[k] -= map.matrix[k * map.dim + l] * map.means[0][l];
        }
    }
    return OTIS_OK;
}

/* Where the bound is tight, rounding may put it above the value. */
static void settle_bound(otis_solution *solution, double value) {
    if (solution->bound > value && !starts_beats(value, solution->bound))
        solution->bound = value;
}

static otis_code transpose_dense_plan(const Run *run, otis_error *error) {
    otis_solution *solution = run->solution;
    int64_t rows = solution->plan.cols;
    int64_t cols = solution->plan.rows;
    double *plan;
    ALLOCATE(run->solution_pool, plan, rows * cols, error);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j++)
            plan[i * cols + j] = solution->dense_plan[j * rows + i];
    solution->dense_plan = plan;
    solution->plan = (otis_plan){rows, cols, .count = 0};
    return OTIS_OK;
}

/* A dense plan is too large to pass around, so rank 0 finds that of the best start itself. */
static otis_code solve_best_start(void *context, int64_t unit, int thread, const Poll *poll,
                                  Buffer *output, otis_error *error) {
    (void)unit, (void)thread, (void)output;
    Run *run = context;
    Solution found;
    TRY(solve_start(run, run->best_start, 0, poll, &found, error));
    settle_bound(run->solution, found.value);
    run->solution->start_values[run->best_start] = found.value;
    run->solution->start_count = run->starts;
    Task task = *run->task;
    bool turned = pair_is_turned(&task.comparison, run->dataset.spaces, run->dataset.spaces + 1);
    if (turned) {
        task.comparison.first = run->task->comparison.second;
        task.comparison.second = run->task->comparison.first;
    }
    Subset sides[2] = {run->sides[turned], run->sides[!turned]};
    sides[0].side = 0;
    sides[1].side = 1;
    Workspace *work = &run->solvers.threads[0].work;
    TRY(regularised_solution(&task, &work->regularised, &work->entropic_gromov.report, sides, poll,
                             run->solution_pool, run->solution, error));
    return turned ? transpose_dense_plan(run, error) : OTIS_OK;
}

static otis_code take_dense_plan(const Team *team, Run *run, otis_error *error) {
    run->solvers.threads[0].work.regularised.sinkhorn.ascent.dual.gibbs.threads = team->threads;
    return team_map(team, &(Job){1, run, solve_best_start, .tick = report_progress}, error);
}

static otis_code take_best(const Team *team, Run *run, Pool *pool, otis_error *error) {
    otis_solution *solution = run->solution;
    const otis_settings *settings = &run->task->comparison.settings;
    if (is_regularised(settings))
        return take_dense_plan(team, run, error);
    Record *record = run->best.data;
    Solution found = {record->value, record->status,
                      .plan = {record->entries, (Entry *)(record + 1)}};
    if (record->has_potentials) {
        const Prepared *x = run->dataset.spaces;
        double *u = (double *)(found.plan.entries + found.plan.count);
        found.u = u;
        found.v = u + x->size;
    }
    solution->multiplier = settings->mass > 0 ? record->multiplier : 0;
    settle_bound(solution, found.value);
    if (task_descends(run->task))
        solution->start_count = run->starts;
    else
        solution->start_values = NULL;
    if (run->task->comparison.metric->kind != METRIC_MOMENTS)
        return solution_take(team, run->task, &found, run->sides, pool, solution, error);
    solution->value = found.value;
    return take_linear_map(run, pool, error);
}

otis_code solve_spaces(const Team *team, const Task *task, Pool *pool, otis_solution *solution,
                       otis_error *error) {
    SCOPED(run_free) Run run = {task, .solution = solution, .solution_pool = pool};
    TRY(prepare(team, &run, error));
    TRY(team_agree(team, set_up(team, &run, pool, error), error));
    Job job = {run.starts + task->extras.bound,
               &run,
               run_unit,
               collect_unit,
               report_progress,
               .kept = run.starts + task->extras.bound > 1};
    if (job.units > 1 || !is_regularised(&task->comparison.settings))
        TRY(team_map(team, &job, error));
    Team alone = team_local(team);
    return team_agree(team, team->rank == 0 ? take_best(&alone, &run, pool, error) : OTIS_OK,
                      error);
}
