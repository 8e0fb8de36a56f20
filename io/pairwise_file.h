/* The result of comparing all pairs, in an HDF5 file. docs/pairwise.md has the layout. */
#pragma once

#include "core/collection_stack.h"
#include "core/hash.h"
#include "core/option.h"
#include "core/plan.h"
#include "io/hdf5.h"

/* The `format` attribute. */
#define PAIRWISE_FORMAT "otis-pairwise"

/* All of a result but its large arrays. What it points to is borrowed. */
typedef struct {
    otis_settings settings; /* but for `alpha` */
    RealList alphas;
    bool root; /* the values are square roots */
    MatrixRole as;
    int input_count; /* 1 or 2 */
    const char *inputs[2];
    ChecksumText input_checksums[2];

    int64_t rows;
    int64_t cols;
    uint64_t checksum; /* of the values */
    bool has_plans;
    int64_t plan_count; /* through all alphas */
    int64_t plan_entries;
} PairwiseFile;

/* Of the values and of the statuses. */
Shape pairwise_shape(const PairwiseFile *result);

/* The checksum of the values is the sum of this over the rows, counted through all alphas. */
static inline uint64_t pairwise_row_checksum(int64_t row, const double *values, int64_t cols) {
    return hash_bytes(row, values, cols * (int64_t)sizeof *values);
}

/* `inputs` give their names and classes. The attributes of every output are the caller's, and the
 * large arrays are a PairwiseWriter's. */
otis_code pairwise_file_write(Hdf5File *file, const PairwiseFile *result, const Collection *inputs,
                              otis_error *error);

/* `pool` owns the texts and alphas. Values that do not match their checksum are OTIS_FAILED. */
otis_code pairwise_file_read(Hdf5File *file, Pool *pool, PairwiseFile *result, otis_error *error);

/* Cells are counted in row-major order through all alphas. */
otis_code pairwise_read_cell(Hdf5File *file, int64_t cell, double *value, int64_t *status,
                             otis_error *error);

/* Gives the spaces of a plan, and appends each Entry of it to `entries`. */
otis_code pairwise_read_plan(Hdf5File *file, int64_t number, int64_t pair[2], Buffer *entries,
                             otis_error *error);
