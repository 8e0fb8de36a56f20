/* The vector code. It is written once, compiled per instruction set and chosen at run time.
 *
 * A padded matrix is aligned to 64 bytes and has room for padded(n) columns, its stride, so that
 * kernels work on whole vectors. What the padding holds is never part of a result. */
#pragma once

#include "core/padded.h"

/* x y; (x - y)^2; the same, with the root taken of the sum; |x - y|; 1 where x != y. */
typedef enum {
    TERM_PRODUCT,
    TERM_SQUARED,
    TERM_SQUARED_THEN_ROOT,
    TERM_ABSOLUTE,
    TERM_UNEQUAL
} Term;

/* out_ij = base_ij + scale sum_k term(left_pi, right_kj) with p = picks[k], or k without picks. */
typedef struct {
    Term term;
    int32_t rows;
    int32_t cols;
    int64_t depth;
    const double *left;  /* padded, with `rows` columns */
    int64_t left_stride; /* 0 for padded(rows) */
    const int32_t *picks;
    const double *right;  /* padded, depth x cols */
    int64_t right_stride; /* 0 for padded(cols) */
    double scale;
    const double *base; /* like `out`, which it may be; NULL for 0 */
    double *out;        /* padded, with room for padded(rows) rows */
    int64_t out_stride; /* 0 for padded(cols) */
    double *slab;       /* aligned scratch of SLAB_SIZE, which speeds up large sums; or NULL */
} Combination;

enum { LAYER_DEPTH = 256, SLAB_COLS = 240, SLAB_SIZE = LAYER_DEPTH * SLAB_COLS };
enum { FEWEST_FOR_SLAB = 2 * SLAB_SIZE }; /* entries of `right` */

/* The reduced costs cost_ij - u_i - v_j of a transport problem. */
typedef struct {
    int32_t rows;
    int32_t cols;
    const double *cost; /* padded */
    const double *u;
    const double *v; /* padded with NaN, which every comparison passes over */
} Prices;

typedef struct {
    double low;
    double high;
} Range;

/* A row keeps the minimum of each class of columns modulo ROW_CLASSES, and a column likewise. That
 * is no power of two, so that the neighbours of a pixel fall into different classes. */
enum { ROW_CLASSES = 24, COL_CLASSES = 4 };

/* A block of reduced costs, and the minima that it may lower. Its first column starts a group of
 * ROW_CLASSES, and the arrays by column fill whole groups. */
typedef struct {
    int32_t rows;
    int32_t cols;
    int32_t first_row;
    int32_t first_col;
    const double *cost; /* of any alignment */
    int64_t stride;
    const double *u; /* NaN passes a row over */
    const double *v; /* padded with NaN */
    double *row_low; /* rows x ROW_CLASSES */
    double *col_low; /* COL_CLASSES x cols */
    int64_t col_low_stride;
} Minima;

/* The low bits of a minimum say where it was found. They are scrambled, so that ties do not all go
 * to the first places. */
enum { TAG_MASK = (1 << 27) - 1, TAG_STEP = 82950113 };

static inline uint32_t tag_of(double minimum) {
    uint64_t bits;
    __builtin_memcpy(&bits, &minimum, sizeof bits);
    return (uint32_t)bits;
}

static inline int32_t minimum_col(double row_low, int32_t row, int col_class) {
    return (int32_t)((tag_of(row_low) ^ (uint32_t)row * TAG_STEP) & TAG_MASK) * ROW_CLASSES +
           col_class;
}

static inline int32_t minimum_row(double col_low, int32_t col) {
    return (int32_t)((tag_of(col_low) ^ (uint32_t)(col / ROW_CLASSES) * TAG_STEP) & TAG_MASK);
}

enum { MASK_TREE_NODES = 256 };

/* A basis of at most MASK_TREE_NODES nodes, for pivots with no walk along the tree. Each basic arc
 * has a slot, and each node a bit mask of the slots on its path to the root. Columns are nodes 0 to
 * cols - 1 and rows follow. */
typedef struct {
    _Alignas(64) uint32_t path[MASK_TREE_NODES / 32][MASK_TREE_NODES]; /* [slot / 32][node] */
    _Alignas(64) int32_t potential[MASK_TREE_NODES];
    _Alignas(64) int32_t cost[MASK_TREE_NODES * (MASK_TREE_NODES / 4 + 16)];
    _Alignas(
        64) int64_t flow[MASK_TREE_NODES];    /* distinct multiples of that count, plus the slot */
    uint32_t row_below[MASK_TREE_NODES / 32]; /* slots whose row is the end far from the root */
    int32_t *row;                             /* by slot; these two are the basis's own */
    int32_t *col;
} MaskTree;

enum { ROW_BLOCK = 8 };

/* Some blocks of ROW_BLOCK columns of one row. The others are 0. */
typedef struct {
    int32_t count;
    int32_t *cols;  /* the first of each block */
    double *values; /* aligned */
} BlockRow;

/* Column j has the exponent (level_j - cost_j - peak) / eps, and the floor
 * min(log_target_j - log_mass, 0) - depth. */
typedef struct {
    int32_t cols;
    const double *cost;  /* padded, but of any alignment */
    const double *level; /* padded with NaN */
    const double *log_target;
    double peak;
    double inverse_eps;
    double log_mass;
    double depth;
} RowExponents;

typedef struct {
    const char *name;
    int vector_bytes;

    void (*combine)(const Combination *combination);

    /* out_t += scale_t matrix[from_t] into row to_t of `out`, for t < count. Both are padded. */
    void (*add_rows)(int32_t count, const int32_t *to, const int32_t *from, const double *scale,
                     const double *matrix, int32_t cols, double *out);

    Range (*price_range)(const Prices *prices);

    void (*lower_minima)(const Minima *minima);

    /* Of the entries below INFINITY, in a matrix of any alignment. */
    Range (*finite_range)(const double *matrix, int32_t rows, int32_t cols, int64_t stride);

    /* Writes the potentials of the basic arcs, whose costs are capped at `ceiling`. Each is lowered
     * by a bound on its error: 2 DBL_EPSILON of itself, plus the amount returned. */
    double (*mask_tree_potentials)(const MaskTree *tree, const Prices *prices, double ceiling,
                                   double *u, double *v);

    /* Pivots on the reduced costs, whose range this is, rounded up to integers, until they are
     * optimal or `limit` is reached. Returns the number of pivots. */
    int64_t (*mask_tree_pivot)(MaskTree *tree, const Prices *prices, Range range, int64_t limit);

    /* Of padded arrays, with x kept within -708 to 708. */
    void (*exponentials)(const double *x, int64_t count, double *out);

    /* max_j level_j - cost_j, for arrays as in RowExponents. */
    double (*row_peak)(const double *cost, const double *level, int32_t cols);

    /* The exponentials, in the blocks where an exponent is above its floor. `row` has room for all.
     */
    void (*row_build)(const RowExponents *exponents, BlockRow *row);

    /* sum_j row_j x_j, with each term times cost_j unless that is NULL. 0 times any cost is 0. */
    double (*row_dot)(const BlockRow *row, const double *x, const double *cost);

    /* out += scale row */
    void (*row_add)(const BlockRow *row, double scale, double *out);
} Kernels;

/* The kernels of that name, or NULL if this processor lacks the instructions. */
const Kernels *kernels_named(const char *name);

/* The widest that this processor has with vectors of at most so many bytes, or NULL. */
const Kernels *kernels_up_to(int vector_bytes);

/* Those named by the environment's OTIS_ISA, else the widest that this processor has. */
otis_code kernels_select(const Kernels **kernels, otis_error *error);
