/* A collection made of runs of spaces from others. */
#pragma once

#include "core/collection.h"

/* Spaces begin to end - 1 of a finished collection. */
typedef struct {
    const Collection *source;
    int64_t begin;
    int64_t end;
    const char *name; /* for messages */
} CollectionPart;

/* Copies the parts, in order, into a finished collection. They must have the same arrays at the
 * same widths, except that absent weights become 1/n and absent edge lengths 1. */
otis_code collection_join(const CollectionPart *parts, int part_count, Collection *joined,
                          otis_error *error);
