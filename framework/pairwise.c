#include "framework/pairwise.h"

#include "framework/pair.h"
#include "framework/plan_store.h"
#include "framework/spread.h"

int64_t pair_count(const Comparison *comparison) {
    int64_t rows = comparison->first.count;
    return comparison_is_mirrored(comparison) ? rows * (rows - 1) / 2
                                              : rows * comparison_cols(comparison);
}

int64_t pair_number(const Comparison *comparison, int64_t i, int64_t j) {
    int64_t skipped = comparison_is_mirrored(comparison) ? (i + 1) * (i + 2) / 2 : 0;
    return i * comparison_cols(comparison) + j - skipped;
}

void pair_at(const Comparison *comparison, int64_t number, int64_t *i, int64_t *j) {
    *i = 0;
    for (int64_t beyond = comparison->first.count; beyond - *i > 1;) {
        int64_t middle = (*i + beyond) / 2;
        if (pair_number(comparison, middle, comparison_is_mirrored(comparison) ? middle + 1 : 0) <=
            number)
            *i = middle;
        else
            beyond = middle;
    }
    *j = number - pair_number(comparison, *i, 0);
}

typedef struct {
    const Comparison *comparison; /* the one in hand, number `index` of `count` */
    int64_t index;
    int64_t count;
    double cost_done;
    Tiling tiling;
    PairSolvers solvers;
    PlanStore store;
    Window window;
    PairwiseResult *result;
} Run;

static void run_free(Run *run) {
    tiling_free(&run->tiling);
    pair_solvers_free(&run->solvers);
    plan_store_free(&run->store);
}

static otis_code solve_tile(void *context, int64_t unit, int thread, const Poll *poll,
                            Buffer *output, otis_error *error) {
    Run *run = context;
    const Tiling *tiling = &run->tiling;
    const Tile *tile = tiling->tiles + unit;
    int64_t known = records_count(output);
    for (int64_t row = tile->row_begin; row < tile->row_end; row++) {
        const Prepared *x = run->result->dataset.spaces + kind_leader(&tiling->rows, row);
        for (int64_t col = tile_first_col(tiling, tile, row); col < tile->col_end; col++) {
            if (known-- > 0)
                continue;
            const Prepared *y = run->result->dataset.spaces + kind_leader(&tiling->cols, col);
            Solution found;
            TRY(pair_solve(&run->solvers, thread, run->comparison, x, y, poll, &found, error));
            Record record = {found.value, found.status,
                             run->result->keep_plans ? (int32_t)found.plan.count : 0};
            TRY(buffer_append(output, &record, sizeof record, error));
            TRY(buffer_append(output, found.plan.entries, record.entries * (int64_t)sizeof(Entry),
                              error));
            TRY(poll_caller(poll, error));
        }
    }
    return OTIS_OK;
}

static otis_code keep_plan(void *context, int64_t i, int64_t j, Plan plan, otis_error *error) {
    Run *run = context;
    int64_t number = run->index * pair_count(run->comparison) + pair_number(run->comparison, i, j);
    return plan_store_put(&run->store, number, i, j, plan, error);
}

static otis_code collect_tile(void *context, int64_t unit, const Buffer *output,
                              otis_error *error) {
    Run *run = context;
    const Tile *tile = run->tiling.tiles + unit;
    run->cost_done += tile->cost;
    if (run->result->stays)
        return OTIS_OK;
    window_spread(&run->window, tile, output);
    if (run->result->keep_plans)
        TRY(tile_give_plans(&run->tiling, tile, output, (PlanSink){keep_plan, run}, error));
    return OTIS_OK;
}

static Window whole_matrix(Run *run) {
    const Comparison *comparison = run->comparison;
    const PairwiseResult *result = run->result;
    int64_t first = run->index * comparison->first.count * comparison_cols(comparison);
    return (Window){&run->tiling, .end = comparison->first.count,
                    .values = result->values ? result->values + first : NULL,
                    .status = result->status ? result->status + first : NULL};
}

static bool report_progress(void *context) {
    const Run *run = context;
    const otis_settings *settings = &run->comparison->settings;
    double share = run->cost_done < run->tiling.cost ? run->cost_done / run->tiling.cost : 1;
    double done =
        ((double)run->index + (run->result->dataset.spaces ? share : 0)) / (double)run->count;
    return settings->progress(settings->progress_context, done);
}

static otis_code compare_all(const Team *team, Run *run, otis_error *error) {
    Job job = {.context = run,
               .run = solve_tile,
               .collect = collect_tile,
               .tick = run->comparison->settings.progress ? report_progress : NULL,
               .kept = true,
               .stays = run->result->stays,
               .continues = true};
    TRY(dataset_prepare(team, run->comparison, &run->result->dataset, error));
    tiling_free(&run->tiling);
    TRY(team_agree(team, tiling_build(run->comparison, &run->result->dataset, &run->tiling, error),
                   error));
    job.units = run->tiling.count;
    run->cost_done = 0;
    run->window = whole_matrix(run);
    Team solvers = *team;
    if (method_of(&run->comparison->settings)->needs_minimizer)
        solvers.threads = 1; /* PETSc is not thread-safe */
    TRY(team_map(&solvers, &job, error));
    int64_t kinds = run->tiling.rows.count;
    run->result->solved +=
        run->tiling.square ? kinds * (kinds - 1) / 2 : kinds * run->tiling.cols.count;
    run->result->unsettled += run->window.unsettled;
    return OTIS_OK;
}

/* A plan has up to n + m - 1 entries, each held once as it arrives and once as it leaves. */
static double bytes_of_plans(const Comparison *comparison) {
    double points[2] = {0, 0};
    for (int64_t k = 0; k < comparison_spaces(comparison); k++)
        points[k >= comparison->first.count] += (double)comparison_space(comparison, k)->size;
    if (!comparison->second.spaces && !comparison_is_mirrored(comparison))
        points[1] = points[0];
    double entries = points[0] * (double)comparison_cols(comparison) +
                     points[1] * (double)comparison->first.count;
    return entries * (sizeof(Entry) + 3 * sizeof(int64_t));
}

static bool gathers_plans(const Team *team, const PairwiseResult *result) {
    return result->keep_plans && !result->stays && team->rank == 0;
}

static otis_code set_up(const Team *team, const Comparison *comparisons, Run *run,
                        otis_error *error) {
    for (int64_t k = 0; k < run->count; k++)
        TRY(dataset_check_memory(comparisons + k, team->threads, error));
    if (gathers_plans(team, run->result)) {
        double bytes = bytes_of_plans(comparisons) * (double)run->count;
        TRY(error_within(memory_require(bytes, error), error, "the plans"));
        TRY(plan_store_init(&run->store, run->count * pair_count(comparisons), error));
    }
    run->solvers.skips_plans = !run->result->keep_plans;
    TRY(pair_solvers_init(&run->solvers, team->threads, team->kernels, error));
    run->solvers.threads->work.regularised.minimizer = team->minimizer;
    return OTIS_OK;
}

otis_code pairwise_run(const Team *team, const Comparison *comparisons, int64_t count,
                       PairwiseResult *result, otis_error *error) {
    SCOPED(run_free) Run run = {.count = count, .result = result};
    TRY(team_agree(team, set_up(team, comparisons, &run, error), error));
    for (; run.index < count; run.index++) {
        run.comparison = comparisons + run.index;
        TRY(compare_all(team, &run, error));
    }
    otis_code code = gathers_plans(team, result)
                         ? plan_store_export(&run.store, &result->plans, error)
                         : OTIS_OK;
    return team_agree(team, code, error);
}

void pairwise_result_free(PairwiseResult *result) {
    otis_plans_free(&result->plans);
    dataset_free(&result->dataset);
}
