#include "core/graph.h"

#include <math.h>

/* Closes up each list over its repeated neighbours. */
static void merge_repeats(Graph *graph, int64_t *place) {
    for (int32_t node = 0; node < graph->nodes; node++)
        place[node] = -1;
    int64_t kept = 0;
    for (int32_t node = 0; node < graph->nodes; node++) {
        int64_t begin = graph->first[node];
        graph->first[node] = kept;
        for (int64_t k = begin; k < graph->first[node + 1]; k++) {
            int32_t other = graph->neighbor[k];
            bool repeated = place[other] >= graph->first[node];
            if (!repeated)
                place[other] = kept++;
            graph->neighbor[place[other]] = other;
            if (graph->length && (!repeated || graph->length[k] < graph->length[place[other]]))
                graph->length[place[other]] = graph->length[k];
        }
    }
    graph->first[graph->nodes] = kept;
}

otis_code graph_from_edges(const otis_space *space, Pool *pool, Graph *graph, otis_error *error) {
    int64_t ends = 2 * space->edge_count;
    int64_t *next;
    *graph = (Graph){.nodes = (int32_t)space->size};
    ALLOCATE(pool, next, space->size, error);
    ALLOCATE(pool, graph->first, space->size + 1, error);
    ALLOCATE(pool, graph->neighbor, ends, error);
    if (space->edge_weights)
        ALLOCATE(pool, graph->length, ends, error);
    for (int64_t k = 0; k < ends; k++)
        graph->first[space->edges[k] + 1]++;
    for (int32_t node = 0; node < graph->nodes; node++) {
        next[node] = graph->first[node];
        graph->first[node + 1] += graph->first[node];
    }
    for (int64_t k = 0; k < ends; k++) {
        int64_t place = next[space->edges[k]]++;
        graph->neighbor[place] = (int32_t)space->edges[k ^ 1];
        if (space->edge_weights)
            graph->length[place] = space->edge_weights[k / 2];
    }
    merge_repeats(graph, next);
    return OTIS_OK;
}

/* The largest of the `count` smallest values, kept in order in `smallest`. */
static double smallest_bound(const double *values, int32_t size, int32_t count, double *smallest) {
    for (int32_t k = 0; k < count; k++)
        smallest[k] = INFINITY;
    for (int32_t i = 0; i < size; i++) {
        if (values[i] >= smallest[count - 1])
            continue;
        int32_t k = count - 1;
        for (; k > 0 && smallest[k - 1] > values[i]; k--)
            smallest[k] = smallest[k - 1];
        smallest[k] = values[i];
    }
    return smallest[count - 1];
}

otis_code graph_of_nearest(const double *distance, int32_t nodes, int64_t neighbors, Pool *pool,
                           Graph *graph, otis_error *error) {
    SCOPED(buffer_free) Buffer edges = {0};
    SCOPED(buffer_free) Buffer lengths = {0};
    int32_t count = (int32_t)MIN(neighbors, nodes - 1) + 1; /* a point is its own nearest */
    double *smallest;
    ALLOCATE(pool, smallest, count, error);
    for (int64_t i = 0; i < nodes; i++) {
        const double *row = distance + i * nodes;
        double reach = smallest_bound(row, nodes, count, smallest);
        for (int64_t j = 0; j < nodes; j++) {
            if (row[j] > reach)
                continue;
            TRY(buffer_append(&edges, (int64_t[]){i, j}, 2 * sizeof i, error));
            TRY(buffer_append(&lengths, row + j, sizeof *row, error));
        }
    }
    otis_space space = {.size = nodes,
                        .edges = edges.data,
                        .edge_count = lengths.size / (int64_t)sizeof(double),
                        .edge_weights = lengths.data};
    return graph_from_edges(&space, pool, graph, error);
}

static void breadth_first(const Graph *graph, int32_t source, int32_t *queue, double *distance) {
    int32_t end = 0;
    queue[end++] = source;
    for (int32_t next = 0; next < end && end < graph->nodes; next++) {
        int32_t node = queue[next];
        double further = distance[node] + 1;
        for (int64_t k = graph->first[node]; k < graph->first[node + 1]; k++) {
            int32_t other = graph->neighbor[k];
            queue[end] = other;
            end += further < distance[other];
            distance[other] = MIN(distance[other], further);
        }
    }
}

typedef struct {
    double distance;
    int32_t node;
} Visit;

static void heap_push(Visit *heap, int64_t *count, Visit visit) {
    int64_t place = (*count)++;
    for (; place > 0 && heap[(place - 1) / 2].distance > visit.distance; place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = visit;
}

static Visit heap_pop(Visit *heap, int64_t *count) {
    Visit nearest = heap[0];
    Visit last = heap[--*count];
    int64_t place = 0;
    for (int64_t child = 1; child < *count; place = child, child = 2 * child + 1) {
        child += heap[child + 1].distance < heap[child].distance;
        if (heap[child].distance >= last.distance)
            break;
        heap[place] = heap[child];
    }
    heap[place] = last;
    return nearest;
}

static void dijkstra(const Graph *graph, int32_t source, Visit *heap, double *distance) {
    int64_t count = 0;
    heap_push(heap, &count, (Visit){0, source});
    while (count > 0) {
        Visit visit = heap_pop(heap, &count);
        if (visit.distance > distance[visit.node])
            continue;
        for (int64_t k = graph->first[visit.node]; k < graph->first[visit.node + 1]; k++) {
            Visit next = {visit.distance + graph->length[k], graph->neighbor[k]};
            if (next.distance < distance[next.node]) {
                distance[next.node] = next.distance;
                heap_push(heap, &count, next);
            }
        }
    }
}

otis_code graph_distances(const Graph *graph, double *distance, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    int64_t n = graph->nodes;
    int32_t *queue;
    Visit *heap;
    ALLOCATE(&pool, queue, n + 1, error);
    ALLOCATE(&pool, heap, graph->length ? graph->first[n] + 1 : 0, error);
    for (int32_t source = 0; source < n; source++) {
        double *row = distance + source * n;
        for (int32_t node = 0; node < n; node++)
            row[node] = INFINITY;
        row[source] = 0;
        if (graph->length)
            dijkstra(graph, source, heap, row);
        else
            breadth_first(graph, source, queue, row);
    }
    /* A sum of lengths rounds differently from its two ends. */
    for (int64_t i = 0; graph->length && i < n; i++)
        for (int64_t j = 0; j < i; j++)
            distance[i * n + j] = distance[j * n + i] =
                MIN(distance[i * n + j], distance[j * n + i]);
    return OTIS_OK;
}
