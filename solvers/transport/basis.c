#include "solvers/transport/basis.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "solvers/kernels/kernels.h"

static otis_code reserve(Basis *basis, int32_t nodes, otis_error *error) {
    if (nodes <= basis->capacity)
        return OTIS_OK;
    basis_free(basis);
    int32_t room = MAX(nodes, MASK_TREE_NODES);
    ALLOCATE(&basis->pool, basis->supply, room, error);
    ALLOCATE(&basis->pool, basis->row, room, error);
    ALLOCATE(&basis->pool, basis->col, room, error);
    ALLOCATE(&basis->pool, basis->flow, room, error);
    ALLOCATE(&basis->pool, basis->order, room + 1, error);
    ALLOCATE(&basis->pool, basis->node, room, error);
    ALLOCATE(&basis->pool, basis->rest, room, error);
    ALLOCATE(&basis->pool, basis->noise, room, error);
    basis->capacity = room;
    return OTIS_OK;
}

static double weight_of(const Basis *basis, int32_t node) {
    const Marginals *marginals = &basis->marginals;
    return node < marginals->cols ? marginals->b[node] : marginals->a[node - marginals->cols];
}

static bool has_slight(const double *weights, int32_t count) {
    int32_t slight = 0;
    for (int32_t k = 0; k < count; k++)
        slight += weights[k] < 1e-6;
    return slight > 0;
}

/* At least 1. What it rounds off is carried. */
static Flow round_units(double units, double *carry) {
    if (units >= 0x1p62) {
        *carry = 0;
        return (Flow)units;
    }
    int64_t whole = MAX(1, (int64_t)(units + 0.5));
    *carry = MAX(units - (double)whole, -1);
    return whole;
}

/* Rounds the weights to as many bits as the flows can spare. Each passes its error on to the next,
 * so that runs of them stay true. The heaviest node, which it disturbs least, makes up the
 * difference and becomes the root. */
static void round_weights(Basis *basis) {
    double total = ldexp(1, (basis->fits_masks ? 61 : 125) - basis->mass_shift);
    int32_t cols = basis->marginals.cols;
    Flow excess = 0;
    double carry = 0;
    for (int32_t node = 0; node < basis->nodes; node++) {
        double units = weight_of(basis, node) * total + (node == cols ? 0 : carry);
        basis->supply[node] = round_units(units, &carry);
        excess += node < cols ? -basis->supply[node] : basis->supply[node];
        if (basis->supply[node] > basis->supply[basis->root])
            basis->root = node;
    }
    basis->supply[basis->root] += basis->root < cols ? excess : -excess;
}

otis_code basis_reset(Basis *basis, Marginals marginals, otis_error *error) {
    int32_t rows = marginals.rows;
    int32_t cols = marginals.cols;
    TRY(reserve(basis, rows + cols, error));
    basis->marginals = marginals;
    basis->nodes = rows + cols;
    basis->root = 0;
    basis->has_slight_weights =
        !marginals.uniform && (has_slight(marginals.a, rows) || has_slight(marginals.b, cols));
    basis->fits_masks = basis->nodes <= MASK_TREE_NODES && !basis->has_slight_weights;

    /* A mask tree keeps slots in the low bits. Above them, the perturbation of up to `rows` steps
     * stays under half a unit of mass. */
    int64_t step = basis->fits_masks ? MASK_TREE_NODES : 1;
    basis->mass_shift = 65 - __builtin_clzll(step * rows);
    if (marginals.uniform) {
        for (int32_t node = 0; node < basis->nodes; node++)
            basis->supply[node] = node < cols ? rows : cols;
    } else {
        round_weights(basis);
    }
    int64_t unit = (int64_t)1 << basis->mass_shift;
    for (int32_t node = 0; node < basis->nodes; node++)
        basis->supply[node] = basis->supply[node] * unit + (node < cols ? 0 : step);
    basis->supply[cols - 1] += (Flow)step * rows;
    return OTIS_OK;
}

void basis_start_corner(Basis *basis, const int32_t *row_order, const int32_t *col_order) {
    const Flow *row_supply = basis->supply + basis->marginals.cols;
    int32_t i = 0;
    Flow sent = 0;
    Flow rows_before = 0; /* the supply of the rows before i, and of the columns before j */
    Flow cols_before = 0;
    for (int32_t slot = 0; slot < basis->nodes - 1; slot++) {
        int32_t row = basis->row[slot] = row_order ? row_order[i] : i;
        int32_t col = basis->col[slot] = col_order ? col_order[slot - i] : slot - i;
        Flow row_end = rows_before + row_supply[row];
        Flow col_end = cols_before + basis->supply[col];
        Flow row_ends_first = (row_end - col_end) >> 127;
        Flow end = col_end + ((row_end - col_end) & row_ends_first);
        basis->flow[slot] = end - sent;
        sent = end;
        rows_before += row_supply[row] & row_ends_first;
        cols_before += basis->supply[col] & ~row_ends_first;
        i -= (int32_t)row_ends_first;
    }
    basis->hung = false;
}

/* Plucks leaves until the root is left. A node keeps the exclusive or of its neighbours and of its
 * slots, so that the last one remaining is known without adjacency lists. */
void basis_hang(Basis *basis) {
    if (basis->hung)
        return;
    struct BasisNode *node = basis->node;
    int32_t *order = basis->order;
    int32_t nodes = basis->nodes;
    memset(node, 0, nodes * sizeof *node);
    for (int32_t slot = 0; slot < nodes - 1; slot++) {
        int32_t ends[2] = {basis->marginals.cols + basis->row[slot], basis->col[slot]};
        for (int k = 0; k < 2; k++) {
            node[ends[k]].parent ^= ends[1 - k];
            node[ends[k]].slot ^= slot;
            node[ends[k]].degree++;
        }
    }
    node[basis->root].degree += 2;
    int32_t leaves = 0;
    for (int32_t k = 0; k < nodes; k++) {
        order[leaves] = k;
        leaves += node[k].degree == 1;
    }
    for (int32_t k = 0; k < nodes - 1; k++) {
        int32_t leaf = order[k];
        int32_t parent = node[leaf].parent;
        node[parent].parent ^= leaf;
        node[parent].slot ^= node[leaf].slot;
        order[leaves] = parent;
        leaves += --node[parent].degree == 1;
    }
    order[nodes - 1] = basis->root;
    basis->hung = true;
}

static Plan uniform_plan(const Basis *basis, Entry *entries) {
    double total = (double)basis->marginals.rows * basis->marginals.cols;
    int32_t shift = basis->mass_shift;
    int64_t count = 0;
    for (int32_t slot = 0; slot < basis->nodes - 1; slot++) {
        int64_t units = ((int64_t)basis->flow[slot] + ((int64_t)1 << (shift - 1))) >> shift;
        entries[count] = (Entry){basis->row[slot], basis->col[slot], (double)units / total};
        count += units > 0;
    }
    return (Plan){count, entries};
}

/* Solves the tree for the weights as given, not as rounded. What is left on an arc by rounding
 * alone is dropped, since that arc may be as costly as it likes. */
static Plan weighted_plan(Basis *basis, Entry *entries) {
    basis_hang(basis);
    for (int32_t node = 0; node < basis->nodes; node++) {
        basis->rest[node] = weight_of(basis, node);
        basis->noise[node] = 2 * DBL_EPSILON * basis->rest[node];
    }
    int64_t count = 0;
    for (int32_t k = 0; k < basis->nodes - 1; k++) {
        int32_t node = basis->order[k];
        struct BasisNode up = basis->node[node];
        if (basis->rest[node] <= basis->noise[node])
            continue;
        entries[count++] = (Entry){basis->row[up.slot], basis->col[up.slot], basis->rest[node]};
        basis->rest[up.parent] -= basis->rest[node];
        basis->noise[up.parent] += basis->noise[node];
    }
    return (Plan){count, entries};
}

Plan basis_plan(Basis *basis, Entry *entries) {
    return basis->marginals.uniform ? uniform_plan(basis, entries) : weighted_plan(basis, entries);
}

void basis_free(Basis *basis) {
    pool_free(&basis->pool);
    *basis = (Basis){0};
}
