/* The pairs of a comparison, cut into tiles. Spaces that differ only in their numbering are of one
 * kind, and each pair of kinds is solved once. Tiles depend on the input alone. */
#pragma once

#include "framework/dataset.h"

/* The kinds in one list of spaces, largest first. */
typedef struct {
    int64_t count;
    int64_t *first;   /* count + 1: kind k is members[first[k]] to members[first[k + 1] - 1] */
    int64_t *members; /* numbers in the comparison */
} Kinds;

/* Runs of kinds, which are the sides of tiles. */
typedef struct {
    int64_t count;
    int64_t *first; /* count + 1 */
    double *load;
} Bands;

/* A rectangle of kinds. In a square tiling, only its pairs with row <= col count. */
typedef struct {
    int64_t row_begin;
    int64_t row_end;
    int64_t col_begin;
    int64_t col_end;
    double cost; /* estimated, in microseconds */
} Tile;

/* {0} is empty. */
typedef struct {
    const Comparison *comparison; /* these two are borrowed */
    const Dataset *dataset;
    bool square; /* one list against itself, in a symmetric problem */
    Kinds rows;
    Kinds cols;
    Bands row_bands;
    int64_t count;
    Tile *tiles; /* costliest first */
    double cost;
    Pool pool;
} Tiling;

otis_code tiling_build(const Comparison *comparison, const Dataset *dataset, Tiling *tiling,
                       otis_error *error);

/* Where a row of a tile begins. */
static inline int64_t tile_first_col(const Tiling *tiling, const Tile *tile, int64_t row) {
    return tiling->square ? MAX(tile->col_begin, row) : tile->col_begin;
}

/* The space that stands for a kind. */
static inline int64_t kind_leader(const Kinds *kinds, int64_t kind) {
    return kinds->members[kinds->first[kind]];
}

void tiling_free(Tiling *tiling);
