#include "framework/driver/spread_gromov.h"

#include <math.h>

#include "core/text.h"
#include "framework/driver/petsc.h"
#include "framework/driver/petsc_product.h"
#include "framework/regularised_solution.h"
#include "framework/row_share.h"
#include "framework/structure_rows.h"
#include "solvers/entropic_gromov/spaces.h"
#include "solvers/gromov/factors.h"

typedef struct {
    GromovSolver solver;
    const Team *team;
    const Task *task;
    RankShare ranks;
    Subset points[2]; /* that have weight */
    Subset own[2];
    StructureRows structures[2];
    Buffer factors;
    EntropicGromov problem;
    PetscProduct product;
    Regularised regularised;
    SinkhornReport report;
    Pool pool;
} Run;

static void run_free(Run *run) {
    structure_rows_free(run->structures);
    structure_rows_free(run->structures + 1);
    buffer_free(&run->factors);
    gromov_free(&run->solver);
    regularised_free(&run->regularised);
    pool_free(&run->pool);
}

bool spread_gromov_suits(const otis_space spaces[2]) {
    int64_t counts[2] = {0};
    for (int side = 0; side < 2; side++)
        for (int64_t k = 0; k < spaces[side].size; k++)
            counts[side] += !spaces[side].weights || spaces[side].weights[k] > 0;
    return MAX(counts[0], counts[1]) > MOST_FOR_EXACT_STARTS;
}

static otis_code check_size(const Run *run, otis_error *error) {
    int64_t own = run->own[0].count;
    int64_t rows = run->points[0].count;
    int64_t cols = run->points[1].count;
    TRY(petsc_product_check(own, MAX(rows, cols), error));
    double structures = (double)(own * rows + run->own[1].count * cols) * sizeof(double);
    return memory_require(
        structures + gromov_bytes(own, cols) + petsc_product_bytes(own, rows, cols), error);
}

/* Side 0 comes last, as its rows are those of the plan. */
static otis_code set_up_linear(Run *run, otis_error *error) {
    const Task *task = run->task;
    const otis_settings *settings = &task->comparison.settings;
    double *weights[2];
    for (int side = 1; side >= 0; side--) {
        TRY(task_subset(task, side, WEIGHTY_POINTS, &run->pool, run->points + side, error));
        TRY(task_weights(task, run->points[side], task_total(task, side), &run->pool,
                         weights + side, error));
        run->own[side] = rank_share_rows(&run->ranks, run->points[side]);
    }
    TRY(error_within(check_size(run, error), error, "entropic GW of %d x %d on %d rank%s",
                     run->points[0].count, run->points[1].count, run->team->size,
                     plural(run->team->size)));
    Cost cost = {run->own[0].count, .cols = run->points[1].count};
    if (settings->alpha < 1)
        TRY(task_cost(task, run->own[0], run->points[1], &run->pool, &cost, error));
    Entropic *linear = &run->problem.linear;
    *linear =
        regularised_problem(settings, cost, weights[0] + run->ranks.share.first_row, weights[1]);
    linear->share = &run->ranks.share;
    if (settings->mass > 0)
        linear->mass = MIN(linear->mass, MIN(task_total(task, 0), task_total(task, 1)));
    return OTIS_OK;
}

/* Factors go entry by entry, so a rank's rows may pass for a square with as many entries. */
static otis_code take_kl_factors(Run *run, otis_error *error) {
    Prepared squares[2];
    for (int side = 0; side < 2; side++) {
        const StructureRows *rows = run->structures + side;
        squares[side] = (Prepared){rows->side, .structure = rows->structure.matrix,
                                   rows->structure.transposed, .summary.largest = rows->largest};
    }
    Factors factors;
    TRY(factors_build(&run->factors, squares, squares + 1, loss_from(squares, OTIS_LOSS_KL),
                      &factors, error));
    run->problem.x.own = factors.of_rows;
    run->problem.y.own = factors.of_cols;
    run->problem.y.matrix = factors.crossed[0];
    run->problem.y.transposed = factors.crossed[1];
    return OTIS_OK;
}

static otis_code set_up(Run *run, otis_error *error) {
    const otis_settings *settings = &run->task->comparison.settings;
    TRY(gromov_check(settings, error));
    TRY(team_agree(run->team, set_up_linear(run, error), error));
    for (int side = 0; side < 2; side++)
        TRY(structure_rows_build(run->team, run->task, run->points[side], run->own[side],
                                 run->structures + side, error));
    run->product = (PetscProduct){run->team, &run->problem};
    run->problem.alpha = settings->alpha;
    run->problem.x = run->structures[0].structure;
    run->problem.y = run->structures[1].structure;
    run->problem.cross = petsc_product(&run->product);
    if (settings->loss == OTIS_LOSS_KL)
        TRY(team_agree(run->team, take_kl_factors(run, error), error));
    return petsc_start(run->team, error);
}

static otis_code descend(Run *run, int64_t start, otis_error *error) {
    const otis_settings *settings = &run->task->comparison.settings;
    if (settings->rho > 0 && start > 0)
        start = start == 1 ? PRODUCT_START : start - 1;
    GromovSettings own = {settings->tol, settings->max_iter, settings->seed, .start = start};
    return gromov_solve(&run->solver, &run->regularised.sinkhorn, &run->problem, own,
                        &run->ranks.poll, &run->report, error);
}

/* All ranks work on one start after another. Only the last plan is kept, so the best may be run
 * again. */
static otis_code run_starts(Run *run, Pool *pool, otis_solution *solution, otis_error *error) {
    int64_t count = solution->start_count = gromov_starts_count(
        &(Prepared){.size = run->points[0].count}, &(Prepared){.size = run->points[1].count},
        &run->task->comparison.settings);
    TRY(team_agree(
        run->team,
        pool_allocate(pool, (void *)&solution->start_values, count, sizeof(double), error), error));
    int64_t best = 0;
    for (int64_t start = 0; start < count; start++) {
        TRY(descend(run, start, error));
        solution->start_values[start] = run->report.value;
        if (starts_beats(run->report.value, solution->start_values[best]))
            best = start;
    }
    return best == count - 1 ? OTIS_OK : descend(run, best, error);
}

otis_code spread_gromov_solve(const Team *team, const Task *task, Pool *pool,
                              otis_solution *solution, otis_error *error) {
    *solution = (otis_solution){.bound = NAN};
    SCOPED(run_free)
    Run run = {
        .team = team, task, .regularised = regularised_workspace(team->kernels, team->threads)};
    rank_share_init(&run.ranks, team, task);
    TRY(set_up(&run, error));
    TRY(run_starts(&run, pool, solution, error));
    Subset sides[] = {run.own[0], run.points[1]};
    return regularised_solution(task, &run.regularised, &run.report, sides, &run.ranks.poll, pool,
                                solution, error);
}
