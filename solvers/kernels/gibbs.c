/* Rows of the Gibbs kernel exp(-cost / eps), of which only some blocks of columns are kept. */
#include <math.h>

#include "solvers/kernels/simd.h"

enum { BLOCK_VECTORS = ROW_BLOCK / LANES };

/* In a block that is kept, entries this far below the floor are 0, lest products be subnormal. */
static const double FLUSH_DEPTH = 100;

INLINE Reals load(const double *values, int64_t at) {
    return *(const LooseReals *)(values + at);
}

INLINE double reals_sum(Reals x) {
    double sum = 0;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        sum += x[lane];
    }
    return sum;
}

/* For x from -708 to 708: 2^k exp(r), with |r| <= log(2) / 2 and a Taylor series for exp(r). A call
 * to a library would take as long as the rest of the loops around it. */
INLINE Reals reals_exp(Reals x) {
    static const double TERMS[] = {1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320,
                                   1. / 5040,     1. / 720,     1. / 120,    1. / 24,
                                   1. / 6,        1. / 2,       1,           1};
    const Reals rounder = reals_of(0x1.8p52);
    Reals shifted = reals_fma(x, reals_of(M_LOG2E), rounder);
    Reals k = shifted - rounder;
    Reals r = reals_fma(k, reals_of(-0x1.62e42feep-1), x);
    r = reals_fma(k, reals_of(-0x1.a39ef35793c76p-33), r);
    Reals sum = reals_of(1. / 479001600);
    _Pragma("GCC unroll 12") for (int term = 0; term < COUNT_OF(TERMS); term++) {
        sum = reals_fma(sum, r, reals_of(TERMS[term]));
    }
    return (Reals)((LongWords)sum + ((LongWords)shifted << 52));
}

void KERNEL(exponentials)(const double *x, int64_t count, double *out) {
    for (int64_t k = 0; k < count; k += LANES)
        *(Reals *)(out + k) =
            reals_exp(reals_min(reals_max(load(x, k), reals_of(-708)), reals_of(708)));
}

double KERNEL(row_peak)(const double *cost, const double *level, int32_t cols) {
    Reals peaks[BLOCK_VECTORS];
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) {
        peaks[k] = reals_of(-INFINITY);
    }
    for (int64_t col = 0; col < cols; col += ROW_BLOCK) {
        UNROLLED for (int64_t k = 0; k < BLOCK_VECTORS; k++) {
            peaks[k] =
                reals_max(load(level, col + k * LANES) - load(cost, col + k * LANES), peaks[k]);
        }
    }
    UNROLLED for (int k = 1; k < BLOCK_VECTORS; k++) {
        peaks[0] = reals_max(peaks[k], peaks[0]);
    }
    return -reals_lowest(-peaks[0]);
}

INLINE Reals exponent_at(const RowExponents *job, int64_t col) {
    return (load(job->level, col) - load(job->cost, col) - job->peak) * job->inverse_eps;
}

INLINE Reals floor_at(const RowExponents *job, int64_t col) {
    return reals_min(load(job->log_target, col) - job->log_mass, reals_of(0)) - job->depth;
}

/* The blocks are listed first, with no branch, since they are often kept at random. */
void KERNEL(row_build)(const RowExponents *exponents, BlockRow *row) {
    const RowExponents job = *exponents;
    int32_t *cols = row->cols;
    double *values = row->values;
    int32_t count = 0;
    for (int32_t col = 0; col < job.cols; col += ROW_BLOCK) {
        Longs kept = {0};
        UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) {
            kept |= exponent_at(&job, col + k * LANES) > floor_at(&job, col + k * LANES);
        }
        cols[count] = col;
        count += longs_any(kept);
    }
    for (int64_t block = 0; block < count; block++) {
        UNROLLED for (int64_t k = 0; k < BLOCK_VECTORS; k++) {
            int64_t col = cols[block] + k * LANES;
            Reals exponent = exponent_at(&job, col);
            Reals least = reals_max(floor_at(&job, col) - FLUSH_DEPTH, reals_of(-700));
            *(Reals *)(values + block * ROW_BLOCK + k * LANES) =
                (Reals)((Longs)reals_exp(reals_max(exponent, least)) & (exponent > least));
        }
    }
    row->count = count;
}

INLINE Reals add_block(BlockRow row, int64_t block, const double *x, const double *cost,
                       Reals sum) {
    UNROLLED for (int64_t k = 0; k < BLOCK_VECTORS; k++) {
        int64_t col = row.cols[block] + k * LANES;
        Reals value = *(const Reals *)(row.values + block * ROW_BLOCK + k * LANES);
        if (cost)
            value = (Reals)((Longs)(value * load(cost, col)) & (value > 0));
        sum = reals_fma(value, *(const Reals *)(x + col), sum);
    }
    return sum;
}

INLINE double sum_row(BlockRow row, const double *x, const double *cost) {
    Reals sums[4] = {0};
    int64_t block = 0;
    for (; block + 4 <= row.count; block += 4) {
        UNROLLED for (int k = 0; k < 4; k++) {
            sums[k] = add_block(row, block + k, x, cost, sums[k]);
        }
    }
    for (; block < row.count; block++)
        sums[0] = add_block(row, block, x, cost, sums[0]);
    return reals_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

double KERNEL(row_dot)(const BlockRow *row, const double *x, const double *cost) {
    return cost ? sum_row(*row, x, cost) : sum_row(*row, x, NULL);
}

/* The next row follows in memory, and is fetched meanwhile. */
void KERNEL(row_add)(const BlockRow *row, double scale, double *out) {
    const BlockRow blocks = *row;
    for (int64_t block = 0; block < blocks.count; block++) {
        const double *values = blocks.values + block * ROW_BLOCK;
        Reals *target = (Reals *)(out + blocks.cols[block]);
        __builtin_prefetch(values + (int64_t)blocks.count * ROW_BLOCK, 0, 2);
        UNROLLED for (int64_t k = 0; k < BLOCK_VECTORS; k++) {
            target[k] = reals_fma(reals_of(scale), *(const Reals *)(values + k * LANES), target[k]);
        }
    }
}
