#include "core/collection_arrays.h"

#include <string.h>

_Static_assert(sizeof(char *) == ITEM_SIZE && sizeof(double) == ITEM_SIZE, "a 64-bit machine");

#define FIELD(name) offsetof(Collection, name)

const CollectionArray COLLECTION_ARRAYS[] = {
    {"offsets", ITEM_INTEGER, PER_BOUNDARY, FIELD(offsets), .width = 1},
    {"edge_offsets", ITEM_INTEGER, PER_BOUNDARY, FIELD(edge_offsets), .width = 1},
    {"weights", ITEM_REAL, PER_POINT, FIELD(weights), .width = 1},
    {"features", ITEM_REAL, PER_POINT, FIELD(features), .width_field = FIELD(feature_dim)},
    {"labels", ITEM_INTEGER, PER_POINT, FIELD(labels), .width_field = FIELD(label_dim)},
    {"coords", ITEM_REAL, PER_POINT, FIELD(coords), .width_field = FIELD(coord_dim)},
    {"edges", ITEM_INTEGER, PER_EDGE, FIELD(edges), .width = 2},
    {"edge_weights", ITEM_REAL, PER_EDGE, FIELD(edge_weights), .width = 1},
    {"structure", ITEM_REAL, PER_POINT_PAIR, FIELD(structure), .width = 1},
    {"classes", ITEM_INTEGER, PER_SPACE, FIELD(classes), .width = 1},
    {"names", ITEM_TEXT, PER_SPACE, FIELD(names), .width = 1},
    {0},
};

void *array_data(const CollectionArray *array, const Collection *collection) {
    void *data;
    memcpy((void *)&data, (const char *)collection + array->field, sizeof data);
    return data;
}

int64_t array_width(const CollectionArray *array, const Collection *collection) {
    if (array->width)
        return array->width;
    return *(const int64_t *)((const char *)collection + array->width_field);
}

void array_set(const CollectionArray *array, Collection *collection, void *data, int64_t width) {
    memcpy((char *)collection + array->field, (const void *)&data, sizeof data);
    if (!array->width)
        *(int64_t *)((char *)collection + array->width_field) = width;
}

static int64_t point_pairs(const int64_t *offsets, int64_t spaces) {
    int64_t pairs = 0;
    for (int64_t k = 0; k < spaces; k++) {
        int64_t size = offsets[k + 1] - offsets[k];
        if (__builtin_add_overflow(pairs, size_product(size, size), &pairs))
            return INT64_MAX;
    }
    return pairs;
}

int64_t array_rows_before(const CollectionArray *array, const Collection *collection,
                          int64_t spaces) {
    switch (array->extent) {
    case PER_POINT:
        return collection->offsets[spaces];
    case PER_EDGE:
        return collection->edge_offsets ? collection->edge_offsets[spaces] : 0;
    case PER_POINT_PAIR:
        return point_pairs(collection->offsets, spaces);
    default:
        return spaces;
    }
}

int64_t array_rows(const CollectionArray *array, const Collection *collection) {
    return array_rows_before(array, collection, collection->count) +
           (array->extent == PER_BOUNDARY);
}

int64_t array_items(const CollectionArray *array, const Collection *collection) {
    return size_product(array_rows(array, collection), array_width(array, collection));
}

otis_code array_allocate(const CollectionArray *array, Collection *collection, int64_t width,
                         otis_error *error) {
    void *data;
    int64_t items = size_product(array_rows(array, collection), width);
    TRY(pool_allocate(&collection->pool, (void *)&data, items, ITEM_SIZE, error));
    array_set(array, collection, data, width);
    return OTIS_OK;
}
