/* The Hessian of the dual is the Laplacian of the plan, as a graph of rows and columns, with the
 * rows eliminated. At a small eps it is too ill-conditioned for Sinkhorn's step, which takes only
 * its diagonal. So a few entries of each row are sampled, and the Laplacian of those is factored.
 */
#pragma once

#include "solvers/entropic/dual.h"
#include "solvers/entropic/laplacian.h"

/* {0} is empty. */
typedef struct {
    Laplacian graph; /* with a node for each variable, and then for each row if those are few */
    int32_t variables;
    double *potentials; /* by node */
    Scratch arrays;
} Curvature;

/* Collective. At `here`, for a kernel that is stored. It is damped so that no variable of a Newton
 * step from there moves by more than `reach`. */
otis_code curvature_factor(Curvature *curvature, const Dual *dual, double reach, otis_error *error);

void curvature_solve(const Curvature *curvature, double *values);

/* What that takes, in passes over the kernel. */
double curvature_cost(const Dual *dual);

void curvature_free(Curvature *curvature);
