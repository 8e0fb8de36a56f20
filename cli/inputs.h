/* The spaces that a command's operands name. */
#pragma once

#include "framework/comparison.h"
#include "framework/team.h"
#include "io/operand.h"

/* {0} is empty. */
typedef struct {
    int count;
    const char *const *operands; /* borrowed */
    MatrixRole as;
    Collection *collections;
    NodeBlock *blocks; /* which hold their arrays, where there are several ranks */
    char **paths;      /* the operands, made absolute; on rank 0 */
    Pool pool;
} Inputs;

/* Collective: rank 0 reads, and every rank gets the spaces. `as` comes from AS_OPTIONS. */
otis_code inputs_read(const Team *team, const char *const *operands, int count, MatrixRole as,
                      Inputs *inputs, otis_error *error);

/* Input k, or a list of no spaces if there are not so many. */
SpaceList inputs_list(const Inputs *inputs, int k);

void inputs_free(Inputs *inputs);
