/* A row of the file needs every tile that it crosses, so rows are built a window at a time. */
#include "framework/driver/layer.h"

#include <math.h>

enum { WINDOW_BYTES = 40 << 20, CELL_BYTES = sizeof(double) + 1 };

typedef struct {
    const Layer *layer;
    bool root;
    int64_t height; /* of a window */
    Tally *tally;
} Windows;

static otis_code write_window(const Windows *windows, const Window *window, Tally *tally,
                              otis_error *error) {
    const Layer *layer = windows->layer;
    const Comparison *comparison = layer->tiling.comparison;
    int64_t cols = comparison_cols(comparison);
    for (int64_t k = 0; k < window->end - window->begin; k++) {
        int64_t row =
            layer->number * comparison->first.count + layer->tiling.rows.members[window->begin + k];
        double *values = window->values + k * cols;
        for (int64_t j = 0; windows->root && j < cols; j++)
            values[j] = sqrt(values[j]);
        tally->checksum += pairwise_row_checksum(row, values, cols);
        TRY(pairwise_write_row(layer->writer, row, cols, values, window->status + k * cols, error));
    }
    return OTIS_OK;
}

static otis_code build_window(void *context, int64_t unit, int thread, const Poll *poll,
                              Buffer *output, otis_error *error) {
    (void)thread;
    const Windows *windows = context;
    const Tiling *tiling = &windows->layer->tiling;
    Window window = {tiling, unit * windows->height,
                     MIN((unit + 1) * windows->height, tiling->comparison->first.count),
                     .by_place = true};
    int64_t cells = (window.end - window.begin) * comparison_cols(tiling->comparison);
    SCOPED(pool_free) Pool pool = {0};
    SCOPED(buffer_free) Buffer records = {0};
    ALLOCATE(&pool, window.values, cells, error);
    ALLOCATE(&pool, window.status, cells, error);
    for (int64_t k = 0; k < tiling->count; k++) {
        if (!window_meets(&window, tiling->tiles + k))
            continue;
        TRY(layer_fetch(windows->layer, k, &records, error));
        window_spread(&window, tiling->tiles + k, &records);
        TRY(poll_caller(poll, error));
    }
    Tally tally = {.unsettled = window.unsettled};
    TRY(write_window(windows, &window, &tally, error));
    return buffer_append(output, &tally, sizeof tally, error);
}

static otis_code add_tally(void *context, int64_t unit, const Buffer *output, otis_error *error) {
    (void)unit, (void)error;
    Tally *sum = ((Windows *)context)->tally;
    const Tally *part = output->data;
    sum->checksum += part->checksum;
    sum->unsettled += part->unsettled;
    return OTIS_OK;
}

otis_code layer_write_values(const Team *team, const Layer *layer, bool root, Tally *tally,
                             otis_error *error) {
    const Comparison *comparison = layer->tiling.comparison;
    int64_t height = MAX(1, WINDOW_BYTES / (comparison_cols(comparison) * CELL_BYTES));
    Windows windows = {layer, root, height, tally};
    Job job = {(comparison->first.count + height - 1) / height, &windows, .run = build_window,
               add_tally};
    return team_map(team, &job, error);
}
