#include "framework/dataset.h"

/* All the prepared spaces, end to end. */
typedef struct {
    const Comparison *comparison;
    const Kernels *kernels;
    Outline *outlines;
    int64_t *offsets; /* in bytes */
    char *bytes;
    int64_t begin; /* this rank's share */
    int64_t end;
} Block;

static otis_code lay_out(Block *block, Dataset *dataset, otis_error *error) {
    const Comparison *comparison = block->comparison;
    int64_t count = comparison_spaces(comparison);
    ALLOCATE(&dataset->pool, dataset->spaces, count, error);
    ALLOCATE(&dataset->pool, block->outlines, count, error);
    ALLOCATE(&dataset->pool, block->offsets, count + 1, error);
    for (int64_t k = 0; k < count; k++) {
        block->outlines[k] = prepared_outline(comparison_space(comparison, k),
                                              &comparison->settings, dataset->needs);
        block->offsets[k + 1] = block->offsets[k] + prepared_bytes(block->outlines[k]);
        TRY(memory_require((double)block->offsets[k + 1], error));
    }
    return OTIS_OK;
}

/* The ranks of a node get runs of spaces of about equal size in bytes, which is what the work
 * follows. */
static int64_t end_of_share(const Block *block, int64_t begin, int rank, int ranks) {
    int64_t count = comparison_spaces(block->comparison);
    double limit = (double)block->offsets[count] * (rank + 1) / ranks;
    int64_t end = begin;
    while (end < count && (double)(block->offsets[end] + block->offsets[end + 1]) / 2 <= limit)
        end++;
    return end;
}

static otis_code prepare_unit(void *context, int64_t unit, int thread, const Poll *poll,
                              Buffer *output, otis_error *error) {
    (void)thread, (void)output;
    const Block *block = context;
    const Comparison *comparison = block->comparison;
    int64_t k = block->begin + unit;
    otis_code code = prepared_build(comparison_space(comparison, k), &comparison->settings,
                                    block->outlines[k], block->bytes + block->offsets[k], error);
    if (code == OTIS_OK && block->outlines[k].has_moments) {
        Prepared space = prepared_view(block->outlines[k], block->bytes + block->offsets[k]);
        code = comparison->metric->prepare(block->kernels, &space, &comparison->settings, poll,
                                           (double *)space.moments, error);
    }
    return comparison_blame(comparison, k, code, error);
}

static bool still_wanted(void *context) {
    const otis_settings *settings = &((const Block *)context)->comparison->settings;
    return !settings->progress || settings->progress(settings->progress_context, 0);
}

static otis_code prepare_share(const Team *team, Block *block, const Dataset *dataset,
                               otis_error *error) {
    block->bytes = dataset->block.bytes;
    for (int rank = 0; rank <= dataset->block.place; rank++) {
        block->begin = block->end;
        block->end = end_of_share(block, block->begin, rank, dataset->block.sharers);
    }
    Team local = team_local(team);
    Job job = {.units = block->end - block->begin,
               .context = block,
               .run = prepare_unit,
               .tick = team->rank == 0 ? still_wanted : NULL};
    return team_map(&local, &job, error);
}

otis_code dataset_prepare(const Team *team, const Comparison *comparison, Dataset *dataset,
                          otis_error *error) {
    Needs needs = needs_at(comparison->settings.alpha);
    needs.ranking = comparison->metric->kind == METRIC_BOUND;
    needs.moments = comparison->metric->prepare != NULL;
    if (dataset->spaces && needs.features == dataset->needs.features &&
        needs.structure == dataset->needs.structure && needs.ranking == dataset->needs.ranking &&
        needs.moments == dataset->needs.moments)
        return OTIS_OK;
    dataset_free(dataset);
    dataset->needs = needs;
    Block block = {.comparison = comparison, team->kernels};
    TRY(team_agree(team, lay_out(&block, dataset, error), error));
    TRY(team_allocate_block(team, block.offsets[comparison_spaces(comparison)], &dataset->block,
                            error));
    TRY(team_agree(team, prepare_share(team, &block, dataset, error), error));
    for (int64_t k = 0; k < comparison_spaces(comparison); k++)
        dataset->spaces[k] = prepared_view(block.outlines[k], block.bytes + block.offsets[k]);
    return OTIS_OK;
}

static int64_t largest_of(SpaceList list, int64_t except) {
    int64_t largest = except == 0 && list.count > 1;
    for (int64_t k = 0; k < list.count; k++)
        if (k != except && list.spaces[k].size > list.spaces[largest].size)
            largest = k;
    return largest;
}

otis_code dataset_check_memory(const Comparison *comparison, int threads, otis_error *error) {
    bool square = !comparison->second.spaces;
    SpaceList rows = comparison->first;
    SpaceList cols = square ? rows : comparison->second;
    int64_t row = largest_of(rows, -1);
    int64_t n = rows.spaces[row].size;
    int64_t m = cols.spaces[largest_of(cols, square ? row : -1)].size;
    double pairs = (double)rows.count * (double)(cols.count - square);
    pairs /= comparison_is_mirrored(comparison) ? 2 : 1;
    double bytes = metric_bytes(comparison->metric, n, m, &comparison->settings);
    return error_within(memory_require(bytes * MIN(threads, pairs), error), error,
                        "spaces of %lld and %lld points, with --threads %d", (long long)n,
                        (long long)m, threads);
}

void dataset_free(Dataset *dataset) {
    node_block_free(&dataset->block);
    pool_free(&dataset->pool);
    *dataset = (Dataset){0};
}
