/* Small potentials for points on a line. Those of a basis cross every gap between clusters, and are
 * then too large to certify the costs within them. */
#pragma once

#include "core/plan.h"
#include "solvers/transport/cost.h"

/* Replaces u and v if both sides are on a line in increasing order, and the plan, which it sorts,
 * is a staircase through all their points. */
void line_potentials(const Cost *cost, Plan plan, double *u, double *v);
