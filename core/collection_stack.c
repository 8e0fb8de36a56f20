#include "core/collection_stack.h"

#include <inttypes.h>
#include <math.h>

#include "core/text.h"

/* "[2, 5]", or "[7, 2, 5]" in a stack of several. */
typedef struct {
    char text[72];
} Place;

static Place place_of(Stack stack, int64_t entry) {
    Place place = {"["};
    if (stack.count > 1)
        text_append(place.text, sizeof place.text, "%" PRId64 ", ",
                    entry / stack.cols / stack.rows);
    text_append(place.text, sizeof place.text, "%" PRId64 ", %" PRId64 "]",
                entry / stack.cols % stack.rows, entry % stack.cols);
    return place;
}

static otis_code check_entries(Stack stack, MatrixRole as, otis_error *error) {
    bool may_be_negative = as == AS_POINTS || as == AS_STRUCTURE;
    for (int64_t k = 0; k < stack.count * stack.rows * stack.cols; k++) {
        double value = stack.values[k];
        REQUIRE(isfinite(value), error, "entry %s is %g; it must be a finite number%s",
                place_of(stack, k).text, value, as == AS_ADJACENCY ? ", and 0 for no edge" : "");
        REQUIRE(value >= 0 || may_be_negative, error, "entry %s is %g; %s cannot be negative",
                place_of(stack, k).text, value,
                as == AS_IMAGE ? "the mass of a pixel" : "the length of an edge");
    }
    return OTIS_OK;
}

static otis_code set_pixels(Stack stack, Collection *collection, otis_error *error) {
    int64_t pixels = collection->offsets[stack.count];
    collection->weights = stack.values;
    collection->coord_dim = 2;
    TRY(memory_require(3.0 * (double)pixels * sizeof(double), error));
    ALLOCATE(&collection->pool, collection->coords, 2 * pixels, error);
    for (int64_t k = 0; k < pixels; k++) {
        collection->coords[2 * k] = (double)(k / stack.cols % stack.rows);
        collection->coords[2 * k + 1] = (double)(k % stack.cols);
    }
    return OTIS_OK;
}

/* Sets the edge offsets, and finds whether any edge has a length other than 1. */
static otis_code count_edges(Stack stack, int64_t *offsets, bool *has_lengths, otis_error *error) {
    int64_t n = stack.rows;
    for (int64_t k = 0; k < stack.count; k++) {
        offsets[k + 1] = offsets[k];
        for (int64_t i = 0; i < n; i++) {
            for (int64_t j = i; j < n; j++) {
                int64_t entry = (k * n + i) * n + j;
                int64_t mirror = (k * n + j) * n + i;
                double length = stack.values[entry];
                REQUIRE(length == stack.values[mirror], error,
                        "entry %s is %.17g and %s is %.17g, but edges are undirected; make the "
                        "matrix symmetric, or compare it as it is with --as structure",
                        place_of(stack, entry).text, length, place_of(stack, mirror).text,
                        stack.values[mirror]);
                offsets[k + 1] += length != 0;
                *has_lengths |= length != 0 && length != 1;
            }
        }
    }
    return OTIS_OK;
}

static otis_code set_edges(Stack stack, Collection *collection, otis_error *error) {
    Pool *pool = &collection->pool;
    bool has_lengths = false;
    ALLOCATE(pool, collection->edge_offsets, stack.count + 1, error);
    TRY(count_edges(stack, collection->edge_offsets, &has_lengths, error));
    ALLOCATE(pool, collection->edges, 2 * collection->edge_offsets[stack.count], error);
    if (has_lengths)
        ALLOCATE(pool, collection->edge_weights, collection->edge_offsets[stack.count], error);
    int64_t n = stack.rows;
    int64_t edge = 0;
    for (int64_t row = 0; row < stack.count * n; row++) {
        for (int64_t j = row % n; j < n; j++) {
            double length = stack.values[row * n + j];
            if (length == 0)
                continue;
            collection->edges[2 * edge] = row % n;
            collection->edges[2 * edge + 1] = j;
            if (has_lengths)
                collection->edge_weights[edge] = length;
            edge++;
        }
    }
    return OTIS_OK;
}

otis_code collection_from_stack(Stack stack, MatrixRole as, Collection *collection,
                                otis_error *error) {
    REQUIRE(as == AS_POINTS || as == AS_IMAGE || stack.rows == stack.cols, error,
            "is %" PRId64 " x %" PRId64 ", but %s matrix is square", stack.rows, stack.cols,
            as == AS_STRUCTURE ? "a structure" : "an adjacency");
    TRY(check_entries(stack, as, error));
    collection->count = stack.count;
    ALLOCATE(&collection->pool, collection->offsets, stack.count + 1, error);
    for (int64_t k = 0; k <= stack.count; k++)
        collection->offsets[k] = k * stack.rows * (as == AS_IMAGE ? stack.cols : 1);
    switch (as) {
    case AS_POINTS:
        collection->coords = stack.values;
        collection->coord_dim = stack.cols;
        break;
    case AS_STRUCTURE:
        collection->structure = stack.values;
        break;
    case AS_ADJACENCY:
        TRY(set_edges(stack, collection, error));
        break;
    case AS_IMAGE:
        TRY(set_pixels(stack, collection, error));
        break;
    }
    return collection_finish(collection, error);
}
