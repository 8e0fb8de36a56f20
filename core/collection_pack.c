/* A packed collection is its count and then, for each array, its width (0 if it is absent) and its
 * items. A text is its size and its bytes. */
#include <string.h>

#include "core/collection_arrays.h"

static otis_code put_integer(Buffer *bytes, int64_t value, otis_error *error) {
    return buffer_append(bytes, &value, sizeof value, error);
}

static otis_code put_items(Buffer *bytes, ItemType type, const void *data, int64_t count,
                           otis_error *error) {
    if (type != ITEM_TEXT)
        return buffer_append(bytes, data, count * ITEM_SIZE, error);
    char *const *texts = data;
    for (int64_t k = 0; k < count; k++) {
        int64_t size = (int64_t)strlen(texts[k]);
        TRY(put_integer(bytes, size, error));
        TRY(buffer_append(bytes, texts[k], size, error));
    }
    return OTIS_OK;
}

otis_code collection_pack(const Collection *collection, Buffer *bytes, otis_error *error) {
    TRY(buffer_resize(bytes, 0, error));
    TRY(put_integer(bytes, collection->count, error));
    for (const CollectionArray *array = COLLECTION_ARRAYS; array->name; array++) {
        const void *data = array_data(array, collection);
        TRY(put_integer(bytes, data ? array_width(array, collection) : 0, error));
        if (data)
            TRY(put_items(bytes, array->type, data, array_items(array, collection), error));
    }
    return OTIS_OK;
}

/* The bytes that are still to be unpacked. */
typedef struct {
    const char *next;
    int64_t size;
} Unread;

static otis_code take(Unread *unread, void *target, int64_t size, otis_error *error) {
    if (size > unread->size)
        return ERROR(error, OTIS_FAILED, "a packed collection ends early");
    memcpy(target, unread->next, size);
    unread->next += size;
    unread->size -= size;
    return OTIS_OK;
}

static otis_code take_items(Unread *unread, ItemType type, Pool *pool, void *data, int64_t count,
                            otis_error *error) {
    if (type != ITEM_TEXT)
        return take(unread, data, count * ITEM_SIZE, error);
    char **texts = data;
    for (int64_t k = 0; k < count; k++) {
        int64_t size;
        TRY(take(unread, &size, sizeof size, error));
        ALLOCATE(pool, texts[k], size + 1, error);
        TRY(take(unread, texts[k], size, error));
    }
    return OTIS_OK;
}

otis_code collection_unpack(const Buffer *bytes, Collection *collection, otis_error *error) {
    Unread unread = {bytes->data, bytes->size};
    TRY(take(&unread, &collection->count, sizeof collection->count, error));
    for (const CollectionArray *array = COLLECTION_ARRAYS; array->name; array++) {
        int64_t width;
        TRY(take(&unread, &width, sizeof width, error));
        if (width == 0)
            continue;
        TRY(array_allocate(array, collection, width, error));
        TRY(take_items(&unread, array->type, &collection->pool, array_data(array, collection),
                       array_items(array, collection), error));
    }
    return collection_finish(collection, error);
}
