/* Transport between points on a line, where the corner plan of the sorted points is optimal. */
#pragma once

#include "core/plan.h"
#include "solvers/transport/cost.h"

/* Whether the cost is a convex function of the distance between points on a line. */
static inline bool cost_is_on_line(const Cost *cost) {
    return !cost->stored && cost->depth == 1 && cost->term != TERM_UNEQUAL &&
           cost->term != TERM_PRODUCT && cost->scale >= 0;
}

/* Whether both sides are also in increasing order. */
bool line_is_sorted(const Cost *cost);

/* The potentials of a basis cross every gap between clusters, and are then too large to certify the
 * costs within them. This replaces them with small ones, if the plan of a sorted line, which it
 * sorts, is a staircase through all points. */
void line_potentials(const Cost *cost, Plan plan, double *u, double *v);
