/* A row of the file needs every tile that it crosses, so rows are built a window at a time. */
#include "framework/driver/layer.h"

#include <math.h>

static const int64_t LEAST_WINDOW_BYTES = 4 << 20;
static const int64_t USUAL_WINDOW_BYTES = 64 << 20;
static const int64_t MOST_WINDOW_BYTES = 256 << 20;

typedef struct {
    const Layer *layer;
    bool root;
    Tally *tally;
    int64_t count;
    int64_t *ends; /* window k has places ends[k] to ends[k + 1] - 1 */
} Windows;

/* Windows end where bands of tiles do, so that a tile is read only once for its rows and once for
 * its columns. A band that is too large is cut into equal parts, the sooner if it is of duplicates,
 * whose tiles are small. */
static otis_code cut_windows(Windows *windows, Pool *pool, otis_error *error) {
    const Tiling *tiling = &windows->layer->tiling;
    int64_t rows = tiling->comparison->first.count;
    int64_t row_bytes = comparison_cols(tiling->comparison) * (int64_t)(sizeof(double) + 1);
    ALLOCATE(pool, windows->ends, rows + 1, error);
    for (int64_t band = 1; band <= tiling->row_bands.count; band++) {
        int64_t begin = windows->ends[windows->count];
        int64_t height = tiling->rows.first[tiling->row_bands.first[band]] - begin;
        if (height * row_bytes < LEAST_WINDOW_BYTES && begin + height < rows)
            continue;
        int64_t kinds = tiling->row_bands.first[band] - tiling->row_bands.first[band - 1];
        int64_t most =
            MAX(1, MAX(USUAL_WINDOW_BYTES / row_bytes, MIN(kinds, MOST_WINDOW_BYTES / row_bytes)));
        int64_t parts = (height + most - 1) / most;
        for (int64_t part = 1; part <= parts; part++)
            windows->ends[++windows->count] = begin + height * part / parts;
    }
    return OTIS_OK;
}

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
    Window window = {tiling, windows->ends[unit], windows->ends[unit + 1], .by_place = true};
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
    SCOPED(pool_free) Pool pool = {0};
    Windows windows = {layer, root, .tally = tally};
    TRY(team_agree(team, cut_windows(&windows, &pool, error), error));
    return team_map(team, &(Job){windows.count, &windows, .run = build_window, add_tally}, error);
}
