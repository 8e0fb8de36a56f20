/* The parts of an operand: PATH[:NAME][@SELECTION]. */
#pragma once

#include "core/memory.h"

typedef struct {
    char *path;
    char *name;            /* of an array in the file, or NULL */
    char *whole;           /* the operand without its selection */
    const char *selection; /* what follows the '@', or NULL; borrowed from the operand */
} Source;

/* A path that exists is taken as it is, even if it holds a ':' or an '@'. */
otis_code source_parse(const char *operand, Pool *pool, Source *source, otis_error *error);

/* Finds which of `count` spaces or slices are selected: `*begin` to `*end` - 1. */
otis_code source_select(const Source *source, int64_t count, int64_t *begin, int64_t *end,
                        otis_error *error);
