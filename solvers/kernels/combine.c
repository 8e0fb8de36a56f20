/* Matrix products and feature costs: sums over k of a term in left_ki and right_kj. */
#include <string.h>

#include "solvers/kernels/simd.h"

/* A tile of sums stays in registers: 32 of them with AVX-512, else 16. */
enum { TILE_ROWS = 4, TILE_VECTORS = VECTOR_BYTES == 64 ? 6 : 3 };

INLINE Reals add_term(Term term, Reals x, Reals y, Reals sum) {
    switch (term) {
    case TERM_PRODUCT:
        return reals_fma(x, y, sum);
    case TERM_SQUARED:
    case TERM_SQUARED_THEN_ROOT:
        return reals_fma(x - y, x - y, sum);
    case TERM_ABSOLUTE:
        return sum + reals_abs(x - y);
    default:
        return sum + (Reals)((x != y) & (Longs)reals_of(1));
    }
}

INLINE void combine_tile(Combination job, Term term, int64_t row, int64_t col, int vectors) {
    Reals sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
        UNROLLED for (int j = 0; j < vectors; j++) {
            sums[i][j] = reals_of(0);
        }
    }
    for (int64_t k = 0; k < job.depth; k++) {
        const double *left = job.left + (job.picks ? job.picks[k] : k) * job.left_stride + row;
        const Reals *right = (const Reals *)(job.right + k * job.right_stride + col);
        UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
            UNROLLED for (int j = 0; j < vectors; j++) {
                sums[i][j] = add_term(term, reals_of(left[i]), right[j], sums[i][j]);
            }
        }
    }
    UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
        UNROLLED for (int j = 0; j < vectors; j++) {
            int64_t at = (row + i) * job.out_stride + col + (int64_t)j * LANES;
            Reals base = job.base ? *(const Reals *)(job.base + at) : reals_of(0);
            Reals sum = term == TERM_SQUARED_THEN_ROOT ? reals_sqrt(sums[i][j]) : sums[i][j];
            *(Reals *)(job.out + at) = reals_fma(reals_of(job.scale), sum, base);
        }
    }
}

INLINE void combine_strip(Combination job, Term term, int64_t col, int vectors) {
    for (int64_t row = 0; row < job.rows; row += TILE_ROWS)
        combine_tile(job, term, row, col, vectors);
}

/* Strips are of nearly equal width, since a narrow one leaves the multipliers idle. */
INLINE void combine_all(Combination job, Term term) {
    int32_t left = (job.cols + LANES - 1) / LANES;
    int64_t col = 0;
    for (int32_t strips = (left + TILE_VECTORS - 1) / TILE_VECTORS; strips > 0; strips--) {
        int32_t width = left / strips;
        UNROLLED for (int vectors = 1; vectors <= TILE_VECTORS; vectors++) {
            if (vectors == width)
                combine_strip(job, term, col, vectors);
        }
        left -= width;
        col += (int64_t)width * LANES;
    }
}

static void combine_directly(Combination job) {
    UNROLLED for (Term term = TERM_PRODUCT; term <= TERM_UNEQUAL; term++) {
        if (term == job.term)
            combine_all(job, term);
    }
}

/* A large sum goes in layers of k. A slab of `right` is copied to where it fills the second cache
 * without gaps, and each few rows of `left` to where they stay in the first while it passes by. */
enum { LAYER = LAYER_DEPTH, SLAB = SLAB_COLS, BAND = 8, STRIP = TILE_VECTORS * LANES };

static void combine_slab(Combination job, double *slab) {
    for (int64_t k = 0; k < job.depth; k++)
        for (int64_t col = 0; col < job.cols; col += STRIP)
            memcpy(slab + col * LAYER + k * STRIP, job.right + k * job.right_stride + col,
                   MIN(STRIP, padded(job.cols) - col) * sizeof *slab);
    _Alignas(64) double band[LAYER][BAND];
    for (int64_t row = 0; row < job.rows; row += BAND) {
        for (int64_t k = 0; k < job.depth; k++) {
            const double *source =
                job.left + (job.picks ? job.picks[k] : k) * job.left_stride + row;
            memcpy(band[k], source, sizeof band[k]);
            __builtin_prefetch(source + BAND, 0, 2);
        }
        for (int64_t col = 0; col < job.cols; col += STRIP) {
            Combination part = job;
            part.rows = (int32_t)MIN(BAND, job.rows - row);
            part.cols = (int32_t)MIN(STRIP, job.cols - col);
            part.left = band[0];
            part.left_stride = BAND;
            part.picks = NULL;
            part.right = slab + col * LAYER;
            part.right_stride = STRIP;
            part.base = job.base ? job.base + row * job.out_stride + col : NULL;
            part.out = job.out + row * job.out_stride + col;
            for (int64_t i = 0; job.base && i < BAND; i++)
                for (int64_t j = 0; j < STRIP; j += 8)
                    __builtin_prefetch(part.base + (i + BAND) * job.out_stride + j, 0, 2);
            combine_directly(part);
        }
    }
}

static void combine_in_layers(Combination job) {
    for (int64_t first = 0; first < job.depth; first += LAYER, job.base = job.out) {
        for (int64_t col = 0; col < job.cols; col += SLAB) {
            Combination part = job;
            part.depth = MIN(LAYER, job.depth - first);
            part.cols = (int32_t)MIN(SLAB, job.cols - col);
            part.picks = job.picks ? job.picks + first : NULL;
            part.left = job.picks ? job.left : job.left + first * job.left_stride;
            part.right = job.right + first * job.right_stride + col;
            part.base = job.base ? job.base + col : NULL;
            part.out = job.out + col;
            combine_slab(part, job.slab);
        }
    }
}

void KERNEL(combine)(const Combination *combination) {
    Combination job = *combination;
    job.left_stride = job.left_stride ? job.left_stride : padded(job.rows);
    job.right_stride = job.right_stride ? job.right_stride : padded(job.cols);
    job.out_stride = job.out_stride ? job.out_stride : padded(job.cols);
    if (job.slab && job.depth * job.cols > FEWEST_FOR_SLAB && job.term != TERM_SQUARED_THEN_ROOT)
        combine_in_layers(job);
    else
        combine_directly(job);
}

void KERNEL(add_rows)(int32_t count, const int32_t *to, const int32_t *from, const double *scale,
                      const double *matrix, int32_t cols, double *out) {
    int64_t stride = padded(cols);
    for (int32_t t = 0; t < count; t++) {
        const Reals *source = (const Reals *)(matrix + from[t] * stride);
        Reals *target = (Reals *)(out + to[t] * stride);
        Reals factor = reals_of(scale[t]);
        for (int32_t j = 0; j * LANES < cols; j++)
            target[j] = reals_fma(factor, source[j], target[j]);
    }
}
