#include "core/census.h"

#include <stdlib.h>

static Tally tally(const int64_t *offsets, int64_t count) {
    Tally result = {.total = offsets[count], .min = INT64_MAX};
    for (int64_t k = 0; k < count; k++) {
        result.min = MIN(result.min, offsets[k + 1] - offsets[k]);
        result.max = MAX(result.max, offsets[k + 1] - offsets[k]);
    }
    return result;
}

static int64_t find_root(int64_t *parent, int64_t node) {
    while (parent[node] != node) {
        parent[node] = parent[parent[node]];
        node = parent[node];
    }
    return node;
}

/* Union-find; `parent` has room for every node. */
static bool is_connected(const otis_space *graph, int64_t *parent) {
    for (int64_t node = 0; node < graph->size; node++)
        parent[node] = node;
    int64_t components = graph->size;
    for (int64_t edge = 0; edge < graph->edge_count; edge++) {
        int64_t from = find_root(parent, graph->edges[2 * edge]);
        int64_t to = find_root(parent, graph->edges[2 * edge + 1]);
        parent[from] = to;
        components -= from != to;
    }
    return components == 1;
}

static otis_code count_edges(const Collection *collection, Census *census, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    int64_t *parent;
    ALLOCATE(&pool, parent, census->points.max, error);
    census->edges = tally(collection->edge_offsets, collection->count);
    for (int64_t k = 0; k < collection->count; k++)
        census->disconnected += !is_connected(&collection->spaces[k], parent);
    return OTIS_OK;
}

static int compare_classes(const void *first, const void *second) {
    int64_t a = ((const ClassCount *)first)->value;
    int64_t b = ((const ClassCount *)second)->value;
    return (a > b) - (a < b);
}

static otis_code count_classes(const Collection *collection, Pool *pool, Census *census,
                               otis_error *error) {
    ALLOCATE(pool, census->classes, collection->count, error);
    ClassCount *classes = census->classes;
    for (int64_t k = 0; k < collection->count; k++)
        classes[k].value = collection->classes[k];
    qsort(classes, collection->count, sizeof *classes, compare_classes);
    for (int64_t k = 0; k < collection->count; k++) {
        if (k == 0 || classes[k].value != classes[census->class_count - 1].value)
            classes[census->class_count++].value = classes[k].value;
        classes[census->class_count - 1].spaces++;
    }
    return OTIS_OK;
}

otis_code census_take(const Collection *collection, Pool *pool, Census *census, otis_error *error) {
    *census = (Census){.points = tally(collection->offsets, collection->count)};
    if (collection->edges)
        TRY(count_edges(collection, census, error));
    return collection->classes ? count_classes(collection, pool, census, error) : OTIS_OK;
}
