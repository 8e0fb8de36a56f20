/* Vectors of the instruction set being compiled for. Arithmetic uses the compiler's operators;
 * only what those cannot say well is spelled out here. */
#pragma once

#include <stdint.h>

#include "solvers/kernels/kernels.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

/* KERNEL(combine) is combine_avx2, say. */
#define KERNEL_PASTE(name, isa) name##_##isa
#define KERNEL_EXPAND(name, isa) KERNEL_PASTE(name, isa)
#define KERNEL(name) KERNEL_EXPAND(name, ISA)

void KERNEL(combine)(const Combination *combination);
void KERNEL(add_rows)(int32_t count, const int32_t *to, const int32_t *from, const double *scale,
                      const double *matrix, int32_t cols, double *out);
Range KERNEL(price_range)(const Prices *prices);
void KERNEL(lower_minima)(const Minima *minima);
Range KERNEL(finite_range)(const double *matrix, int32_t rows, int32_t cols, int64_t stride);
double KERNEL(mask_tree_potentials)(const MaskTree *tree, const Prices *prices, double ceiling,
                                    double *u, double *v);
int64_t KERNEL(mask_tree_pivot)(MaskTree *tree, const Prices *prices, Range range, int64_t limit);
void KERNEL(exponentials)(const double *x, int64_t count, double *out);
double KERNEL(row_peak)(const double *cost, const double *level, int32_t cols);
void KERNEL(row_build)(const RowExponents *exponents, BlockRow *row);
double KERNEL(row_dot)(const BlockRow *row, const double *x, const double *cost);
void KERNEL(row_add)(const BlockRow *row, double scale, double *out);

/* For functions whose constant arguments must shape their loops. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

enum { LANES = VECTOR_BYTES / 8, INT_LANES = VECTOR_BYTES / 4 };

#define VECTOR(bytes) __attribute__((vector_size(bytes), may_alias))
typedef double Reals VECTOR(VECTOR_BYTES);
typedef double LooseReals VECTOR(VECTOR_BYTES) __attribute__((aligned(8)));
typedef int64_t Longs VECTOR(VECTOR_BYTES);
typedef uint64_t LongWords VECTOR(VECTOR_BYTES);
typedef int32_t Ints VECTOR(VECTOR_BYTES);
typedef uint32_t Words VECTOR(VECTOR_BYTES);
typedef float Floats VECTOR(VECTOR_BYTES);
typedef int32_t HalfInts VECTOR(VECTOR_BYTES / 2);

static const _Alignas(64) int32_t INT_LANE_NUMBERS[16] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                          8, 9, 10, 11, 12, 13, 14, 15};

INLINE Reals reals_of(double value) {
    return value - (Reals){0};
}

INLINE Reals reals_abs(Reals x) {
    return (Reals)((Longs)x & INT64_MAX);
}

/* `where` is the result of a comparison. */
INLINE Reals reals_choose(Longs where, Reals yes, Reals no) {
    return (Reals)((where & (Longs)yes) | (~where & (Longs)no));
}

#if VECTOR_BYTES == 64
#define INTRINSIC(name) _mm512_##name
typedef __m512i Register;
#elif VECTOR_BYTES == 32
#define INTRINSIC(name) _mm256_##name
typedef __m256i Register;
#elif defined(__x86_64__)
#define INTRINSIC(name) _mm_##name
#endif

/* The minimum and the maximum are y where x is NaN. */
#ifdef INTRINSIC
INLINE Reals reals_min(Reals x, Reals y) {
    return INTRINSIC(min_pd)(x, y);
}

INLINE Reals reals_max(Reals x, Reals y) {
    return INTRINSIC(max_pd)(x, y);
}

INLINE Reals reals_sqrt(Reals x) {
    return INTRINSIC(sqrt_pd)(x);
}
#else
INLINE Reals reals_min(Reals x, Reals y) {
    return reals_choose(x < y, x, y);
}

INLINE Reals reals_max(Reals x, Reals y) {
    return reals_choose(x > y, x, y);
}

INLINE Reals reals_sqrt(Reals x) {
    return (Reals){__builtin_sqrt(x[0]), __builtin_sqrt(x[1])};
}
#endif

/* Of the result of a comparison. */
INLINE bool longs_any(Longs where) {
#if VECTOR_BYTES == 64
    return _mm512_movepi64_mask((Register)where) != 0;
#elif defined(INTRINSIC)
    return INTRINSIC(movemask_pd)((Reals)where) != 0;
#else
    return (where[0] | where[1]) != 0;
#endif
}

#if VECTOR_BYTES > 16
INLINE Reals reals_fma(Reals x, Reals y, Reals sum) {
    return INTRINSIC(fmadd_pd)(x, y, sum);
}

INLINE Ints ints_min(Ints x, Ints y) {
    return (Ints)INTRINSIC(min_epi32)((Register)x, (Register)y);
}
#else
INLINE Reals reals_fma(Reals x, Reals y, Reals sum) {
    return x * y + sum;
}

INLINE Ints ints_min(Ints x, Ints y) {
    return y ^ ((x ^ y) & (x < y));
}
#endif

/* A Selection is some lanes of a vector: a mask register where there are any. */
#if VECTOR_BYTES == 64
typedef __mmask16 Selection;

INLINE Selection select_with_bit(Words x, uint32_t bit) {
    return _mm512_test_epi32_mask((Register)x, _mm512_set1_epi32((int32_t)bit));
}

INLINE Words words_add_where(Selection where, Words x, uint32_t y) {
    return (Words)_mm512_mask_add_epi32((Register)x, where, (Register)x,
                                        _mm512_set1_epi32((int32_t)y));
}

INLINE Words words_xor_where(Selection where, Words x, uint32_t y) {
    return (Words)_mm512_mask_xor_epi32((Register)x, where, (Register)x,
                                        _mm512_set1_epi32((int32_t)y));
}

INLINE Longs longs_add_if_set(Longs bits, Longs bit, Longs x, int64_t y) {
    return (Longs)_mm512_mask_add_epi64((Register)x,
                                        _mm512_test_epi64_mask((Register)bits, (Register)bit),
                                        (Register)x, _mm512_set1_epi64(y));
}

/* In these two, bit k of `lanes` selects lane k. */
INLINE Longs longs_add_where(uint32_t lanes, Longs x, int64_t y) {
    return (Longs)_mm512_mask_add_epi64((Register)x, (__mmask8)lanes, (Register)x,
                                        _mm512_set1_epi64(y));
}

INLINE Longs longs_min_where(uint32_t lanes, Longs x, Longs y) {
    return (Longs)_mm512_mask_min_epi64((Register)x, (__mmask8)lanes, (Register)x, (Register)y);
}

INLINE int32_t ints_lowest(Ints x) {
    return _mm512_reduce_min_epi32((Register)x);
}

INLINE int64_t longs_lowest(Longs x) {
    return _mm512_reduce_min_epi64((Register)x);
}

INLINE double reals_lowest(Reals x) {
    return _mm512_reduce_min_pd(x);
}
#else
typedef Words Selection;

INLINE Selection select_with_bit(Words x, uint32_t bit) {
    return (Words)((x & bit) == bit);
}

INLINE Words words_add_where(Selection where, Words x, uint32_t y) {
    return x + (where & y);
}

INLINE Words words_xor_where(Selection where, Words x, uint32_t y) {
    return x ^ (where & y);
}

INLINE Longs longs_add_if_set(Longs bits, Longs bit, Longs x, int64_t y) {
#if VECTOR_BYTES == 32
    return x + (((bits & bit) == bit) & y);
#else
    return x + ((-(bits & bit) >> 63) & y);
#endif
}

INLINE Longs longs_of_bits(uint32_t lanes) {
    static const _Alignas(32) uint32_t LANE_BITS[8] = {1, 1, 2, 2, 4, 4, 8, 8};
    Words bits = *(const Words *)LANE_BITS;
    return (Longs)((bits & lanes) == bits);
}

INLINE Longs longs_add_where(uint32_t lanes, Longs x, int64_t y) {
    return x + (longs_of_bits(lanes) & y);
}

INLINE Longs longs_min_where(uint32_t lanes, Longs x, Longs y) {
    return x ^ ((x ^ y) & longs_of_bits(lanes) & (y < x));
}

INLINE int32_t ints_lowest(Ints x) {
#if VECTOR_BYTES == 32
    x = ints_min(x, (Ints)_mm256_permute2x128_si256((Register)x, (Register)x, 1));
#endif
    return MIN(MIN(x[0], x[1]), MIN(x[2], x[3]));
}

INLINE int64_t longs_lowest(Longs x) {
    return MIN(MIN(x[0], x[1]), MIN(x[LANES - 2], x[LANES - 1]));
}

INLINE double reals_lowest(Reals x) {
    return MIN(MIN(x[0], x[1]), MIN(x[LANES - 2], x[LANES - 1]));
}
#endif
