/* Walks over the rows of a kernel, in chunks that threads share. For the files of the kernel alone.
 */
#pragma once

#include "solvers/entropic/gibbs.h"

/* What follows the column sums, so that one message carries all. */
enum { OBJECTIVE, MASS, DROPPED, BLOCKS, OVERFLOWS, VALUE, SIZE };

typedef struct GibbsChunk {
    int32_t begin;
    int32_t end;
    double *sums;
    int64_t first_block; /* of its part of the store */
    int64_t room;
    int64_t used;
} Chunk;

/* One walk over all rows. */
typedef struct Sweep {
    Gibbs *gibbs;
    bool needs_costs;
    void (*step)(const struct Sweep *sweep, Chunk *chunk, int32_t i, const double *cost,
                 BlockRow *spare);
    void (*on_grid)(const struct Sweep *sweep, Chunk *chunk); /* all rows at once; may be NULL */
    const Pass *pass;
    double *out;
    RowVisitor visitor;
} Sweep;

static inline int64_t blocks_per_row(const Gibbs *gibbs) {
    return padded(gibbs->problem->cost.cols) / ROW_BLOCK;
}

static inline double *totals_of(const Gibbs *gibbs, const Chunk *chunk) {
    return chunk->sums + padded(gibbs->problem->cost.cols);
}

/* Collective. Each chunk's sums begin at `start`. */
otis_code sweep_rows(const Sweep *sweep, double start, const Poll *poll, otis_error *error);

/* Collective. Adds up the chunks' sums from `first` on, over all processes. Returns the totals. */
const double *sweep_totals(const Gibbs *gibbs, int64_t first);
