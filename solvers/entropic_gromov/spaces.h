/* Entropic GW and FGW between two prepared spaces, on one process. */
#pragma once

#include "solvers/entropic/regularised.h"
#include "solvers/entropic_gromov/local_product.h"
#include "solvers/entropic_gromov/solver.h"
#include "solvers/gromov/fused.h"

/* A workspace, which only grows. {0} is empty. */
typedef struct {
    GromovSolver solver;
    LocalProduct product;
    EntropicGromov problem;
    Buffer entries;
    SinkhornReport report; /* of the last pair */
} GromovSpaces;

/* Up to this size, the starts are the product plan and those that exact GW ends on, which takes
 * the whole of both spaces. Larger problems take those of spectral_start.h. */
enum { MOST_FOR_EXACT_STARTS = 256 };

int64_t gromov_starts_count(const Prepared *x, const Prepared *y, const otis_settings *settings);

/* Refuses settings that entropic GW does not take. */
otis_code gromov_check(const otis_settings *settings, otis_error *error);

/* The best of the starts, with x as the rows. The plan is left in `regularised`, whose Sinkhorn
 * also says how many threads to use. */
otis_code gromov_solve_spaces(GromovSpaces *work, Fused *exact, Regularised *regularised,
                              const Prepared *x, const Prepared *y, const otis_settings *settings,
                              Origin origin, const Poll *poll, otis_error *error);

/* What the three workspaces take for a pair of these sizes. */
double gromov_spaces_bytes(int64_t rows, int64_t cols, const otis_settings *settings);

void gromov_spaces_free(GromovSpaces *work);
