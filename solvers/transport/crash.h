/* A first basis for a large problem, from rough potentials. */
#pragma once

#include "solvers/transport/basis.h"
#include "solvers/transport/scan.h"

/* `potential` is by node. It comes with values for some rows, and NaN for the others, and leaves
 * improved, for all nodes. `arcs` is scratch space. */
otis_code crash_start(Basis *basis, const Cost *cost, Scan *scan, double *potential, Buffer *arcs,
                      otis_error *error);
