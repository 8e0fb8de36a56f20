/* The potentials of a mask tree, with no walk along it.
 *
 * Let p be u on rows and -v on columns. Then p is the sum, over a node's path, of the arcs' costs,
 * each negated where the column is the lower end. The sums are of integers, and so are exact. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "solvers/kernels/simd.h"

/* 2^exponent as two factors, since it may be out of range itself. */
typedef struct {
    double first;
    double second;
} Power;

static Power power_of_two(int exponent) {
    uint64_t bits[2] = {(uint64_t)(1023 + exponent / 2) << 52,
                        (uint64_t)(1023 + exponent - exponent / 2) << 52};
    Power power;
    memcpy(&power, bits, sizeof power);
    return power;
}

/* Puts the signed costs of the slots in `steps`, as multiples of 2^exponent. Returns that. */
static int list_steps(const MaskTree *tree, const Prices *prices, double ceiling, int64_t *steps) {
    int32_t slots = prices->rows + prices->cols - 1;
    _Alignas(64) double costs[MASK_TREE_NODES + LANES];
    uint64_t largest = 0;
    for (int32_t slot = 0; slot < slots; slot++) {
        double cost = prices->cost[tree->row[slot] * padded(prices->cols) + tree->col[slot]];
        costs[slot] = MIN(cost, ceiling);
        uint64_t bits;
        memcpy(&bits, costs + slot, sizeof bits);
        largest = MAX(largest, bits << 1);
    }
    memset(costs + slots, 0, sizeof(Reals));
    int exponent = (int)(largest >> 53) - 1022 + (32 - __builtin_clz(slots)) - 63;
    Power scale = power_of_two(-exponent);
    for (int32_t slot = 0; slot < slots; slot += LANES) {
        Longs step =
            __builtin_convertvector(*(Reals *)(costs + slot) * scale.first * scale.second, Longs);
        Longs negate = ~longs_add_where(tree->row_below[slot / 32] >> slot % 32, (Longs){0}, -1);
        *(Longs *)(steps + slot) = (step ^ negate) - negate;
    }
    return exponent;
}

/* For 2 LANES nodes from `first` on. */
INLINE void sum_paths(const MaskTree *tree, const int64_t *steps, int32_t slots, int32_t first,
                      Longs sums[2]) {
    sums[0] = sums[1] = (Longs){0};
    for (int32_t word = 0; word * 32 < slots; word++) {
        const HalfInts *path = (const HalfInts *)(tree->path[word] + first);
        Longs bits[2] = {__builtin_convertvector(path[0], Longs),
                         __builtin_convertvector(path[1], Longs)};
        Longs bit = (Longs){0} + 1;
        for (int32_t slot = word * 32; slot < MIN(slots, word * 32 + 32); slot++, bit += bit) {
            sums[0] = longs_add_if_set(bits[0], bit, sums[0], steps[slot]);
            sums[1] = longs_add_if_set(bits[1], bit, sums[1], steps[slot]);
        }
    }
}

double KERNEL(mask_tree_potentials)(const MaskTree *tree, const Prices *prices, double ceiling,
                                    double *u, double *v) {
    int32_t nodes = prices->rows + prices->cols;
    _Alignas(64) int64_t steps[MASK_TREE_NODES];
    Power unit = power_of_two(list_steps(tree, prices, ceiling, steps));
    double cut_off = nodes * unit.first * unit.second + DBL_TRUE_MIN;

    _Alignas(64) double lowered[2][MASK_TREE_NODES]; /* -p and p, less their errors */
    for (int32_t first = 0; first < nodes; first += 2 * LANES) {
        Longs sums[2];
        sum_paths(tree, steps, nodes - 1, first, sums);
        UNROLLED for (int k = 0; k < 2; k++) {
            Reals p = __builtin_convertvector(sums[k], Reals) * unit.first * unit.second;
            Reals error = cut_off + 2 * DBL_EPSILON * reals_abs(p);
            *(Reals *)(lowered[0] + first + (int64_t)k * LANES) = -p - error;
            *(Reals *)(lowered[1] + first + (int64_t)k * LANES) = p - error;
        }
    }
    memcpy(v, lowered[0], prices->cols * sizeof *v);
    memcpy(u, lowered[1] + prices->cols, prices->rows * sizeof *u);
    return cut_off;
}
