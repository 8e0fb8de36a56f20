/* Colour refinement: splits the points of a space into cells of those that nothing tells apart.
 * Cells are in an order that depends on their content alone. */
#pragma once

#include "core/memory.h"

/* Some of the points of a space, with all that tells them apart. */
typedef struct {
    int32_t count;
    const double *weights;  /* by point; may be NULL */
    const double *features; /* a row of feature_dim by point */
    int64_t feature_dim;
    const double *structure; /* a row of `stride` by point; may be NULL */
    int64_t stride;
    const double
        *hint; /* like `structure`, and follows from it, but tells more apart; may be NULL */
} Points;

/* Sorts a list of `count` points by features, then weight. */
void points_sort(const Points *points, int32_t *list);

/* A cell is a run of `order`, named by where it starts. */
typedef struct {
    int32_t *order;
    int32_t *cell;  /* by point */
    int32_t *end;   /* by cell */
    uint64_t trace; /* a hash of the splits that led here */
} Partition;

/* What the partitions of one space share. */
typedef struct {
    int32_t size;
    uint32_t *codes;    /* size x size: a hash of the structure's entries ik and ki */
    uint32_t *sums;     /* by point */
    uint64_t *keys;     /* scratch */
    int32_t *splitters; /* points whose new cell the others have yet to be compared with */
    int32_t splitter_count;
    int64_t work;
} Refiner;

otis_code partition_allocate(Partition *partition, int32_t size, Pool *pool, otis_error *error);

/* Cells of equal features and weight. From here on, point k means sorted[k]. */
otis_code partition_start(const Points *points, const int32_t *sorted, Pool *pool,
                          Partition *partition, Refiner *refiner, otis_error *error);

/* Refines as far as no choice is needed. Returns the first cell of several points, or the size. */
int32_t partition_settle(Partition *partition, Refiner *refiner);

/* Copies a settled partition into `child`, there giving `point` a cell of its own. */
void partition_single_out(const Partition *partition, int32_t point, Partition *child,
                          Refiner *refiner);
