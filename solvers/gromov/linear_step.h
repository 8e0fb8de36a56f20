/* The linear step of Frank-Wolfe where a marginal is free: the best vertex for a gradient. */
#pragma once

#include "solvers/gromov/problem.h"
#include "solvers/transport/partial.h"

/* Gives the simplex a first basis, which then serves every step of the problem. */
otis_code linear_step_begin(Simplex *simplex, Partial *partial, const Problem *problem,
                            otis_error *error);

/* Stops early at a vertex whose score <G, X> is below `enough`. `vertex` has room for rows + cols +
 * 2 entries. */
otis_code linear_step_solve(Simplex *simplex, Partial *partial, const Problem *problem,
                            const double *gradient, double enough, const Poll *poll, Plan *vertex,
                            otis_error *error);
