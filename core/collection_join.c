#include "core/collection_join.h"

#include <inttypes.h>
#include <string.h>

#include "core/collection_arrays.h"
#include "core/text.h"

static bool has_default(const CollectionArray *array) {
    return array->field == offsetof(Collection, weights) ||
           array->field == offsetof(Collection, edge_weights);
}

static void fill_default(const CollectionArray *array, const CollectionPart *part, double *target) {
    for (int64_t k = part->begin; k < part->end; k++) {
        const otis_space *space = &part->source->spaces[k];
        bool of_points = array->extent == PER_POINT;
        for (int64_t row = 0; row < (of_points ? space->size : space->edge_count); row++)
            *target++ = of_points ? 1.0 / (double)space->size : 1;
    }
}

static otis_code check_fit(const CollectionArray *array, const CollectionPart *model,
                           const CollectionPart *part, otis_error *error) {
    /* Users know edge_offsets by the edges that they come with. */
    const char *name = array->field == offsetof(Collection, edge_offsets) ? "edges" : array->name;
    REQUIRE(array_data(array, part->source) || has_default(array), error,
            "cannot join %s, which has %s, with %s, which has none", model->name, name, part->name);
    int64_t model_width = array_width(array, model->source);
    int64_t width = array_width(array, part->source);
    REQUIRE(width == model_width, error,
            "cannot join %s, whose %s have %" PRId64 " column%s, with %s, whose %s have %" PRId64,
            model->name, name, model_width, plural(model_width), part->name, name, width);
    return OTIS_OK;
}

/* Copies a part's rows to those of `joined` that start at space `first`. */
static otis_code copy_part(const CollectionArray *array, const CollectionPart *part,
                           Collection *joined, int64_t first, otis_error *error) {
    int64_t row_size = array_width(array, joined) * ITEM_SIZE;
    int64_t begin = array_rows_before(array, part->source, part->begin);
    int64_t rows = array_rows_before(array, part->source, part->end) - begin;
    void *target =
        (char *)array_data(array, joined) + array_rows_before(array, joined, first) * row_size;
    const void *source = array_data(array, part->source);

    if (!source) {
        fill_default(array, part, target);
    } else if (array->extent == PER_BOUNDARY) {
        const int64_t *old = (const int64_t *)source + begin;
        int64_t *offsets = target;
        for (int64_t k = 1; k <= rows; k++)
            offsets[k] = offsets[0] + old[k] - old[0];
    } else if (array->type == ITEM_TEXT) {
        char *const *old = (char *const *)source + begin;
        for (int64_t k = 0; k < rows; k++)
            TRY(text_format(&joined->pool, (char **)target + k, error, "%s", old[k]));
    } else {
        memcpy(target, (const char *)source + begin * row_size, rows * row_size);
    }
    return OTIS_OK;
}

static otis_code join_array(const CollectionArray *array, const CollectionPart *parts,
                            int part_count, Collection *joined, otis_error *error) {
    const CollectionPart *model = NULL;
    for (int k = 0; k < part_count && !model; k++)
        if (array_data(array, parts[k].source))
            model = &parts[k];
    if (!model)
        return OTIS_OK;

    TRY(array_allocate(array, joined, array_width(array, model->source), error));
    int64_t first = 0;
    for (int k = 0; k < part_count; k++) {
        TRY(check_fit(array, model, &parts[k], error));
        TRY(copy_part(array, &parts[k], joined, first, error));
        first += parts[k].end - parts[k].begin;
    }
    return OTIS_OK;
}

otis_code collection_join(const CollectionPart *parts, int part_count, Collection *joined,
                          otis_error *error) {
    for (int k = 0; k < part_count; k++)
        joined->count += parts[k].end - parts[k].begin;
    for (const CollectionArray *array = COLLECTION_ARRAYS; array->name; array++)
        TRY(join_array(array, parts, part_count, joined, error));
    return collection_finish(joined, error);
}
