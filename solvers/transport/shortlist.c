#include "solvers/transport/shortlist.h"

#include <math.h>

#include "solvers/transport/coarse.h"
#include "solvers/transport/crash.h"
#include "solvers/transport/transport.h"

/* Arcs for each row and column: in the first list, and added by a round. */
enum { FIRST_PER_ROW = 6, FIRST_PER_COL = 2, MORE_PER_ROW = 4, MORE_PER_COL = 1 };

/* A list that has grown to this many arcs for each node is dropped with the cost it was made for.
 */
enum { MOST_PER_NODE = 16 };

static int64_t count_candidates(const Simplex *simplex) {
    return simplex->candidates.size / (int64_t)sizeof(Arc);
}

static otis_code pivot_on_candidates(Simplex *simplex, const Poll *poll, bool *moved,
                                     otis_error *error) {
    int64_t pivots = 0;
    TRY(link_tree_optimize(&simplex->link_tree, simplex->candidates.data, count_candidates(simplex),
                           MAX(simplex->pivots_left, 1), poll, &pivots, error));
    *moved = pivots > 0;
    if (*moved && simplex->pivots_left > 0) {
        simplex->pivots_left -= pivots;
        link_tree_store(&simplex->link_tree, &simplex->basis);
    }
    return OTIS_OK;
}

otis_code shortlist_extend(Simplex *simplex, const Cost *cost, double slack, const Poll *poll,
                           bool *moved, otis_error *error) {
    TRY(scan_run(&simplex->scan, cost, simplex->v, SCAN_NEGATIVE, error));
    *moved = false;
    if (scan_lowest(&simplex->scan, cost) >= -slack)
        return OTIS_OK;
    TRY(scan_list(&simplex->scan, cost, MORE_PER_ROW, MORE_PER_COL, 0, &simplex->candidates,
                  error));
    return pivot_on_candidates(simplex, poll, moved, error);
}

/* The potentials of the rows that a coarse problem keeps. It is solved by this very simplex. */
static otis_code solve_coarse(Simplex *simplex, const Cost *cost, const Poll *poll,
                              otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    SCOPED(simplex_free)
    Simplex smaller = {.kernels = simplex->kernels, .threads = simplex->threads};
    Coarse coarse;
    Solution solution;
    TRY(coarse_build(cost, simplex->basis.marginals, &pool, &coarse, error));
    TRY(transport_solve(&smaller, &coarse.cost, coarse.marginals, 0, poll, &solution, error));
    for (int32_t i = 0; i < cost->rows; i++)
        simplex->u[i] = NAN;
    for (int32_t i = 0; i < coarse.cost.rows; i++)
        simplex->u[coarse.rows[i]] = solution.u[i];
    return OTIS_OK;
}

/* Replaces the basis with one built from the rows' potentials, and pivots on their cheapest arcs.
 */
static otis_code restart(Simplex *simplex, const Cost *cost, const Poll *poll, otis_error *error) {
    Scan *scan = &simplex->scan;
    TRY(crash_start(&simplex->basis, cost, scan, simplex->v, &simplex->candidates, error));
    TRY(scan_run(scan, cost, simplex->v, SCAN_BEST_OF_ROWS, error));
    simplex->candidates.size = 0;
    TRY(scan_list(scan, cost, FIRST_PER_ROW, FIRST_PER_COL, INFINITY, &simplex->candidates, error));
    TRY(link_tree_load(&simplex->link_tree, &simplex->basis, cost, simplex->ceiling, error));
    bool moved;
    return pivot_on_candidates(simplex, poll, &moved, error);
}

static otis_code reprice_candidates(Simplex *simplex, const Cost *cost, const Poll *poll,
                                    bool *moved, otis_error *error) {
    Arc *arcs = simplex->candidates.data;
    if (count_candidates(simplex) > MOST_PER_NODE * (int64_t)simplex->basis.nodes)
        simplex->candidates.size = 0;
    for (int64_t k = 0; k < count_candidates(simplex); k++)
        arcs[k].cost = cost_at(cost, arcs[k].row_node - cost->cols, arcs[k].col);
    TRY(link_tree_load(&simplex->link_tree, &simplex->basis, cost, simplex->ceiling, error));
    return pivot_on_candidates(simplex, poll, moved, error);
}

otis_code shortlist_catch_up(Simplex *simplex, const Cost *cost, const Poll *poll, bool *moved,
                             otis_error *error) {
    bool new_cost = simplex->new_cost;
    simplex->new_cost = false;
    if (simplex->unsolved) {
        simplex->unsolved = false;
        *moved = true;
        TRY(solve_coarse(simplex, cost, poll, error));
        return restart(simplex, cost, poll, error);
    }
    return new_cost ? reprice_candidates(simplex, cost, poll, moved, error) : OTIS_OK;
}
