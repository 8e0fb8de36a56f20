#include "core/collection.h"

#include <inttypes.h>
#include <string.h>

#include "core/collection_arrays.h"
#include "core/hash.h"
#include "core/space.h"
#include "core/text.h"

static otis_code check_rising(const char *name, const int64_t *offsets, int64_t count,
                              otis_error *error) {
    REQUIRE(offsets[0] == 0, error, "%s[0] is %" PRId64 "; offsets start at 0", name, offsets[0]);
    for (int64_t k = 1; k <= count; k++)
        REQUIRE(offsets[k] >= offsets[k - 1], error,
                "%s[%" PRId64 "] is %" PRId64 ", less than the %" PRId64 " before it", name, k,
                offsets[k], offsets[k - 1]);
    return OTIS_OK;
}

otis_code collection_check_offsets(const Collection *collection, otis_error *error) {
    const int64_t *offsets = collection->offsets;
    REQUIRE(collection->count > 0 && offsets, error, "there are no spaces");
    TRY(check_rising("offsets", offsets, collection->count, error));
    for (int64_t k = 0; k < collection->count; k++)
        REQUIRE(offsets[k + 1] > offsets[k], error,
                "space %" PRId64 " has no points: the offsets hold %" PRId64 " twice", k,
                offsets[k]);
    if (collection->edge_offsets)
        TRY(check_rising("edge_offsets", collection->edge_offsets, collection->count, error));
    return OTIS_OK;
}

static const double *real_row(const double *matrix, int64_t row, int64_t width) {
    return matrix ? matrix + row * width : NULL;
}

static const int64_t *integer_row(const int64_t *matrix, int64_t row, int64_t width) {
    return matrix ? matrix + row * width : NULL;
}

static otis_space view_space(const Collection *collection, int64_t k, const double *structure) {
    int64_t point = collection->offsets[k];
    int64_t edge = collection->edges ? collection->edge_offsets[k] : 0;
    return (otis_space){
        .size = collection->offsets[k + 1] - point,
        .weights = real_row(collection->weights, point, 1),
        .features = real_row(collection->features, point, collection->feature_dim),
        .feature_dim = collection->feature_dim,
        .labels = integer_row(collection->labels, point, collection->label_dim),
        .label_dim = collection->label_dim,
        .structure = structure,
        .edges = integer_row(collection->edges, edge, 2),
        .edge_count = collection->edges ? collection->edge_offsets[k + 1] - edge : 0,
        .edge_weights = real_row(collection->edge_weights, edge, 1),
        .coords = real_row(collection->coords, point, collection->coord_dim),
        .coord_dim = collection->coord_dim,
    };
}

otis_code collection_finish(Collection *collection, otis_error *error) {
    TRY(collection_check_offsets(collection, error));
    REQUIRE(!collection->edges == !collection->edge_offsets, error,
            "edges and edge_offsets go together, and there is only one of them");
    REQUIRE(collection->edges || !collection->edge_weights, error,
            "there are edge_weights, but no edges");
    ALLOCATE(&collection->pool, collection->spaces, collection->count, error);
    const double *structure = collection->structure;
    for (int64_t k = 0; k < collection->count; k++) {
        otis_space *space = &collection->spaces[k];
        *space = view_space(collection, k, structure);
        TRY(error_within(space_check(space, error), error, "space %" PRId64, k));
        structure = real_row(structure, space->size, space->size);
    }
    return OTIS_OK;
}

otis_code collection_name_spaces(Collection *collection, const char *stem, otis_error *error) {
    if (collection->names)
        return OTIS_OK;
    ALLOCATE(&collection->pool, collection->names, collection->count, error);
    for (int64_t k = 0; k < collection->count; k++)
        TRY(text_format(&collection->pool, &collection->names[k], error, "%s@%" PRId64, stem, k));
    return OTIS_OK;
}

uint64_t collection_checksum(const Collection *collection) {
    uint64_t checksum = 0;
    for (const CollectionArray *array = COLLECTION_ARRAYS; array->name; array++) {
        const void *data = array_data(array, collection);
        if (!data || array->extent == PER_SPACE)
            continue;
        checksum = hash_bytes(checksum, array->name, (int64_t)strlen(array->name));
        checksum = hash_bytes(checksum, data, array_items(array, collection) * ITEM_SIZE);
    }
    return checksum;
}

void collection_free(Collection *collection) {
    pool_free(&collection->pool);
    *collection = (Collection){0};
}
