/* A pivot touches its cycle and nothing else. The cycle gives the reduced cost too, so the
 * potentials, whose upkeep would take a walk through a whole subtree, may be out of date. They only
 * suggest arcs, and are computed afresh whenever the pivots have taken as long as that does. */
#include "solvers/transport/link_tree.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/stride.h"

/* The best of so many arcs is tried. */
enum { GROUP = 16 };

static const Flow NO_LIMIT = (Flow)1 << 126;

/* A node, with the arc to its parent. */
typedef struct Link {
    int32_t parent;
    int32_t size; /* of the subtree */
    double cost;
    Flow flow;
} Link;

static otis_code reserve(LinkTree *tree, int32_t nodes, otis_error *error) {
    if (nodes <= tree->capacity)
        return OTIS_OK;
    link_tree_free(tree);
    ALLOCATE(&tree->pool, tree->link, nodes, error);
    ALLOCATE(&tree->pool, tree->potential, nodes, error);
    ALLOCATE(&tree->pool, tree->remainder, nodes, error);
    ALLOCATE(&tree->pool, tree->order, nodes, error);
    ALLOCATE(&tree->pool, tree->next_order, nodes, error);
    ALLOCATE(&tree->pool, tree->stamp, nodes, error);
    ALLOCATE(&tree->pool, tree->paths, 2 * (int64_t)nodes, error);
    tree->capacity = nodes;
    return OTIS_OK;
}

otis_code link_tree_load(LinkTree *tree, Basis *basis, const Cost *cost, double ceiling,
                         otis_error *error) {
    TRY(reserve(tree, basis->nodes, error));
    basis_hang(basis);
    tree->cols = basis->marginals.cols;
    tree->nodes = basis->nodes;
    tree->root = basis->root;
    tree->ceiling = ceiling;
    tree->epoch = 0;
    memset(tree->stamp, 0, tree->nodes * sizeof *tree->stamp);
    Link *link = tree->link;
    for (int32_t node = 0; node < tree->nodes; node++) {
        struct BasisNode up = basis->node[node];
        tree->order[node] = basis->order[tree->nodes - 1 - node];
        link[node] = (Link){node, 1, 0, 0};
        if (node == tree->root)
            continue;
        double arc_cost = cost_at(cost, basis->row[up.slot], basis->col[up.slot]);
        link[node] = (Link){up.parent, 1, MIN(arc_cost, ceiling), basis->flow[up.slot]};
    }
    for (int32_t k = 0; k < tree->nodes - 1; k++)
        link[link[basis->order[k]].parent].size += link[basis->order[k]].size;
    return OTIS_OK;
}

void link_tree_store(const LinkTree *tree, Basis *basis) {
    int32_t slot = 0;
    for (int32_t node = 0; node < tree->nodes; node++) {
        if (node == tree->root)
            continue;
        basis->row[slot] = MAX(node, tree->link[node].parent) - tree->cols;
        basis->col[slot] = MIN(node, tree->link[node].parent);
        basis->flow[slot++] = tree->link[node].flow;
    }
    basis->hung = false;
}

/* u_i + v_j = cost_ij on the basic arcs, from the root down. The last order still suits most nodes;
 * the others climb to one that is done. Returns the largest potential in size. */
static double refresh(LinkTree *tree) {
    const Link *link = tree->link;
    double *potential = tree->potential;
    int32_t *stamp = tree->stamp;
    int32_t *order = tree->next_order;
    int32_t epoch = ++tree->epoch;
    int32_t done = 0;
    double largest = 0;
    order[done++] = tree->root;
    stamp[tree->root] = epoch;
    potential[tree->root] = 0;
    for (int32_t k = 0; k < tree->nodes; k++) {
        int32_t node = tree->order[k];
        if (stamp[node] == epoch)
            continue;
        int32_t waiting = 0;
        for (; stamp[link[node].parent] != epoch; node = link[node].parent)
            tree->paths[waiting++] = node;
        for (;; node = tree->paths[--waiting]) {
            potential[node] = link[node].cost - potential[link[node].parent];
            largest = MAX(largest, fabs(potential[node]));
            stamp[node] = epoch;
            order[done++] = node;
            if (waiting == 0)
                break;
        }
    }
    tree->next_order = tree->order;
    tree->order = order;
    return largest;
}

/* Knuth's two-sum recovers the rounding of each subtraction, so that none builds up on a long path.
 */
double link_tree_potentials(LinkTree *tree, double *potential) {
    double largest = refresh(tree);
    double second_order = DBL_EPSILON * DBL_EPSILON * largest * tree->nodes;
    tree->remainder[tree->root] = potential[tree->root] = 0;
    for (int32_t k = 1; k < tree->nodes; k++) {
        int32_t node = tree->order[k];
        Link up = tree->link[node];
        double rounded = tree->potential[node];
        double taken = up.cost - rounded;
        double lost = (up.cost - (rounded + taken)) + (taken - tree->potential[up.parent]);
        tree->remainder[node] = lost - tree->remainder[up.parent];
        double exact = rounded + tree->remainder[node];
        potential[node] = exact - 2 * DBL_EPSILON * fabs(exact) - second_order;
    }
    return 2 * DBL_EPSILON * largest;
}

/* One of the two paths from the ends of the entering arc up to where they meet. Flow falls on its
 * first arc, and on every other one from there. */
typedef struct {
    int32_t *nodes;
    int32_t length;
    double gain;      /* the cost of the falling arcs, less that of the others */
    double magnitude; /* of the partial sums of `gain`, which bounds its rounding */
    Flow lowest;      /* falling flow */
    int32_t leaving;  /* its place on the path */
} Path;

/* Of two nodes, the one with the smaller subtree cannot be above the other. */
static inline void trace_cycle(const Link *link, Arc arc, Path *from_row, Path *from_col) {
    int32_t x = arc.row_node;
    int32_t y = arc.col;
    while (x != y) {
        if (link[x].size < link[y].size) {
            from_row->nodes[from_row->length++] = x;
            x = link[x].parent;
        } else {
            from_col->nodes[from_col->length++] = y;
            y = link[y].parent;
        }
    }
}

static inline void measure(const Link *link, Path *path) {
    for (int32_t k = 0; k < path->length; k += 2) {
        const Link *falling = link + path->nodes[k];
        double rising = k + 1 < path->length ? link[path->nodes[k + 1]].cost : 0;
        double difference = falling->cost - rising;
        path->gain += difference;
        path->magnitude += fabs(difference) + fabs(path->gain);
        path->leaving = falling->flow < path->lowest ? k : path->leaving;
        path->lowest = MIN(path->lowest, falling->flow);
    }
}

static inline void push(Link *link, const Path *path, int32_t first, Flow amount,
                        int32_t size_change) {
    for (int32_t k = first; k < path->length; k++, amount = -amount) {
        link[path->nodes[k]].flow -= amount;
        link[path->nodes[k]].size += size_change;
    }
}

/* Hangs the subtree below the leaving arc from `parent`, turning over the arcs between. */
static inline void rehang(Link *link, const Path *path, const Path *other, int32_t parent,
                          double cost) {
    int32_t moved = link[path->nodes[path->leaving]].size;
    Flow amount = path->lowest;
    push(link, other, 0, amount, moved);
    push(link, path, path->leaving + 1, -amount, -moved);
    Link next = {parent, moved, cost, amount};
    for (int32_t k = 0; k <= path->leaving; k++, amount = -amount) {
        Link old = link[path->nodes[k]];
        link[path->nodes[k]] = next;
        next = (Link){path->nodes[k], moved - old.size, old.cost, old.flow - amount};
    }
}

/* Brings the arc in if its cycle costs less than 0, beyond rounding. Returns whether it did. */
static bool pivot(LinkTree *tree, Arc arc, int64_t *steps) {
    Path from_row = {.nodes = tree->paths, .lowest = NO_LIMIT};
    Path from_col = {.nodes = tree->paths + tree->nodes, .lowest = NO_LIMIT};
    trace_cycle(tree->link, arc, &from_row, &from_col);
    *steps += from_row.length + from_col.length;
    measure(tree->link, &from_row);
    measure(tree->link, &from_col);
    double cost = MIN(arc.cost, tree->ceiling);
    double noise = DBL_EPSILON * (from_row.magnitude + from_col.magnitude);
    if (from_row.gain + from_col.gain - cost <= noise)
        return false;
    if (from_row.lowest < from_col.lowest)
        rehang(tree->link, &from_row, &from_col, arc.col, cost);
    else
        rehang(tree->link, &from_col, &from_row, arc.row_node, cost);
    return true;
}

/* The arc of lowest reduced cost, if that is below `lowest`, else NULL. */
static inline const Arc *best_of(const Arc *arcs, int64_t count, const double *potential,
                                 double lowest) {
    int64_t best = -1;
    for (int64_t k = 0; k < count; k++) {
        double reduced = arcs[k].cost - potential[arcs[k].row_node] - potential[arcs[k].col];
        best = reduced < lowest ? k : best;
        lowest = MIN(reduced, lowest);
    }
    return best < 0 ? NULL : arcs + best;
}

/* Groups are taken in strides, since a pivot outdates the potentials of its neighbours most. */
otis_code link_tree_optimize(LinkTree *tree, const Arc *arcs, int64_t count, int64_t limit,
                             const Poll *poll, int64_t *pivots, otis_error *error) {
    Stride groups = stride_through((count + GROUP - 1) / GROUP);
    for (int64_t before = -1; before < *pivots && *pivots < limit;) {
        before = *pivots;
        double noise = 4 * DBL_EPSILON * refresh(tree);
        int64_t steps = 0;
        for (int64_t seen = 0; seen < groups.count && *pivots < limit; seen++) {
            int64_t first = stride_next(&groups) * GROUP;
            const Arc *best =
                best_of(arcs + first, MIN(GROUP, count - first), tree->potential, -noise);
            *pivots += best && pivot(tree, *best, &steps);
            if (steps > tree->nodes && *pivots > before)
                break;
        }
        TRY(poll_caller(poll, error));
    }
    return OTIS_OK;
}

void link_tree_free(LinkTree *tree) {
    pool_free(&tree->pool);
    *tree = (LinkTree){0};
}
