#include "io/pairwise_writer.h"

#include "core/text.h"

/* Every item of /plans has this size. */
static const int64_t ITEM_BYTES = 8;
static const int64_t FLUSH_BYTES = 4 << 20;

static otis_code reserve_plans(Hdf5File *file, const PairwiseFile *result, PairwiseRoom *room,
                               otis_error *error) {
    int64_t count = result->plan_count;
    Shape per_entry = vector_shape(result->plan_entries);
    int64_t *at = room->plans;
    room->has_alpha_index = result->alphas.count > 1;
    TRY(hdf5_reserve(file, "/plans/pairs", HDF5_INTEGER, (Shape){2, {count, 2}}, at + PLAN_PAIRS,
                     error));
    TRY(hdf5_reserve(file, "/plans/offsets", HDF5_INTEGER, vector_shape(count + 1),
                     at + PLAN_OFFSETS, error));
    if (room->has_alpha_index)
        TRY(hdf5_reserve(file, "/plans/alpha_index", HDF5_INTEGER, vector_shape(count),
                         at + PLAN_ALPHA_INDEX, error));
    TRY(hdf5_reserve(file, "/plans/row", HDF5_INTEGER, per_entry, at + PLAN_ROW, error));
    TRY(hdf5_reserve(file, "/plans/col", HDF5_INTEGER, per_entry, at + PLAN_COL, error));
    return hdf5_reserve(file, "/plans/mass", HDF5_REAL, per_entry, at + PLAN_MASS, error);
}

otis_code pairwise_reserve(Hdf5File *file, const PairwiseFile *result, PairwiseRoom *room,
                           otis_error *error) {
    *room = (PairwiseRoom){0};
    text_append(room->path, sizeof room->path, "%s", hdf5_temporary_path(file));
    TRY(hdf5_reserve(file, "/values", HDF5_REAL, pairwise_shape(result), &room->values, error));
    TRY(hdf5_reserve(file, "/status", HDF5_BYTE, pairwise_shape(result), &room->status, error));
    return result->has_plans ? reserve_plans(file, result, room, error) : OTIS_OK;
}

otis_code pairwise_write_row(const PairwiseWriter *writer, int64_t row, int64_t cols,
                             const double *values, const uint8_t *status, otis_error *error) {
    int64_t bytes = cols * (int64_t)sizeof *values;
    TRY(shared_file_write(&writer->file, values, bytes, writer->room.values + row * bytes, error));
    return shared_file_write(&writer->file, status, cols, writer->room.status + row * cols, error);
}

static otis_code append_entries(Buffer *arrays, Plan plan, otis_error *error) {
    int64_t first = arrays[PLAN_MASS].size / ITEM_BYTES;
    for (PlanArray array = PLAN_ROW; array <= PLAN_MASS; array++)
        TRY(buffer_resize(arrays + array, (first + plan.count) * ITEM_BYTES, error));
    for (int64_t e = 0; e < plan.count; e++) {
        ((int64_t *)arrays[PLAN_ROW].data)[first + e] = plan.entries[e].row;
        ((int64_t *)arrays[PLAN_COL].data)[first + e] = plan.entries[e].col;
        ((double *)arrays[PLAN_MASS].data)[first + e] = plan.entries[e].mass;
    }
    return OTIS_OK;
}

otis_code plan_stream_add(PlanStream *stream, int64_t i, int64_t j, Plan plan, otis_error *error) {
    Buffer *arrays = stream->arrays;
    TRY(append_entries(arrays, plan, error));
    int64_t end = stream->first_entry + arrays[PLAN_MASS].size / ITEM_BYTES;
    TRY(buffer_append(arrays + PLAN_OFFSETS, &end, ITEM_BYTES, error));
    TRY(buffer_append(arrays + PLAN_PAIRS, (int64_t[]){i, j}, 2 * ITEM_BYTES, error));
    if (stream->writer->room.has_alpha_index)
        TRY(buffer_append(arrays + PLAN_ALPHA_INDEX, &stream->alpha_index, ITEM_BYTES, error));
    bool full = arrays[PLAN_MASS].size + arrays[PLAN_PAIRS].size >= FLUSH_BYTES;
    return full ? plan_stream_flush(stream, error) : OTIS_OK;
}

otis_code plan_stream_flush(PlanStream *stream, otis_error *error) {
    const PairwiseWriter *writer = stream->writer;
    int64_t plan = stream->first_plan;
    int64_t entry = stream->first_entry;
    if (plan == 0)
        TRY(shared_file_write(&writer->file, &entry, ITEM_BYTES, writer->room.plans[PLAN_OFFSETS],
                              error));
    const int64_t places[] = {
        [PLAN_PAIRS] = 2 * plan, [PLAN_OFFSETS] = plan + 1, [PLAN_ALPHA_INDEX] = plan,
        [PLAN_ROW] = entry,      [PLAN_COL] = entry,        [PLAN_MASS] = entry};
    stream->first_plan += stream->arrays[PLAN_OFFSETS].size / ITEM_BYTES;
    stream->first_entry += stream->arrays[PLAN_MASS].size / ITEM_BYTES;
    for (PlanArray array = 0; array < PLAN_ARRAYS; array++) {
        Buffer *items = stream->arrays + array;
        TRY(shared_file_write(&writer->file, items->data, items->size,
                              writer->room.plans[array] + places[array] * ITEM_BYTES, error));
        items->size = 0;
    }
    return OTIS_OK;
}

void plan_stream_free(PlanStream *stream) {
    for (PlanArray array = 0; array < PLAN_ARRAYS; array++)
        buffer_free(stream->arrays + array);
}
