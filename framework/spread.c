#include "framework/spread.h"

#include "framework/pair.h"
#include "framework/pairwise.h"

static bool holds_any(const Window *window, int64_t first_kind, int64_t end_kind) {
    const int64_t *first = window->tiling->rows.first;
    return first[first_kind] < window->end && first[end_kind] > window->begin;
}

bool window_meets(const Window *window, const Tile *tile) {
    return holds_any(window, tile->row_begin, tile->row_end) ||
           (window->tiling->square && holds_any(window, tile->col_begin, tile->col_end));
}

static otis_code keep_plan(const Window *window, int64_t i, int64_t j, const Record *record,
                           bool transposed, otis_error *error) {
    int64_t number = window->first_plan + pair_number(window->comparison, i, j);
    Plan plan = {record->entries, (Entry *)(record + 1)};
    TRY(plan_store_put(window->plans, number, i, j, plan, &plan, error));
    if (transposed)
        plan_transpose(plan);
    const Prepared *spaces = window->dataset->spaces;
    plan_renumber(plan, spaces + i, spaces + comparison_col_base(window->comparison) + j);
    return OTIS_OK;
}

/* Gives the answer for two kinds to every pair of their members. */
static inline otis_code spread_pair(Window *window, int64_t row, int64_t col, const Record *record,
                                    bool transposed, otis_error *error) {
    const Kinds *rows = &window->tiling->rows;
    const Kinds *cols = &window->tiling->cols;
    int64_t width = comparison_cols(window->comparison);
    int64_t end = MIN(rows->first[row + 1], window->end);
    for (int64_t place = MAX(rows->first[row], window->begin); place < end; place++) {
        int64_t i = rows->members[place];
        int64_t start = (window->by_place ? place - window->begin : i) * width;
        for (int64_t other = cols->first[col]; other < cols->first[col + 1]; other++) {
            int64_t j = cols->members[other] - comparison_col_base(window->comparison);
            window->values[start + j] = record->value;
            if (window->status)
                window->status[start + j] = (uint8_t)record->status;
            bool counts = !window->tiling->square || i < j;
            window->unsettled += counts && record->status != OTIS_CONVERGED;
            if (window->plans && counts)
                TRY(keep_plan(window, i, j, record, transposed, error));
        }
    }
    return OTIS_OK;
}

otis_code window_spread(Window *window, const Tile *tile, const Buffer *output, otis_error *error) {
    const Tiling *tiling = window->tiling;
    const Record *record = output->data;
    for (int64_t row = tile->row_begin; row < tile->row_end; row++) {
        for (int64_t col = tile_first_col(tiling, tile, row); col < tile->col_end; col++) {
            TRY(spread_pair(window, row, col, record, false, error));
            if (tiling->square && row != col)
                TRY(spread_pair(window, col, row, record, true, error));
            record = (const Record *)((const Entry *)(record + 1) + record->entries);
        }
    }
    return OTIS_OK;
}
