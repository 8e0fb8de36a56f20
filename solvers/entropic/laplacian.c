#include "solvers/entropic/laplacian.h"

#include <float.h>
#include <string.h>

otis_code laplacian_reset(Laplacian *graph, int32_t nodes, int32_t early, int64_t edges,
                          otis_error *error) {
    REQUIRE(edges < INT32_MAX, error, "a graph of %lld edges is too large", (long long)edges);
    int64_t size = (int64_t)nodes + 1;
    TRY(scratch_reserve(&graph->arrays, (void *)&graph->edges, edges + 4 * size, sizeof(Spoke),
                        error));
    graph->star = graph->edges + edges;
    graph->order = (int32_t *)(graph->star + size);
    graph->turn = graph->order + size;
    graph->first = graph->turn + size;
    graph->place = graph->first + size;
    graph->pivot = (double *)(graph->place + size);
    graph->sums = graph->pivot + size;
    graph->ends = (int64_t *)(graph->sums + size);
    graph->nodes = nodes;
    graph->edge_count = 0;
    graph->random = random_stream(0, 0);
    random_permutation(&graph->random, graph->order, early);
    random_permutation(&graph->random, graph->order + early, nodes - early);
    for (int32_t k = early; k < nodes; k++)
        graph->order[k] += early;
    graph->order[nodes] = nodes;
    for (int32_t k = 0; k <= nodes; k++) {
        graph->turn[graph->order[k]] = k;
        graph->first[k] = graph->place[k] = -1;
    }
    return OTIS_OK;
}

static inline void link_edge(Laplacian *graph, int32_t slot, int32_t from, int32_t to,
                             double weight) {
    int32_t earlier = graph->turn[from] < graph->turn[to] ? from : to;
    graph->edges[slot] = (Spoke){from ^ to ^ earlier, graph->first[earlier], weight};
    graph->first[earlier] = slot;
}

void laplacian_add_edge(Laplacian *graph, int32_t from, int32_t to, double weight) {
    if (from != to && weight > 0)
        link_edge(graph, graph->edge_count++, from, to, weight);
}

/* Shell's sort, by Ciura's gaps. Most stars are too small for qsort to pay. */
static void sort_star(Spoke *star, int32_t count) {
    static const int32_t GAPS[] = {1750, 701, 301, 132, 57, 23, 10, 4, 1};
    for (const int32_t *gap = GAPS; gap < GAPS + COUNT_OF(GAPS); gap++) {
        for (int32_t k = *gap; k < count; k++) {
            Spoke spoke = star[k];
            int32_t place = k;
            for (; place >= *gap && star[place - *gap].weight < spoke.weight; place -= *gap)
                star[place] = star[place - *gap];
            star[place] = spoke;
        }
    }
}

/* Each spoke is joined to a heavier one, drawn by weight. The new edge takes the spoke's slot,
 * which is its `next`. Returns the total weight. */
static double join_spokes(Laplacian *graph, Spoke *star, int32_t count) {
    sort_star(star, count);
    double *sums = graph->sums;
    double total = 0;
    for (int32_t k = 0; k < count; k++)
        sums[k] = total += star[k].weight;
    for (int32_t k = 1; k < count; k++) {
        double drawn = random_uniform(&graph->random) * sums[k - 1];
        int32_t other = 0;
        for (int32_t span = k; span > 1; span -= span / 2)
            other += sums[other + span / 2 - 1] <= drawn ? span / 2 : 0;
        link_edge(graph, star[k].next, star[k].node, star[other].node,
                  star[k].weight * (sums[k - 1] / total));
    }
    return total;
}

void laplacian_add_star(Laplacian *graph, Spoke *star, int32_t count) {
    for (int32_t k = 0; k < count; k++)
        star[k].next = graph->edge_count++;
    join_spokes(graph, star, count);
}

/* Parallel edges are merged. */
static int32_t gather_star(Laplacian *graph, int32_t node) {
    Spoke *star = graph->star;
    int32_t count = 0;
    for (int32_t slot = graph->first[node]; slot >= 0; slot = graph->edges[slot].next) {
        Spoke edge = graph->edges[slot];
        if (graph->place[edge.node] < 0) {
            graph->place[edge.node] = count;
            star[count++] = (Spoke){edge.node, slot, 0};
        }
        star[graph->place[edge.node]].weight += edge.weight;
    }
    for (int32_t k = 0; k < count; k++)
        graph->place[star[k].node] = -1;
    return count;
}

otis_code laplacian_factor(Laplacian *graph, otis_error *error) {
    graph->factor.size = 0;
    graph->ends[0] = 0;
    for (int32_t k = 0; k < graph->nodes; k++) {
        int32_t count = gather_star(graph, graph->order[k]);
        double total = join_spokes(graph, graph->star, count);
        graph->pivot[k] = total > DBL_MIN ? 1 / total : 0;
        /* A spoke of a negligible share has done its part, by passing its edge on. */
        while (count > 0 && graph->star[count - 1].weight <= 1e-12 * total)
            count--;
        for (int32_t spoke = 0; spoke < count; spoke++)
            graph->star[spoke].weight *= graph->pivot[k];
        TRY(buffer_append(&graph->factor, graph->star, count * (int64_t)sizeof(Spoke), error));
        graph->ends[k + 1] = graph->ends[k] + count;
    }
    return OTIS_OK;
}

void laplacian_solve(const Laplacian *graph, double *values) {
    const Spoke *factor = graph->factor.data;
    for (int32_t k = 0; k < graph->nodes; k++) {
        double current = values[graph->order[k]];
        for (int64_t e = graph->ends[k]; e < graph->ends[k + 1]; e++)
            values[factor[e].node] += factor[e].weight * current;
    }
    values[graph->nodes] = 0;
    for (int32_t k = graph->nodes - 1; k >= 0; k--) {
        double potential = values[graph->order[k]] * graph->pivot[k];
        for (int64_t e = graph->ends[k]; e < graph->ends[k + 1]; e++)
            potential += factor[e].weight * values[factor[e].node];
        values[graph->order[k]] = potential;
    }
}

void laplacian_free(Laplacian *graph) {
    buffer_free(&graph->factor);
    scratch_free(&graph->arrays);
}
