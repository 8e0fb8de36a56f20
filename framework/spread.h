/* From the output of a tile, which is by kinds, to the cells and plans of a result, which are by
 * spaces. */
#pragma once

#include "core/plan.h"
#include "framework/tiles.h"

/* A tile's output is one of these for each pair, followed by its entries. */
typedef struct {
    double value;
    int32_t status;
    int32_t entries;
} Record;

/* The number of records in an output, or in the beginning of one. */
int64_t records_count(const Buffer *output);

/* Some rows of one comparison's result: those of places `begin` to `end` - 1 among the members of
 * the tiling's rows. */
typedef struct {
    const Tiling *tiling;
    int64_t begin;
    int64_t end;
    bool by_place; /* the arrays hold only these rows, in that order, and not all in their own */
    double *values;
    uint8_t *status;   /* may be NULL */
    int64_t unsettled; /* the pairs so far that did not converge */
} Window;

bool window_meets(const Window *window, const Tile *tile);

void window_spread(Window *window, const Tile *tile, const Buffer *output);

typedef struct {
    int64_t plans;
    int64_t entries;
} PlanCount;

/* Of the plans that tile_give_plans gives. */
PlanCount tile_count_plans(const Tiling *tiling, const Tile *tile, const Buffer *output);

/* Takes the plan of spaces i and j, in their own point numbers. The entries are borrowed. */
typedef struct {
    otis_code (*take)(void *context, int64_t i, int64_t j, Plan plan, otis_error *error);
    void *context;
} PlanSink;

/* Gives the sink the plan of each pair of spaces in the tile; in a square tiling, with i < j. */
otis_code tile_give_plans(const Tiling *tiling, const Tile *tile, const Buffer *output,
                          PlanSink sink, otis_error *error);
