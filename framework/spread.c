#include "framework/spread.h"

#include "framework/pair.h"

static const Record *next_record(const Record *record) {
    return (const Record *)((const Entry *)(record + 1) + record->entries);
}

int64_t records_count(const Buffer *output) {
    int64_t count = 0;
    const char *bytes = output->data;
    for (int64_t at = 0; at < output->size; count++)
        at = (const char *)next_record((const Record *)(bytes + at)) - bytes;
    return count;
}

/* A place in a tile's output. It is at the end when `record` is NULL. */
typedef struct {
    const Tiling *tiling;
    const Tile *tile;
    int64_t row;
    int64_t col;
    const Record *record;
} Cursor;

static Cursor first_record(const Tiling *tiling, const Tile *tile, const Buffer *output) {
    return (Cursor){tiling, tile, tile->row_begin, tile_first_col(tiling, tile, tile->row_begin),
                    output->data};
}

static void advance(Cursor *at) {
    at->record = next_record(at->record);
    if (++at->col < at->tile->col_end)
        return;
    at->col = tile_first_col(at->tiling, at->tile, ++at->row);
    if (at->row == at->tile->row_end)
        at->record = NULL;
}

static bool holds_any(const Window *window, int64_t first_kind, int64_t end_kind) {
    const int64_t *first = window->tiling->rows.first;
    return first[first_kind] < window->end && first[end_kind] > window->begin;
}

bool window_meets(const Window *window, const Tile *tile) {
    return holds_any(window, tile->row_begin, tile->row_end) ||
           (window->tiling->square && holds_any(window, tile->col_begin, tile->col_end));
}

/* Gives the answer for two kinds to every pair of their members. */
static inline void spread_pair(Window *window, int64_t row, int64_t col, const Record *record) {
    const Tiling *tiling = window->tiling;
    const Kinds *rows = &tiling->rows;
    const Kinds *cols = &tiling->cols;
    int64_t width = comparison_cols(tiling->comparison);
    int64_t end = MIN(rows->first[row + 1], window->end);
    for (int64_t place = MAX(rows->first[row], window->begin); place < end; place++) {
        int64_t i = rows->members[place];
        int64_t start = (window->by_place ? place - window->begin : i) * width;
        for (int64_t other = cols->first[col]; other < cols->first[col + 1]; other++) {
            int64_t j = cols->members[other] - comparison_col_base(tiling->comparison);
            window->values[start + j] = record->value;
            if (window->status)
                window->status[start + j] = (uint8_t)record->status;
            window->unsettled += (!tiling->square || i <= j) && record->status != OTIS_CONVERGED;
        }
    }
}

void window_spread(Window *window, const Tile *tile, const Buffer *output) {
    for (Cursor at = first_record(window->tiling, tile, output); at.record; advance(&at)) {
        spread_pair(window, at.row, at.col, at.record);
        if (window->tiling->square && at.row != at.col)
            spread_pair(window, at.col, at.row, at.record);
    }
}

static bool within_one_kind(const Cursor *at) {
    return at->tiling->square && at->row == at->col;
}

PlanCount tile_count_plans(const Tiling *tiling, const Tile *tile, const Buffer *output) {
    PlanCount count = {0};
    for (Cursor at = first_record(tiling, tile, output); at.record; advance(&at)) {
        int64_t rows = tiling->rows.first[at.row + 1] - tiling->rows.first[at.row];
        int64_t cols = tiling->cols.first[at.col + 1] - tiling->cols.first[at.col];
        int64_t pairs = within_one_kind(&at) ? rows * (rows - 1) / 2 : rows * cols;
        count.plans += pairs;
        count.entries += pairs * at.record->entries;
    }
    return count;
}

/* `x` and `y` are numbers in the comparison. */
static otis_code give_plan(const Cursor *at, int64_t x, int64_t y, Buffer *copy, PlanSink sink,
                           otis_error *error) {
    const Tiling *tiling = at->tiling;
    copy->size = 0;
    TRY(buffer_append(copy, at->record + 1, at->record->entries * (int64_t)sizeof(Entry), error));
    Plan plan = {at->record->entries, copy->data};
    bool transposed = tiling->square && x > y;
    if (transposed)
        plan_transpose(plan);
    int64_t first = transposed ? y : x;
    int64_t second = transposed ? x : y;
    plan_renumber(plan, tiling->dataset->spaces + first, tiling->dataset->spaces + second);
    return sink.take(sink.context, first, second - comparison_col_base(tiling->comparison), plan,
                     error);
}

otis_code tile_give_plans(const Tiling *tiling, const Tile *tile, const Buffer *output,
                          PlanSink sink, otis_error *error) {
    const Kinds *rows = &tiling->rows;
    const Kinds *cols = &tiling->cols;
    SCOPED(buffer_free) Buffer copy = {0};
    for (Cursor at = first_record(tiling, tile, output); at.record; advance(&at))
        for (int64_t place = rows->first[at.row]; place < rows->first[at.row + 1]; place++)
            for (int64_t other = within_one_kind(&at) ? place + 1 : cols->first[at.col];
                 other < cols->first[at.col + 1]; other++)
                TRY(give_plan(&at, rows->members[place], cols->members[other], &copy, sink, error));
    return OTIS_OK;
}
