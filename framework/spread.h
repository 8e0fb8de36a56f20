/* From the output of a tile, which is by kinds, to the cells of a result, which are by spaces. */
#pragma once

#include "framework/plan_store.h"
#include "framework/tiles.h"

/* A tile's output is one of these for each pair, followed by its entries. */
typedef struct {
    double value;
    int32_t status;
    int32_t entries;
} Record;

/* Some rows of one comparison's result: those of places `begin` to `end` - 1 among the members of
 * the tiling's rows. */
typedef struct {
    const Comparison *comparison;
    const Dataset *dataset;
    const Tiling *tiling;
    int64_t begin;
    int64_t end;
    bool by_place; /* the arrays hold only these rows, in that order, and not all in their own */
    double *values;
    uint8_t *status;  /* may be NULL */
    PlanStore *plans; /* may be NULL */
    int64_t first_plan;
    int64_t unsettled; /* the pairs so far that did not converge */
} Window;

bool window_meets(const Window *window, const Tile *tile);

otis_code window_spread(Window *window, const Tile *tile, const Buffer *output, otis_error *error);
