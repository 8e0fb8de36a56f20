/* Individualisation and refinement (McKay and Piperno, Practical graph isomorphism II, 2014).
 *
 * Where refinement leaves a cell of several points, each is singled out in turn and the search goes
 * on below it. The order is that of the least leaf. Two equal leaves reveal a symmetry, which
 * spares the search every branch that it maps onto one already seen. */
#include "core/canonical.h"

#include <string.h>

/* In entries of the structure visited: a few tenths of a second, or more for large spaces. */
static int64_t work_budget(int64_t size) {
    return 200000000 + 200 * size * size;
}

typedef struct {
    Refiner refiner;
    int32_t size;
    int64_t budget;

    /* By depth. */
    Partition *partitions;
    int32_t **orbits; /* union-find, under the symmetries that fix the points chosen above */
    int32_t *chosen;
    int32_t *best_chosen;
    uint64_t *best_trace;

    bool has_best;
    int32_t *best;
    int32_t resume_depth; /* deeper nodes are abandoned */
    Pool *pool;
} Search;

static int32_t orbit_of(int32_t *orbits, int32_t point) {
    while (orbits[point] != point)
        point = orbits[point] = orbits[orbits[point]];
    return point;
}

/* The lowest point of an orbit stands for it. */
static void join_orbits(int32_t *orbits, int32_t x, int32_t y) {
    x = orbit_of(orbits, x);
    y = orbit_of(orbits, y);
    orbits[MAX(x, y)] = MIN(x, y);
}

static int compare_with_best(Search *search, const int32_t *order) {
    int64_t n = search->size;
    search->refiner.work += n * n;
    for (int32_t i = 0; i < n; i++) {
        const uint32_t *row = search->refiner.codes + order[i] * n;
        const uint32_t *best_row = search->refiner.codes + search->best[i] * n;
        for (int32_t k = 0; k <= i; k++)
            if (row[order[k]] != best_row[search->best[k]])
                return row[order[k]] < best_row[search->best[k]] ? -1 : 1;
    }
    return 0;
}

static void visit_leaf(Search *search, int32_t depth) {
    const int32_t *order = search->partitions[depth].order;
    int comparison = search->has_best ? compare_with_best(search, order) : -1;
    if (comparison < 0) {
        memcpy(search->best, order, search->size * sizeof *order);
        memcpy(search->best_chosen, search->chosen, depth * sizeof *search->chosen);
        search->has_best = true;
    } else if (comparison == 0) {
        int32_t shared = 0;
        while (shared < depth - 1 && search->chosen[shared] == search->best_chosen[shared])
            shared++;
        for (int32_t k = 0; k < search->size; k++)
            for (int32_t level = 0; order[k] != search->best[k] && level <= shared; level++)
                join_orbits(search->orbits[level], order[k], search->best[k]);
        search->resume_depth = shared;
    }
}

/* Leaves are ranked first by the traces of refinement above them. Returns false if this node's
 * trace rules out all of its leaves. */
static bool may_hold_best(Search *search, int32_t depth) {
    uint64_t trace = search->partitions[depth].trace;
    if (search->has_best && trace > search->best_trace[depth])
        return false;
    if (trace < search->best_trace[depth])
        search->has_best = false;
    search->best_trace[depth] = trace;
    return true;
}

static otis_code reserve_depth(Search *search, int32_t depth, otis_error *error) {
    if (search->orbits[depth])
        return OTIS_OK;
    ALLOCATE(search->pool, search->orbits[depth], search->size, error);
    return partition_allocate(search->partitions + depth + 1, search->size, search->pool, error);
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the space has points
static otis_code visit(Search *search, int32_t depth, otis_error *error) {
    Partition *partition = search->partitions + depth;
    int32_t cell = partition_settle(partition, &search->refiner);
    if (!may_hold_best(search, depth))
        return OTIS_OK;
    if (cell == search->size) {
        visit_leaf(search, depth);
        return OTIS_OK;
    }
    TRY(reserve_depth(search, depth, error));
    for (int32_t point = 0; point < search->size; point++)
        search->orbits[depth][point] = point;
    for (int32_t point = 0; point < search->size; point++) {
        if (partition->cell[point] != cell || orbit_of(search->orbits[depth], point) != point)
            continue;
        search->chosen[depth] = point;
        partition_single_out(partition, point, partition + 1, &search->refiner);
        TRY(visit(search, depth + 1, error));
        if (search->resume_depth < depth || search->refiner.work > search->budget)
            break;
        search->resume_depth = INT32_MAX;
    }
    return OTIS_OK;
}

otis_code canonical_order(const Points *points, int32_t *order, otis_error *error) {
    points_sort(points, order);
    if (!points->structure)
        return OTIS_OK;
    SCOPED(pool_free) Pool pool = {0};
    int32_t n = points->count;
    Search search = {.size = n, .budget = work_budget(n), .resume_depth = INT32_MAX, .pool = &pool};
    ALLOCATE(&pool, search.partitions, n + 1, error);
    ALLOCATE(&pool, search.orbits, n, error);
    ALLOCATE(&pool, search.chosen, n, error);
    ALLOCATE(&pool, search.best_chosen, n, error);
    ALLOCATE(&pool, search.best_trace, n + 1, error);
    ALLOCATE(&pool, search.best, n, error);
    TRY(partition_start(points, order, &pool, search.partitions, &search.refiner, error));
    TRY(visit(&search, 0, error));
    for (int32_t k = 0; k < n; k++)
        search.best[k] = order[search.best[k]];
    memcpy(order, search.best, n * sizeof *order);
    return OTIS_OK;
}
