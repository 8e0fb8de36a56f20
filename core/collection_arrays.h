/* The arrays of a collection as a table, for code that treats them all alike. */
#pragma once

#include "core/collection.h"

/* double, int64_t or char *, which all have the size ITEM_SIZE. */
typedef enum { ITEM_REAL, ITEM_INTEGER, ITEM_TEXT } ItemType;
enum { ITEM_SIZE = 8 };

/* What an array has a row for. There is one boundary more than there are spaces. */
typedef enum { PER_BOUNDARY, PER_SPACE, PER_POINT, PER_EDGE, PER_POINT_PAIR } Extent;

typedef struct {
    const char *name;
    ItemType type;
    Extent extent;
    size_t field;       /* the offset in a Collection of the pointer */
    int64_t width;      /* columns, or 0 where each collection has its own number */
    size_t width_field; /* the offset of that number */
} CollectionArray;

/* Ends with {0}. The offsets come first, since the lengths of the others follow from them. */
extern const CollectionArray COLLECTION_ARRAYS[];

/* NULL if the collection lacks the array. */
void *array_data(const CollectionArray *array, const Collection *collection);
int64_t array_width(const CollectionArray *array, const Collection *collection);
void array_set(const CollectionArray *array, Collection *collection, void *data, int64_t width);

/* The rows of the first `spaces` spaces, and of all; the items of all. They saturate. */
int64_t array_rows_before(const CollectionArray *array, const Collection *collection,
                          int64_t spaces);
int64_t array_rows(const CollectionArray *array, const Collection *collection);
int64_t array_items(const CollectionArray *array, const Collection *collection);

/* Gives the collection the array, zeroed, at the length that its offsets call for. */
otis_code array_allocate(const CollectionArray *array, Collection *collection, int64_t width,
                         otis_error *error);
