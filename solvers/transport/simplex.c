#include "solvers/transport/simplex.h"

#include <float.h>
#include <math.h>
#include <string.h>

static otis_code reserve(Simplex *simplex, int32_t nodes, otis_error *error) {
    if (nodes <= simplex->capacity)
        return OTIS_OK;
    Pool *pool = &simplex->pool;
    pool_free(pool);
    simplex->capacity = 0;
    int32_t room = (int32_t)padded(MAX(nodes, MASK_TREE_NODES));
    ALLOCATE(pool, simplex->arc_cost, room, error);
    ALLOCATE(pool, simplex->potential, room, error);
    ALLOCATE(pool, simplex->error, room, error);
    ALLOCATE(pool, simplex->u, room, error);
    ALLOCATE(pool, simplex->v, room, error);
    ALLOCATE(pool, simplex->entries, room, error);
    ALLOCATE(pool, simplex->mask_tree, 1, error);
    ALLOCATE(pool, simplex->col_low, room, error);
    ALLOCATE(pool, simplex->col_best, room, error);
    simplex->capacity = room;
    return OTIS_OK;
}

otis_code simplex_reset(Simplex *simplex, Marginals marginals, otis_error *error) {
    TRY(basis_reset(&simplex->basis, marginals, error));
    TRY(reserve(simplex, simplex->basis.nodes, error));
    simplex->pivots_left = INT64_MAX;
    simplex->ceiling = INFINITY;
    for (int64_t j = marginals.cols; j < padded(marginals.cols); j++)
        simplex->v[j] = NAN;
    return OTIS_OK;
}

static bool fits_masks(const Simplex *simplex) {
    return simplex->basis.nodes <= MASK_TREE_NODES;
}

/* Each arc of a corner plan brings in one new node, which hangs from its other end. */
static void load_masks(Simplex *simplex) {
    Basis *basis = &simplex->basis;
    MaskTree *tree = simplex->mask_tree;
    tree->row = basis->row;
    tree->col = basis->col;
    tree->flow = basis->flow;
    int32_t slots = basis->nodes - 1;
    for (int32_t word = 0; word * 32 < slots; word++) {
        uint32_t *path = tree->path[word];
        uint32_t of_row = 0;
        uint32_t of_col = 0;
        uint32_t row_below = 0;
        for (int32_t slot = 0, last_row = -1; slot < slots; last_row = basis->row[slot++]) {
            uint32_t bit = (uint32_t)(slot / 32 == word) << slot % 32;
            uint32_t new_row = -(uint32_t)(basis->row[slot] != last_row);
            of_row ^= new_row & (of_row ^ (of_col | bit));
            of_col ^= ~new_row & (of_col ^ (of_row | bit));
            row_below |= new_row & bit;
            path[basis->marginals.cols + basis->row[slot]] = of_row;
            path[basis->col[slot]] = of_col;
        }
        tree->row_below[word] = row_below;
    }
    for (int32_t slot = 0; slot < slots; slot++)
        basis->flow[slot] += slot;
}

void simplex_start_corner(Simplex *simplex, const int32_t *row_order, const int32_t *col_order) {
    basis_start_corner(&simplex->basis, row_order, col_order);
    if (fits_masks(simplex))
        load_masks(simplex);
}

static void load_arc_costs(Simplex *simplex, const double *cost) {
    const Basis *basis = &simplex->basis;
    int64_t stride = padded(basis->marginals.cols);
    for (int32_t slot = 0; slot < basis->nodes - 1; slot++)
        simplex->arc_cost[slot] =
            MIN(cost[basis->row[slot] * stride + basis->col[slot]], simplex->ceiling);
}

/* u_i + v_j = cost_ij on the basic arcs, from the root down. */
static void find_potentials(Simplex *simplex) {
    Basis *basis = &simplex->basis;
    basis_hang(basis);
    double *potential = simplex->potential;
    double *error = simplex->error;
    potential[basis->root] = 0;
    error[basis->root] = 0;
    for (int32_t k = basis->nodes - 2; k >= 0; k--) {
        int32_t node = basis->order[k];
        struct BasisNode up = basis->node[node];
        potential[node] = simplex->arc_cost[up.slot] - potential[up.parent];
        error[node] = error[up.parent] + 2 * DBL_EPSILON * fabs(potential[node]);
    }
    simplex->noise = 0;
    for (int32_t node = 0; node < basis->nodes; node++)
        simplex->noise = MAX(simplex->noise, error[node]);
    int32_t cols = basis->marginals.cols;
    for (int32_t j = 0; j < cols; j++)
        simplex->v[j] = potential[j] - error[j];
    for (int32_t i = 0; i < basis->marginals.rows; i++)
        simplex->u[i] = potential[cols + i] - error[cols + i];
}

static int64_t pivot_on_masks(Simplex *simplex, const Prices *prices, double slack) {
    Range range = simplex->kernels->price_range(prices);
    if (range.low >= -slack)
        return 0;
    simplex->basis.hung = false;
    return simplex->kernels->mask_tree_pivot(simplex->mask_tree, prices, range,
                                             simplex->pivots_left);
}

static double price(const Simplex *simplex, Arc arc) {
    return arc.cost - simplex->u[arc.row] - simplex->v[arc.col];
}

/* Lists a few of the cheapest arcs of each row, and the cheapest of each column. */
static otis_code list_candidates(Simplex *simplex, const Prices *prices, double *lowest,
                                 otis_error *error) {
    int64_t most = (int64_t)prices->rows * ROW_CANDIDATES + prices->cols;
    TRY(buffer_resize(&simplex->candidates, most * (int64_t)sizeof(Arc), error));
    Arc *arc = simplex->candidates.data;
    int64_t stride = padded(prices->cols);
    for (int64_t j = 0; j < stride; j++)
        simplex->col_low[j] = INFINITY;
    for (int32_t i = 0; i < prices->rows; i++) {
        int32_t best[ROW_CANDIDATES];
        simplex->kernels->price_row(prices, i, best, simplex->col_low, simplex->col_best);
        for (int k = 0; k < ROW_CANDIDATES; k++)
            if (best[k] >= 0)
                *arc++ = (Arc){i, best[k], prices->cost[i * stride + best[k]]};
    }
    *lowest = 0;
    for (int32_t j = 0; j < prices->cols; j++) {
        int32_t i = (int32_t)simplex->col_best[j];
        *arc++ = (Arc){i, j, prices->cost[i * stride + j]};
        *lowest = MIN(*lowest, simplex->col_low[j]);
    }
    simplex->candidates.size = (char *)arc - (char *)simplex->candidates.data;
    return OTIS_OK;
}

/* Tries the best of each few candidates, priced by the potentials at the start of the sweep. */
static int64_t sweep_candidates(Simplex *simplex, int64_t limit) {
    const Arc *arcs = simplex->candidates.data;
    int64_t count = simplex->candidates.size / (int64_t)sizeof(Arc);
    int64_t pivots = 0;
    for (int64_t first = 0; first < count && pivots < limit; first += ROW_CANDIDATES) {
        Arc best = arcs[first];
        for (int64_t k = first + 1; k < MIN(first + ROW_CANDIDATES, count); k++)
            if (price(simplex, arcs[k]) < price(simplex, best))
                best = arcs[k];
        if (price(simplex, best) < 0) {
            best.cost = MIN(best.cost, simplex->ceiling);
            pivots += link_tree_pivot(&simplex->link_tree, best);
        }
    }
    return pivots;
}

static otis_code pivot_on_links(Simplex *simplex, const Prices *prices, double slack,
                                const Poll *poll, int64_t *pivots, otis_error *error) {
    double lowest;
    TRY(list_candidates(simplex, prices, &lowest, error));
    if (lowest >= -slack)
        return OTIS_OK;
    TRY(link_tree_load(&simplex->link_tree, &simplex->basis, simplex->arc_cost, error));
    for (;;) {
        int64_t more = sweep_candidates(simplex, simplex->pivots_left - *pivots);
        if (more == 0)
            return OTIS_OK;
        *pivots += more;
        link_tree_store(&simplex->link_tree, &simplex->basis, simplex->arc_cost);
        find_potentials(simplex);
        TRY(poll_caller(poll, error));
    }
}

static Prices price_basis(Simplex *simplex, const double *cost) {
    const Marginals *marginals = &simplex->basis.marginals;
    Prices prices = {marginals->rows, marginals->cols, cost, simplex->u, simplex->v};
    if (fits_masks(simplex)) {
        simplex->noise = simplex->kernels->mask_tree_potentials(
            simplex->mask_tree, &prices, simplex->ceiling, simplex->u, simplex->v);
    } else {
        load_arc_costs(simplex, cost);
        find_potentials(simplex);
    }
    return prices;
}

/* A very costly arc may be basic with no mass, to join two parts of the tree. The potentials beyond
 * it are then so large that they hide the differences between the costs that matter. But a cycle
 * has at most min(rows, cols) arcs that lose mass, so with c the lowest cost and d the highest that
 * the plan uses, no optimal plan uses an arc above c + min(rows, cols) (d - c). Capping costs there
 * changes no optimum. Returns whether a cap is needed, and lower than before. */
static bool lower_ceiling(Simplex *simplex, const Prices *prices, double slack) {
    if (simplex->noise <= slack / 100)
        return false;
    int64_t stride = padded(prices->cols);
    Plan plan = basis_plan(&simplex->basis, simplex->entries);
    double highest = -INFINITY;
    for (const Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++)
        highest = MAX(highest, prices->cost[entry->row * stride + entry->col]);
    if (simplex->noise <= 1e-13 * fabs(highest))
        return false;
    double lowest = highest;
    for (int32_t i = 0; i < prices->rows; i++)
        for (int32_t j = 0; j < prices->cols; j++)
            lowest = MIN(lowest, prices->cost[i * stride + j]);
    double ceiling = lowest + 2.0 * MIN(prices->rows, prices->cols) * (highest - lowest);
    if (highest == lowest || ceiling >= simplex->ceiling)
        return false;
    simplex->ceiling = ceiling;
    return true;
}

otis_code simplex_round(Simplex *simplex, const double *cost, double slack, const Poll *poll,
                        bool *optimal, otis_error *error) {
    Prices prices;
    int64_t pivots = 0;
    do {
        prices = price_basis(simplex, cost);
        if (fits_masks(simplex))
            pivots = pivot_on_masks(simplex, &prices, slack);
        else
            TRY(pivot_on_links(simplex, &prices, slack, poll, &pivots, error));
    } while (pivots == 0 && lower_ceiling(simplex, &prices, slack));
    simplex->pivots_left -= pivots;
    *optimal = pivots == 0;
    return OTIS_OK;
}

/* With no pivots left. */
static bool happens_to_be_optimal(Simplex *simplex, const double *cost) {
    for (;;) {
        Prices prices = price_basis(simplex, cost);
        if (simplex->kernels->price_range(&prices).low < 0)
            return false;
        if (!lower_ceiling(simplex, &prices, 0))
            return true;
    }
}

otis_code simplex_solve(Simplex *simplex, const double *cost, const Poll *poll, Solution *solution,
                        otis_error *error) {
    bool optimal = false;
    while (!optimal && simplex->pivots_left > 0)
        TRY(simplex_round(simplex, cost, 0, poll, &optimal, error));
    optimal = optimal || happens_to_be_optimal(simplex, cost);
    solution->status = optimal ? OTIS_CONVERGED : OTIS_ITERATION_LIMIT;
    solution->u = simplex->u;
    solution->v = simplex->v;
    solution->plan = basis_plan(&simplex->basis, simplex->entries);
    solution->value = plan_inner(solution->plan, cost, padded(simplex->basis.marginals.cols));
    return OTIS_OK;
}

void simplex_free(Simplex *simplex) {
    basis_free(&simplex->basis);
    link_tree_free(&simplex->link_tree);
    buffer_free(&simplex->candidates);
    pool_free(&simplex->pool);
    *simplex = (Simplex){.kernels = simplex->kernels, .threads = simplex->threads};
}
