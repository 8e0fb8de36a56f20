/* The large arrays of an all-pairs result, which any number of processes write in parts. */
#pragma once

#include <limits.h>

#include "io/pairwise_file.h"
#include "io/shared_file.h"

typedef enum {
    PLAN_PAIRS,
    PLAN_OFFSETS,
    PLAN_ALPHA_INDEX,
    PLAN_ROW,
    PLAN_COL,
    PLAN_MASS,
    PLAN_ARRAYS
} PlanArray;

/* Where the arrays begin in the file, in bytes. It is sent as bytes. */
typedef struct {
    char path[PATH_MAX];
    int64_t values;
    int64_t status;
    int64_t plans[PLAN_ARRAYS];
    bool has_alpha_index;
} PairwiseRoom;

/* Makes the arrays without writing them; see hdf5_reserve. */
otis_code pairwise_reserve(Hdf5File *file, const PairwiseFile *result, PairwiseRoom *room,
                           otis_error *error);

typedef struct {
    PairwiseRoom room;
    SharedFile file;
} PairwiseWriter;

/* Rows are counted through all alphas. */
otis_code pairwise_write_row(const PairwiseWriter *writer, int64_t row, int64_t cols,
                             const double *values, const uint8_t *status, otis_error *error);

/* Plans that follow each other in the file. Set the first four fields, and flush at the end. */
typedef struct {
    const PairwiseWriter *writer;
    int64_t alpha_index;
    int64_t first_plan; /* of those in the buffers */
    int64_t first_entry;
    Buffer arrays[PLAN_ARRAYS];
} PlanStream;

otis_code plan_stream_add(PlanStream *stream, int64_t i, int64_t j, Plan plan, otis_error *error);
otis_code plan_stream_flush(PlanStream *stream, otis_error *error);
void plan_stream_free(PlanStream *stream);
