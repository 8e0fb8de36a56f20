/* A list of spaces that owns its arrays, laid end to end as in an otis-spaces file. */
#pragma once

#include "core/memory.h"

/* An array that the spaces lack is NULL. {0} is an empty collection. A function that fills a
 * collection is given an empty one, which its caller frees even after a failure. */
typedef struct {
    int64_t count;
    int64_t *offsets; /* count + 1: space k owns points offsets[k] to offsets[k + 1] - 1 */
    double *weights;
    double *features;
    int64_t feature_dim;
    int64_t *labels;
    int64_t label_dim;
    double *coords;
    int64_t coord_dim;
    int64_t *edge_offsets; /* count + 1 */
    int64_t *edges;        /* two ends each, in the space's own node numbers */
    double *edge_weights;
    double *structure; /* the matrices, end to end */
    int64_t *classes;  /* count */
    char **names;      /* count */

    otis_space *spaces; /* count views into the arrays above, set by collection_finish */
    Pool pool;          /* owns every array, and the names */
} Collection;

/* Refuses offsets that do not start at 0 or that go down, a space of no points, and no spaces. */
otis_code collection_check_offsets(const Collection *collection, otis_error *error);

/* The last step of building a collection: checks the offsets and each space, and sets `spaces`. */
otis_code collection_finish(Collection *collection, otis_error *error);

/* Names space k "STEM@k", unless the spaces have names. */
otis_code collection_name_spaces(Collection *collection, const char *stem, otis_error *error);

/* Covers all that a solver can see, and so neither names nor classes. */
uint64_t collection_checksum(const Collection *collection);

/* A collection as one run of bytes and back, to send it to other ranks. Once unpacked, it borrows
 * the bytes. */
otis_code collection_pack(const Collection *collection, Buffer *bytes, otis_error *error);
otis_code collection_unpack(const Buffer *bytes, Collection *collection, otis_error *error);

void collection_free(Collection *collection);
