/* One comparison of a run, as it goes from the checkpoint to the result. The functions are
 * collective. */
#pragma once

#include "framework/driver/checkpoint.h"
#include "framework/spread.h"
#include "io/pairwise_writer.h"

typedef struct {
    const Checkpoint *checkpoint;
    const PairwiseWriter *writer;
    int64_t number; /* of its alpha, and so of its job in the checkpoint */
    Tiling tiling;
} Layer;

static inline otis_code layer_fetch(const Layer *layer, int64_t tile, Buffer *output,
                                    otis_error *error) {
    return checkpoint_fetch(layer->checkpoint, layer->number, layer->tiling.count, tile, output,
                            error);
}

typedef struct {
    uint64_t checksum;
    int64_t unsettled;
} Tally;

/* Writes the values, or their square roots, and the statuses. Adds to rank 0's tally. */
otis_code layer_write_values(const Team *team, const Layer *layer, bool root, Tally *tally,
                             otis_error *error);

/* On rank 0, makes `starts` a PlanCount for each tile: how much lies before it in the file, which
 * is `total` for the first. Adds the layer to `total`. */
otis_code layer_place_plans(const Team *team, const Layer *layer, PlanCount *total, Buffer *starts,
                            otis_error *error);

/* Writes the plans tile by tile, from rank 0's `starts`. */
otis_code layer_write_plans(const Team *team, const Layer *layer, Buffer *starts,
                            otis_error *error);
