#include "solvers/transport/simplex.h"

#include <float.h>
#include <math.h>

#include "solvers/transport/shortlist.h"

static otis_code reserve(Simplex *simplex, int32_t nodes, otis_error *error) {
    if (nodes <= simplex->capacity)
        return OTIS_OK;
    Pool *pool = &simplex->pool;
    pool_free(pool);
    simplex->capacity = 0;
    int32_t room = MAX(nodes, MASK_TREE_NODES);
    ALLOCATE(pool, simplex->v, padded(room) + padded(1), error);
    ALLOCATE(pool, simplex->entries, room, error);
    ALLOCATE(pool, simplex->mask_tree, 1, error);
    simplex->capacity = room;
    return OTIS_OK;
}

otis_code simplex_reset(Simplex *simplex, Marginals marginals, otis_error *error) {
    TRY(basis_reset(&simplex->basis, marginals, error));
    TRY(reserve(simplex, simplex->basis.nodes, error));
    simplex->pivots_left = INT64_MAX;
    simplex->ceiling = INFINITY;
    simplex->scan.kernels = simplex->kernels;
    simplex->scan.threads = simplex->threads;

    /* The kernels of small problems want v padded; a scan wants the potentials by node. */
    simplex->u = simplex->v + (simplex_is_small(simplex) ? padded(marginals.cols) : marginals.cols);
    for (double *padding = simplex->v + marginals.cols; padding < simplex->u; padding++)
        *padding = NAN;
    return OTIS_OK;
}

/* Each arc of a corner plan brings in one new node, which hangs from its other end. */
static void load_masks(Simplex *simplex) {
    Basis *basis = &simplex->basis;
    MaskTree *tree = simplex->mask_tree;
    tree->row = basis->row;
    tree->col = basis->col;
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
        tree->flow[slot] = (int64_t)basis->flow[slot] + slot;
}

void simplex_start_corner(Simplex *simplex, const int32_t *row_order, const int32_t *col_order) {
    basis_start_corner(&simplex->basis, row_order, col_order);
    simplex->unsolved = simplex->basis.nodes > MASK_TREE_NODES;
    simplex->candidates.size = 0;
    if (simplex_is_small(simplex))
        load_masks(simplex);
}

static Prices prices_of(const Simplex *simplex, const Cost *cost) {
    return (Prices){cost->rows, cost->cols, cost->stored, simplex->u, simplex->v};
}

otis_code simplex_price(Simplex *simplex, const Cost *cost, otis_error *error) {
    if (simplex_is_small(simplex)) {
        Prices prices = prices_of(simplex, cost);
        simplex->noise = simplex->kernels->mask_tree_potentials(
            simplex->mask_tree, &prices, simplex->ceiling, simplex->u, simplex->v);
        return OTIS_OK;
    }
    TRY(link_tree_load(&simplex->link_tree, &simplex->basis, cost, simplex->ceiling, error));
    simplex->noise = link_tree_potentials(&simplex->link_tree, simplex->v);
    return OTIS_OK;
}

/* Returns whether the basis was not optimal, even if no pivots are left. */
static bool pivot_on_masks(Simplex *simplex, const Cost *cost, double slack) {
    Prices prices = prices_of(simplex, cost);
    Range range = simplex->kernels->price_range(&prices);
    if (range.low >= -slack)
        return false;
    if (simplex->pivots_left == 0)
        return true;
    simplex->basis.hung = false;
    int64_t pivots =
        simplex->kernels->mask_tree_pivot(simplex->mask_tree, &prices, range, simplex->pivots_left);
    simplex->pivots_left -= pivots;
    for (int32_t slot = 0; slot < simplex->basis.nodes - 1; slot++)
        simplex->basis.flow[slot] = simplex->mask_tree->flow[slot];
    return pivots > 0;
}

static otis_code lowest_cost(Simplex *simplex, const Cost *cost, double *lowest,
                             otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    double *potential;
    ALLOCATE(&pool, potential, simplex->basis.nodes, error);
    TRY(scan_run(&simplex->scan, cost, potential, SCAN_ALL, error));
    scan_tighten(&simplex->scan, cost, false, potential);
    *lowest = INFINITY;
    for (int32_t j = 0; j < cost->cols; j++)
        *lowest = MIN(*lowest, potential[j] - 1e-7 * fabs(potential[j]));
    return OTIS_OK;
}

/* What the rounding of the weights is worth, by the potentials. */
static double doubt_of_weights(const Simplex *simplex) {
    const Marginals *marginals = &simplex->basis.marginals;
    double sum = 0;
    for (int32_t i = 0; i < marginals->rows; i++)
        sum += marginals->a[i] * fabs(simplex->u[i]);
    for (int32_t j = 0; j < marginals->cols; j++)
        sum += marginals->b[j] * fabs(simplex->v[j]);
    return 4 * DBL_EPSILON * sum;
}

static Range widened(Range range, double value) {
    return (Range){MIN(range.low, value), MAX(range.high, value)};
}

/* Of the costs that the plan needs. Where two parts of a problem balance but for rounding, a speck
 * of mass must cross between them, and may take whole points of slight weight. It does not count if
 * its arc is forbidden, or is a penalty that costs no more than such rounding explains. */
static Range costs_in_use(Simplex *simplex, const Cost *cost) {
    Plan plan = basis_plan(&simplex->basis, simplex->entries);
    const Entry *end = plan.entries + plan.count;
    Range used = {INFINITY, -INFINITY};
    for (const Entry *entry = plan.entries; entry < end; entry++)
        if (entry->mass > NEGLIGIBLE_MASS)
            used = widened(used, cost_at(cost, entry->row, entry->col));
    double penalty = 1e3 * MAX(fabs(used.low), fabs(used.high));
    double doubt = simplex->basis.has_slight_weights ? doubt_of_weights(simplex) : 0;
    for (const Entry *entry = plan.entries; entry < end; entry++) {
        if (entry->mass > NEGLIGIBLE_MASS)
            continue;
        double arc_cost = cost_at(cost, entry->row, entry->col);
        if (arc_cost <= penalty ||
            (arc_cost <= simplex->ceiling && arc_cost < INFINITY && entry->mass * arc_cost > doubt))
            used = widened(used, arc_cost);
    }
    return used;
}

/* A very costly arc may be basic with no mass, to join two parts of the tree. The potentials beyond
 * it are then so large that they hide the differences between the costs that matter. Capping costs
 * at cost_ceiling changes no optimum. Sets `lowered` if that caps an arc further. */
static otis_code lower_ceiling(Simplex *simplex, const Cost *cost, bool *lowered,
                               otis_error *error) {
    Basis *basis = &simplex->basis;
    Range used = costs_in_use(simplex, cost);
    *lowered = false;
    if (simplex->noise <= 1e-13 * MAX(fabs(used.low), fabs(used.high)))
        return OTIS_OK;
    double dearest = -INFINITY;
    for (int32_t slot = 0; slot < basis->nodes - 1; slot++)
        dearest = MAX(dearest, cost_at(cost, basis->row[slot], basis->col[slot]));
    dearest = MIN(dearest, simplex->ceiling);
    if (cost_ceiling(cost, used) >= dearest)
        return OTIS_OK;
    TRY(lowest_cost(simplex, cost, &used.low, error));
    *lowered = cost_ceiling(cost, used) < dearest;
    simplex->ceiling = MIN(simplex->ceiling, cost_ceiling(cost, used));
    return OTIS_OK;
}

otis_code simplex_round_on(Simplex *simplex, const Cost *cost, double slack, const Poll *poll,
                           bool *optimal, otis_error *error) {
    bool small = simplex_is_small(simplex);
    bool moved = false;
    if (!small)
        TRY(shortlist_catch_up(simplex, cost, poll, &moved, error));
    for (bool lowered = true; lowered && !moved;) {
        TRY(simplex_price(simplex, cost, error));
        if (small)
            moved = pivot_on_masks(simplex, cost, slack);
        else
            TRY(shortlist_extend(simplex, cost, slack, poll, &moved, error));
        lowered = false;
        if (!moved && simplex->noise > slack / 100)
            TRY(lower_ceiling(simplex, cost, &lowered, error));
    }
    *optimal = !moved;
    return OTIS_OK;
}

otis_code simplex_round(Simplex *simplex, const double *cost, double slack, const Poll *poll,
                        bool *optimal, otis_error *error) {
    const Marginals *marginals = &simplex->basis.marginals;
    Cost matrix = {marginals->rows, marginals->cols, cost, .stride = padded(marginals->cols)};
    return simplex_round_on(simplex, &matrix, slack, poll, optimal, error);
}

void simplex_free(Simplex *simplex) {
    basis_free(&simplex->basis);
    link_tree_free(&simplex->link_tree);
    scan_free(&simplex->scan);
    buffer_free(&simplex->candidates);
    scratch_free(&simplex->matrix);
    pool_free(&simplex->pool);
    *simplex = (Simplex){.kernels = simplex->kernels, .threads = simplex->threads};
}
