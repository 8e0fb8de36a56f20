/* Plans go into the file tile by tile, so that each is read once and writes are long. */
#include "framework/driver/layer.h"

typedef struct {
    const Layer *layer;
    PlanCount *starts;
} Placement;

static otis_code count_tile(void *context, int64_t unit, int thread, const Poll *poll,
                            Buffer *output, otis_error *error) {
    (void)thread, (void)poll;
    const Layer *layer = ((const Placement *)context)->layer;
    TRY(layer_fetch(layer, unit, output, error));
    PlanCount count = tile_count_plans(&layer->tiling, layer->tiling.tiles + unit, output);
    output->size = 0;
    return buffer_append(output, &count, sizeof count, error);
}

static otis_code note_count(void *context, int64_t unit, const Buffer *output, otis_error *error) {
    (void)error;
    ((Placement *)context)->starts[unit] = *(const PlanCount *)output->data;
    return OTIS_OK;
}

otis_code layer_place_plans(const Team *team, const Layer *layer, PlanCount *total, Buffer *starts,
                            otis_error *error) {
    int64_t tiles = team->rank == 0 ? layer->tiling.count : 0;
    TRY(team_agree(team, buffer_resize(starts, tiles * (int64_t)sizeof(PlanCount), error), error));
    Placement placement = {layer, starts->data};
    TRY(team_map(team, &(Job){layer->tiling.count, &placement, .run = count_tile, note_count},
                 error));
    for (int64_t k = 0; k < tiles; k++) {
        PlanCount own = placement.starts[k];
        placement.starts[k] = *total;
        total->plans += own.plans;
        total->entries += own.entries;
    }
    return OTIS_OK;
}

static otis_code take_plan(void *stream, int64_t i, int64_t j, Plan plan, otis_error *error) {
    return plan_stream_add(stream, i, j, plan, error);
}

static otis_code write_tile(void *context, int64_t unit, int thread, const Poll *poll,
                            Buffer *output, otis_error *error) {
    (void)thread, (void)poll;
    const Placement *placement = context;
    const Layer *layer = placement->layer;
    SCOPED(plan_stream_free)
    PlanStream stream = {layer->writer, layer->number, .first_plan = placement->starts[unit].plans,
                         placement->starts[unit].entries};
    TRY(layer_fetch(layer, unit, output, error));
    TRY(tile_give_plans(&layer->tiling, layer->tiling.tiles + unit, output,
                        (PlanSink){take_plan, &stream}, error));
    output->size = 0;
    return plan_stream_flush(&stream, error);
}

otis_code layer_write_plans(const Team *team, const Layer *layer, Buffer *starts,
                            otis_error *error) {
    TRY(team_share(team, starts, error));
    Placement placement = {layer, starts->data};
    TRY(team_map(team, &(Job){layer->tiling.count, &placement, .run = write_tile}, error));
    buffer_free(starts);
    return OTIS_OK;
}
