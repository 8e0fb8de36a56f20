/* Makes a plan feasible (Altschuler, Weed and Rigollet 2017). Its rows are within their weights
 * already. Its columns are scaled down to theirs, and the mass that is then missing is sent by a
 * sparse plan, the patch. All functions that return a code are collective. */
#pragma once

#include "solvers/entropic/dual.h"
#include "solvers/transport/partial.h"

/* A workspace. Set up `simplex`, and zero the rest. */
typedef struct {
    Pass plan;        /* the scaled part; its sums, like `row_sums`, come to include the patch */
    double *row_sums; /* of all processes */
    double *row_weights;
    double value;

    /* Whether the patch took over far more of the plan than its error. It must where the plan has
     * mass, however little, on a pair that no feasible plan can use. */
    bool took_over;

    Buffer patch; /* of Entry, in row-major order; this process's, in its own numbers */
    Scratch arrays;
    Simplex simplex;
    Partial partial;
} Rounding;

/* Patches by the north-west corner rule. Sets `cheap` if that costs at most this share of the
 * value, and uses no forbidden pair. */
otis_code rounding_try(Rounding *rounding, Dual *dual, double allowed, const Poll *poll,
                       bool *cheap, otis_error *error);

/* Patches by the simplex, which takes all rows of a stored cost on every process. */
otis_code rounding_route(Rounding *rounding, Dual *dual, const Poll *poll, otis_error *error);

/* Refuses a problem whose forbidden pairs leave no plan. */
otis_code rounding_check_feasible(Rounding *rounding, const Entropic *problem, const Poll *poll,
                                  otis_error *error);

void rounding_free(Rounding *rounding);
