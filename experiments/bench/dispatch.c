/* Times the parts of an all-pairs run that do not shrink with more ranks, and prints them as JSON.
 *
 *     mpirun -n 2 dispatch DATA STARTS SCRATCH */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/clock.h"
#include "framework/driver/checkpoint.h"
#include "framework/driver/ranks.h"
#include "framework/tiles.h"
#include "io/hdf5.h"
#include "io/operand.h"

enum { EMPTY_TILES = 100000 };

typedef struct {
    int rank;
    int64_t collected;
    double serving; /* seconds in the polls that served a tile */
} Trial;

/* Rank 0 only serves, from within one tile, and the other rank's tiles take no time. */
static otis_code run_tile(void *context, int64_t unit, int thread, const Poll *poll, Buffer *output,
                          otis_error *error) {
    (void)unit, (void)thread, (void)output;
    Trial *trial = context;
    while (trial->rank == 0 && trial->collected < EMPTY_TILES - 1) {
        int64_t before = trial->collected;
        double start = clock_seconds();
        TRY(poll_caller(poll, error));
        trial->serving += trial->collected > before ? clock_seconds() - start : 0;
    }
    return OTIS_OK;
}

static otis_code count_tile(void *context, int64_t unit, const Buffer *output, otis_error *error) {
    (void)unit, (void)output, (void)error;
    ((Trial *)context)->collected++;
    return OTIS_OK;
}

static otis_code time_tiles(Team team, const char *scratch, otis_error *error) {
    Checkpoint checkpoint;
    Trial trial = {.rank = team.rank};
    Job job = {EMPTY_TILES,  &trial,        run_tile,         count_tile,
               .kept = true, .stays = true, .continues = true};
    TRY(checkpoint_open(&checkpoint, &team, scratch, 0, 30, error));
    double start = clock_seconds();
    TRY(team_map(&team, &job, error));
    double traded = clock_seconds();
    TRY(checkpoint_share(&checkpoint, &team, error));
    if (team.rank == 0)
        printf("\"serve\": %g, \"trade\": %g, \"index\": %g}\n", trial.serving / EMPTY_TILES,
               (traded - start) / EMPTY_TILES, (clock_seconds() - traded) / EMPTY_TILES);
    return checkpoint_close(&checkpoint, &team, true, error);
}

static int64_t longest_band(const Tiling *tiling) {
    const Bands *bands = &tiling->row_bands;
    int64_t longest = 0;
    for (int64_t k = 0; k < bands->count; k++)
        longest = MAX(longest, bands->first[k + 1] - bands->first[k]);
    return longest;
}

static otis_code time_set_up(const Team *team, const char *operand, int64_t starts,
                             otis_error *error) {
    SCOPED(collection_free) Collection input = {0};
    SCOPED(dataset_free) Dataset dataset = {0};
    SCOPED(tiling_free) Tiling tiling = {0};
    Comparison comparison;
    otis_settings settings = otis_default_settings();
    settings.metric = "fgw";
    settings.starts = starts;
    double start = clock_seconds();
    TRY(operand_read(operand, (MatrixRole){0}, &input, error));
    TRY(comparison_init(&comparison, (SpaceList){input.spaces, input.count, operand},
                        (SpaceList){0}, &settings, error));
    double read = clock_seconds();
    TRY(dataset_prepare(team, &comparison, &dataset, error));
    double prepared = clock_seconds();
    TRY(tiling_build(&comparison, &dataset, &tiling, error));
    if (team->rank == 0)
        printf("{\"read\": %g, \"prepare\": %g, \"cut\": %g, \"tiles\": %" PRId64
               ", \"band\": %" PRId64 ", \"largest\": %g, ",
               read - start, (prepared - read) * team->size, clock_seconds() - prepared,
               tiling.count, longest_band(&tiling), tiling.tiles->cost / tiling.cost);
    return OTIS_OK;
}

static otis_code run(Team *team, int argc, char **argv, otis_error *error) {
    TRY(ranks_start(team, error));
    REQUIRE(argc == 4 && team->size == 2, error, "usage: mpirun -n 2 dispatch DATA STARTS SCRATCH");
    team->threads = 1;
    TRY(time_set_up(team, argv[1], strtoll(argv[2], NULL, 10), error));
    return time_tiles(*team, argv[3], error);
}

int main(int argc, char **argv) {
    memory_prepare_heap();
    hdf5_start();
    Team team = {0};
    otis_error error = {""};
    otis_code code = run(&team, argc, argv, &error);
    if (code != OTIS_OK && team.rank == 0)
        fprintf(stderr, "dispatch: %s\n", error.message);
    ranks_stop(&team);
    return (int)code;
}
