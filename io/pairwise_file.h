/* The result of comparing all pairs, in an HDF5 file. docs/pairwise.md has the layout. */
#pragma once

#include "core/collection_stack.h"
#include "core/hash.h"
#include "core/option.h"
#include "io/hdf5.h"

/* The `format` attribute. */
#define PAIRWISE_FORMAT "otis-pairwise"

/* Every array is borrowed. */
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
    double *values; /* a matrix for each alpha */
    uint8_t *status;
    uint64_t checksum; /* of the values, where they were written through pairwise_file_reserve */
    otis_plans plans;  /* alpha by alpha; `offsets` is NULL if they were not kept */
} PairwiseFile;

/* The checksum of the values is the sum of this over the rows, counted through all alphas. */
static inline uint64_t pairwise_row_checksum(int64_t row, const double *values, int64_t cols) {
    return hash_bytes(row, values, cols * (int64_t)sizeof *values);
}

/* Makes room for the values and the statuses of a result that has no arrays; see hdf5_reserve. */
otis_code pairwise_file_reserve(Hdf5File *file, const PairwiseFile *result, int64_t *values_offset,
                                int64_t *status_offset, otis_error *error);

/* `inputs` give their names and classes. The attributes of every output are the caller's. */
otis_code pairwise_file_write(Hdf5File *file, const PairwiseFile *result, const Collection *inputs,
                              otis_error *error);

/* `pool` owns the arrays. Values that do not match their checksum are OTIS_FAILED. */
otis_code pairwise_file_read(Hdf5File *file, Pool *pool, PairwiseFile *result, otis_error *error);
