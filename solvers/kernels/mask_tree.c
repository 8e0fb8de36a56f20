/* Pivots of a small transport problem, with no branch that depends on the tree.
 *
 * The cycle of an entering arc is the exclusive or of the path masks of its ends. The nodes that
 * hang from the leaving arc are those with its bit, and a pivot changes their paths by that cycle
 * and their potentials by one amount. All of it is masked vector arithmetic.
 *
 * Reduced costs are rounded up to integers, so that a gain here is a gain in the real costs. The
 * low bits of each hold its row, which a minimum then carries along. */
#include <math.h>
#include <string.h>

#include "solvers/kernels/simd.h"

enum { MAX_WORDS = MASK_TREE_NODES / 32, STRIP_VECTORS = 4 };

/* A pivot takes the best arc of a block of rows: about this many arcs, in every instruction set. */
enum { BLOCK_ARCS = 1280 };

typedef struct {
    int32_t rows;
    int32_t cols;
    int32_t cost_vectors; /* in a row of costs */
    int32_t node_vectors;
    int32_t row_bits;
} Layout;

/* No cycle is longer than 2 min(rows, cols) arcs. That bounds the potentials, and an arc dearer
 * than so many times the lowest reduced cost is in no optimal basis, so its cost can be capped. */
static void round_costs(MaskTree *tree, Layout layout, const Prices *prices, Range range) {
    int32_t longest = 2 * MIN(layout.rows, layout.cols);
    double cap = MIN(range.high, -range.low * 2 * longest);
    double units = (double)(INT32_MAX >> layout.row_bits) / (longest + 2) * M_LOG2E / 1.5;
    /* Two factors, as their product may overflow. */
    Reals root = reals_of(sqrt(units) / sqrt(MAX(cap, -range.low)));
    const Reals *v = (const Reals *)prices->v;
    for (int32_t i = 0; i < layout.rows; i++) {
        const Reals *cost = (const Reals *)(prices->cost + i * padded(layout.cols));
        HalfInts *out = (HalfInts *)((Ints *)tree->cost + (int64_t)i * layout.cost_vectors);
        Reals u = reals_of(prices->u[i]);
        int32_t tag = i + (1 << layout.row_bits);
        for (int32_t j = 0; j * LANES < layout.cols; j++) {
            Reals reduced = reals_min(cost[j] - u - v[j], reals_of(cap));
            HalfInts rounded = __builtin_convertvector(reduced * root * root, HalfInts);
            out[j] = rounded * (1 << layout.row_bits) + tag;
        }
    }
}

/* The best arc of each column as a key: the top 16 bits of its reduced cost as a float, then the
 * column, then the row. As integers, keys of lower negative costs are lower, and others are >= 0.
 */
INLINE Ints column_keys(const MaskTree *tree, Layout layout, int32_t vector, Ints column_low) {
    Ints col = *(const Ints *)INT_LANE_NUMBERS + vector * INT_LANES;
    Ints reduced = (Ints)((Words)column_low + ((const Words *)tree->potential)[vector]);
    Ints bits = (Ints) __builtin_convertvector(reduced, Floats) ^ INT32_MAX;
    Ints kept = (col < layout.cols) & ~0xffff;
    return (bits & kept) | (col << 8) | (column_low & ((1 << layout.row_bits) - 1));
}

INLINE Ints price_strip(const MaskTree *tree, Layout layout, int32_t begin, int32_t end,
                        int32_t vector, int width) {
    const uint32_t *u = (const uint32_t *)tree->potential + layout.cols;
    const Words *cost = (const Words *)tree->cost + vector;
    Ints low[2][STRIP_VECTORS];
    UNROLLED for (int j = 0; j < width; j++) {
        low[0][j] = (Ints)(cost[begin * layout.cost_vectors + j] - u[begin]);
        low[1][j] = (Ints)(cost[(end - 1) * layout.cost_vectors + j] - u[end - 1]);
    }
    for (int64_t i = begin + 1; i + 1 < end; i += 2) {
        UNROLLED for (int j = 0; j < width; j++) {
            const Words *pair = cost + i * layout.cost_vectors + j;
            low[0][j] = ints_min(low[0][j], (Ints)(pair[0] - u[i]));
            low[1][j] = ints_min(low[1][j], (Ints)(pair[layout.cost_vectors] - u[i + 1]));
        }
    }
    Ints keys = {0};
    UNROLLED for (int j = 0; j < width; j++) {
        Ints more = column_keys(tree, layout, vector + j, ints_min(low[0][j], low[1][j]));
        keys = j == 0 ? more : ints_min(keys, more);
    }
    return keys;
}

/* The key of the best arc of rows `begin` to `end` - 1. */
INLINE int32_t price_block(const MaskTree *tree, Layout layout, int32_t begin, int32_t end) {
    Ints keys = {0};
    for (int32_t vector = 0; vector < layout.cost_vectors; vector += STRIP_VECTORS) {
        int32_t left = MIN(layout.cost_vectors - vector, STRIP_VECTORS);
        UNROLLED for (int width = 1; width <= STRIP_VECTORS; width++) {
            if (width == left)
                keys = ints_min(keys, price_strip(tree, layout, begin, end, vector, width));
        }
    }
    return ints_lowest(keys);
}

/* The lowest flow among the slots of `losing`, with its slot in the low bits. */
INLINE int64_t ratio_test(const MaskTree *tree, const uint32_t *losing, int words) {
    const Longs *flow = (const Longs *)tree->flow;
    Longs low[2] = {(Longs){0} + INT64_MAX, (Longs){0} + INT64_MAX};
    UNROLLED for (int w = 0; w < words; w++) {
        UNROLLED for (int k = 0; k < 32 / LANES; k++) {
            low[k % 2] = longs_min_where(losing[w] >> (k * LANES), low[k % 2], *flow++);
        }
    }
    return longs_lowest(longs_min_where(UINT32_MAX, low[0], low[1]));
}

INLINE void push_flow(MaskTree *tree, const uint32_t *cycle, const uint32_t *losing, int64_t amount,
                      int words) {
    Longs *flow = (Longs *)tree->flow;
    UNROLLED for (int w = 0; w < words; w++) {
        UNROLLED for (int k = 0; k < 32 / LANES; k++, flow++) {
            Longs raised = longs_add_where(cycle[w] >> (k * LANES), *flow, amount);
            *flow = longs_add_where(losing[w] >> (k * LANES), raised, -2 * amount);
        }
    }
}

INLINE void pivot(MaskTree *tree, Layout layout, int32_t row, int32_t col, int words) {
    int32_t row_node = layout.cols + row;
    int32_t reduced = tree->cost[row * layout.cost_vectors * INT_LANES + col] - row -
                      tree->potential[row_node] + tree->potential[col];

    /* Flow falls on arcs with the row below on the row's path, and the column on the column's. */
    uint32_t cycle[MAX_WORDS];
    uint32_t losing[MAX_WORDS];
    UNROLLED for (int w = 0; w < words; w++) {
        cycle[w] = tree->path[w][row_node] ^ tree->path[w][col];
        losing[w] = cycle[w] & ~(tree->path[w][row_node] ^ tree->row_below[w]);
    }
    int64_t lowest = ratio_test(tree, losing, words);
    uint32_t slot = (uint32_t)lowest % MASK_TREE_NODES;
    uint32_t word = slot / 32;
    uint32_t bit = 1U << slot % 32;

    /* The new arc takes the slot of the old one, and with it its flow and its place in paths. The
     * arcs between the two turn over. */
    int32_t row_moves = -(int32_t)(tree->row_below[word] >> slot % 32 & 1);
    int32_t moving = (row_node & row_moves) | (col & ~row_moves);
    int32_t old_row_node = layout.cols + tree->row[slot];
    int32_t old_col = tree->col[slot];
    UNROLLED for (int w = 0; w < words; w++) {
        uint32_t above = tree->path[w][old_row_node] | tree->path[w][old_col];
        tree->row_below[w] ^= tree->path[w][moving] & ~above;
        cycle[w] &= ~(bit & -(uint32_t)(w == (int)word));
        losing[w] &= cycle[w];
    }
    tree->row[slot] = row;
    tree->col[slot] = col;

    uint32_t shift = (uint32_t)((reduced ^ ~row_moves) - ~row_moves);
    Words *potential = (Words *)tree->potential;
    for (int32_t k = 0; k < layout.node_vectors; k++) {
        Selection hanging = select_with_bit(((Words *)tree->path[word])[k], bit);
        potential[k] = words_add_where(hanging, potential[k], shift);
        UNROLLED for (int w = 0; w < words; w++) {
            Words *path = (Words *)tree->path[w] + k;
            *path = words_xor_where(hanging, *path, cycle[w]);
        }
    }
    push_flow(tree, cycle, losing, lowest - slot, words);
}

INLINE int64_t pivot_to_optimum(MaskTree *tree, Layout layout, int64_t limit, int words) {
    int32_t blocks =
        (int32_t)((layout.rows * round_up(layout.cols, 16) + BLOCK_ARCS - 1) / BLOCK_ARCS);
    int32_t block_rows = (layout.rows + blocks - 1) / blocks;
    int64_t pivots = 0;
    int32_t begin = 0;
    for (int32_t clean_rows = 0; clean_rows < layout.rows && pivots < limit;) {
        int32_t end = MIN(begin + block_rows, layout.rows);
        int32_t key = price_block(tree, layout, begin, end);
        clean_rows += end - begin;
        begin = end == layout.rows ? 0 : end;
        if (key < 0) {
            pivot(tree, layout, key & 0xff, key >> 8 & 0xff, words);
            pivots++;
            clean_rows = 0;
        }
    }
    return pivots;
}

int64_t KERNEL(mask_tree_pivot)(MaskTree *tree, const Prices *prices, Range range, int64_t limit) {
    int32_t nodes = prices->rows + prices->cols;
    Layout layout = {.rows = prices->rows,
                     .cols = prices->cols,
                     .cost_vectors = (prices->cols + INT_LANES - 1) / INT_LANES,
                     .node_vectors = (nodes + INT_LANES - 1) / INT_LANES,
                     .row_bits = 32 - __builtin_clz((prices->rows - 1) | 1)};
    round_costs(tree, layout, prices, range);
    memset(tree->potential, 0, layout.node_vectors * sizeof(Ints));
    int64_t pivots = 0;
    UNROLLED for (int words = 1; words <= MAX_WORDS; words++) {
        if (words == (nodes + 30) / 32)
            pivots = pivot_to_optimum(tree, layout, limit, words);
    }
    return pivots;
}
