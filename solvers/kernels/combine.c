/* Matrix products and feature costs: sums over k of a term in left_ki and right_kj. */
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
    int64_t stride = padded(job.cols);
    Reals sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
        UNROLLED for (int j = 0; j < vectors; j++) {
            sums[i][j] = reals_of(0);
        }
    }
    for (int64_t k = 0; k < job.depth; k++) {
        const double *left = job.left + (job.picks ? job.picks[k] : k) * job.left_stride + row;
        const Reals *right = (const Reals *)(job.right + k * stride + col);
        UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
            UNROLLED for (int j = 0; j < vectors; j++) {
                sums[i][j] = add_term(term, reals_of(left[i]), right[j], sums[i][j]);
            }
        }
    }
    UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
        UNROLLED for (int j = 0; j < vectors; j++) {
            int64_t at = (row + i) * stride + col + (int64_t)j * LANES;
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

void KERNEL(combine)(const Combination *combination) {
    Combination job = *combination;
    if (job.left_stride == 0)
        job.left_stride = padded(job.rows);
    UNROLLED for (Term term = TERM_PRODUCT; term <= TERM_UNEQUAL; term++) {
        if (term == job.term)
            combine_all(job, term);
    }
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
