/* The rows of a structure matrix that one rank holds. */
#pragma once

#include "framework/task.h"
#include "solvers/entropic_gromov/problem.h"

/* {0} is empty. */
typedef struct {
    Structure structure;
    int32_t side;   /* of a square that the arrays fill, with zeros after the rows */
    double largest; /* entry of all ranks, in size */
    Pool pools[2];  /* of the rows, and of those of the transpose */
} StructureRows;

/* Collective. The structure between `points`, of which this rank holds those in `own`. Distances
 * between coordinates are computed for those rows alone. Those along a graph are computed whole,
 * once on each node, and let go. */
otis_code structure_rows_build(const Team *team, const Task *task, Subset points, Subset own,
                               StructureRows *rows, otis_error *error);

void structure_rows_free(StructureRows *rows);
