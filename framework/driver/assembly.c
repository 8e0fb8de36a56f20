#include "framework/driver/assembly.h"

#include "framework/driver/layer.h"

typedef struct {
    Team team;
    const Comparison *comparisons;
    Dataset *dataset;
    PairwiseFile *description;
    PairwiseWriter writer;
    Layer layer;
    Buffer *plan_starts; /* for each layer */
    Pool pool;
} Assembly;

static void assembly_free(Assembly *assembly) {
    shared_file_close(&assembly->writer.file);
    tiling_free(&assembly->layer.tiling);
    for (int64_t k = 0; assembly->plan_starts && k < assembly->description->alphas.count; k++)
        buffer_free(assembly->plan_starts + k);
    pool_free(&assembly->pool);
}

static otis_code turn_to_layer(Assembly *assembly, int64_t number, otis_error *error) {
    const Comparison *comparison = assembly->comparisons + number;
    Layer *layer = &assembly->layer;
    layer->number = number;
    TRY(dataset_prepare(&assembly->team, comparison, assembly->dataset, error));
    tiling_free(&layer->tiling);
    return team_agree(&assembly->team,
                      tiling_build(comparison, assembly->dataset, &layer->tiling, error), error);
}

static otis_code place_plans(Assembly *assembly, otis_error *error) {
    int64_t layers = assembly->description->alphas.count;
    TRY(team_agree(&assembly->team,
                   pool_allocate(&assembly->pool, (void *)&assembly->plan_starts, layers,
                                 sizeof(Buffer), error),
                   error));
    PlanCount total = {0};
    for (int64_t k = 0; k < layers; k++) {
        TRY(turn_to_layer(assembly, k, error));
        TRY(layer_place_plans(&assembly->team, &assembly->layer, &total, assembly->plan_starts + k,
                              error));
    }
    assembly->description->plan_count = total.plans;
    assembly->description->plan_entries = total.entries;
    return OTIS_OK;
}

static otis_code open_writer(Assembly *assembly, Hdf5File *file, otis_error *error) {
    const Team *team = &assembly->team;
    PairwiseRoom *room = &assembly->writer.room;
    TRY(team_agree(team,
                   team->rank == 0 ? pairwise_reserve(file, assembly->description, room, error)
                                   : OTIS_OK,
                   error));
    team_broadcast(team, room, sizeof *room, 0);
    return team_agree(team, shared_file_open(&assembly->writer.file, room->path, error), error);
}

otis_code assembly_run(const Team *team, Checkpoint *checkpoint, const Comparison *comparisons,
                       PairwiseResult *result, PairwiseFile *description, Hdf5File *file,
                       otis_error *error) {
    SCOPED(assembly_free)
    Assembly assembly = {*team, comparisons, &result->dataset, description,
                         .layer = {checkpoint, .writer = &assembly.writer}};
    /* The end is near, and a short time limit might never let it come. */
    assembly.team.stop = NULL;
    TRY(checkpoint_share(checkpoint, team, error));
    if (description->has_plans)
        TRY(place_plans(&assembly, error));
    TRY(open_writer(&assembly, file, error));

    /* From the last layer, whose spaces are still prepared. */
    Tally tally = {0};
    for (int64_t k = description->alphas.count - 1; k >= 0; k--) {
        TRY(turn_to_layer(&assembly, k, error));
        TRY(layer_write_values(&assembly.team, &assembly.layer, description->root, &tally, error));
        if (description->has_plans)
            TRY(layer_write_plans(&assembly.team, &assembly.layer, assembly.plan_starts + k,
                                  error));
    }
    description->checksum = tally.checksum;
    result->unsettled = tally.unsettled;
    /* Rank 0 syncs as it commits the file. */
    return team_agree(
        team, team->rank > 0 ? shared_file_sync(&assembly.writer.file, error) : OTIS_OK, error);
}
