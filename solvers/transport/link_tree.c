/* A pivot touches its cycle and nothing else. The cycle gives the reduced cost too, so the
 * potentials, whose upkeep would take a walk through a whole subtree, may be out of date. */
#include "solvers/transport/link_tree.h"

#include <float.h>
#include <math.h>

/* A node, with the arc to its parent. */
typedef struct {
    int32_t parent;
    int32_t size; /* of the subtree */
    int64_t flow;
    double cost;
} Link;

otis_code link_tree_load(LinkTree *tree, const Basis *basis, const double *arc_cost,
                         otis_error *error) {
    TRY(buffer_resize(&tree->links, basis->nodes * (int64_t)sizeof(Link), error));
    tree->cols = basis->marginals.cols;
    Link *link = tree->links.data;
    for (int32_t node = 0; node < basis->nodes; node++) {
        struct BasisNode up = basis->node[node];
        link[node] = node == basis->root
                         ? (Link){-1, 1, 0, 0}
                         : (Link){up.parent, 1, basis->flow[up.slot], arc_cost[up.slot]};
    }
    for (int32_t k = 0; k < basis->nodes - 1; k++)
        link[link[basis->order[k]].parent].size += link[basis->order[k]].size;
    return OTIS_OK;
}

void link_tree_store(const LinkTree *tree, Basis *basis, double *arc_cost) {
    const Link *link = tree->links.data;
    int32_t slot = 0;
    for (int32_t node = 0; node < basis->nodes; node++) {
        if (node == basis->root)
            continue;
        basis->row[slot] = MAX(node, link[node].parent) - tree->cols;
        basis->col[slot] = MIN(node, link[node].parent);
        basis->flow[slot] = link[node].flow;
        arc_cost[slot++] = link[node].cost;
    }
    basis->hung = false;
}

/* One of the two paths from the ends of the entering arc up to where they meet. Flow falls on its
 * first arc, and on every other one from there. */
typedef struct {
    int32_t start;
    int32_t top;
    double cost;      /* of the falling arcs, less that of the others */
    double magnitude; /* of the partial sums of `cost`, which bounds its rounding */
    int64_t lowest;   /* falling flow */
    int32_t leaving;  /* the node below it */
    bool falls;
} Path;

static inline void climb(const Link *link, Path *path) {
    const Link *here = link + path->top;
    path->cost += path->falls ? here->cost : -here->cost;
    path->magnitude += fabs(path->cost);
    if (path->falls && here->flow < path->lowest) {
        path->lowest = here->flow;
        path->leaving = path->top;
    }
    path->falls = !path->falls;
    path->top = here->parent;
}

static void push(Link *link, int32_t node, int32_t top, int64_t amount, int32_t size_change) {
    for (; node != top; node = link[node].parent, amount = -amount) {
        link[node].flow -= amount;
        link[node].size += size_change;
    }
}

/* Hangs the subtree below the leaving arc from `other`, turning over the arcs between. */
static void rehang(Link *link, const Path *path, int32_t other, double cost) {
    int32_t moved = link[path->leaving].size;
    Link next = {other, moved, path->lowest, cost};
    int64_t amount = path->lowest;
    for (int32_t node = path->start;; amount = -amount) {
        Link old = link[node];
        link[node] = next;
        if (node == path->leaving) {
            push(link, old.parent, path->top, -amount, -moved);
            break;
        }
        next = (Link){node, moved - old.size, old.flow - amount, old.cost};
        node = old.parent;
    }
    push(link, other, path->top, path->lowest, moved);
}

bool link_tree_pivot(LinkTree *tree, Arc arc) {
    Link *link = tree->links.data;
    int32_t row = tree->cols + arc.row;
    Path from_row = {.start = row, .top = row, .lowest = INT64_MAX, .falls = true};
    Path from_col = {.start = arc.col, .top = arc.col, .lowest = INT64_MAX, .falls = true};
    while (from_row.top != from_col.top) {
        if (link[from_row.top].size < link[from_col.top].size)
            climb(link, &from_row);
        else
            climb(link, &from_col);
    }
    double noise = DBL_EPSILON * (from_row.magnitude + from_col.magnitude);
    if (from_row.cost + from_col.cost - arc.cost <= noise)
        return false;
    if (from_row.lowest < from_col.lowest)
        rehang(link, &from_row, arc.col, arc.cost);
    else
        rehang(link, &from_col, row, arc.cost);
    return true;
}

void link_tree_free(LinkTree *tree) {
    buffer_free(&tree->links);
}
