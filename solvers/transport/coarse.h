/* A smaller problem of the same shape, in which one point stands for a few that are alike. */
#pragma once

#include "solvers/transport/basis.h"
#include "solvers/transport/cost.h"

typedef struct {
    Cost cost;
    Marginals marginals;
    int32_t *rows; /* those that were kept */
} Coarse;

/* `pool` owns the arrays. */
otis_code coarse_build(const Cost *cost, Marginals marginals, Pool *pool, Coarse *coarse,
                       otis_error *error);

/* Lists the rows, or the columns, so that those with like costs are near each other. */
otis_code coarse_order(const Cost *cost, bool rows, int32_t *order, otis_error *error);
