/* A packed collection is its count and then, for each array, its width (0 if it is absent) and its
 * items. A text is its size and its bytes, with zeros up to a multiple of ITEM_SIZE. */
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
        int64_t length = (int64_t)strlen(texts[k]);
        int64_t size = round_up(length + 1, ITEM_SIZE);
        TRY(put_integer(bytes, size, error));
        TRY(buffer_append(bytes, texts[k], length, error));
        TRY(buffer_append(bytes, &(int64_t){0}, size - length, error));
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
    char *next;
    int64_t size;
} Unread;

static otis_code take(Unread *unread, int64_t size, char **taken, otis_error *error) {
    if (size > unread->size)
        return ERROR(error, OTIS_FAILED, "a packed collection ends early");
    *taken = unread->next;
    unread->next += size;
    unread->size -= size;
    return OTIS_OK;
}

static otis_code take_integer(Unread *unread, int64_t *value, otis_error *error) {
    char *taken;
    TRY(take(unread, sizeof *value, &taken, error));
    memcpy(value, taken, sizeof *value);
    return OTIS_OK;
}

static otis_code take_array(Unread *unread, const CollectionArray *array, int64_t width,
                            Collection *collection, otis_error *error) {
    int64_t items = array_rows(array, collection) * width;
    if (array->type != ITEM_TEXT) {
        char *data;
        TRY(take(unread, items * ITEM_SIZE, &data, error));
        array_set(array, collection, data, width);
        return OTIS_OK;
    }
    TRY(array_allocate(array, collection, width, error));
    char **texts = array_data(array, collection);
    for (int64_t k = 0; k < items; k++) {
        int64_t size;
        TRY(take_integer(unread, &size, error));
        TRY(take(unread, size, texts + k, error));
    }
    return OTIS_OK;
}

otis_code collection_unpack(const Buffer *bytes, Collection *collection, otis_error *error) {
    Unread unread = {bytes->data, bytes->size};
    TRY(take_integer(&unread, &collection->count, error));
    for (const CollectionArray *array = COLLECTION_ARRAYS; array->name; array++) {
        int64_t width;
        TRY(take_integer(&unread, &width, error));
        if (width > 0)
            TRY(take_array(&unread, array, width, collection, error));
    }
    return collection_finish(collection, error);
}
