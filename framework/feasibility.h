/* Whether a plan from outside meets the constraints of a task. */
#pragma once

#include "framework/task.h"

/* A sum may miss its weight by `share` of that weight, and by `slack` of the total mass. */
typedef struct {
    double share;
    double slack;
} Leeway;

/* By side and point. */
typedef struct {
    double *weights[2]; /* scaled to sum to 1, unless the task is partial */
    double *sums[2];    /* of the plan */
    double largest_miss;
} Margins;

/* Refuses, as bad input, a plan of the wrong shape or marginals. `pool` owns the margins. */
otis_code feasibility_check(const Task *task, const otis_plan *plan, Leeway leeway, Pool *pool,
                            Margins *margins, otis_error *error);
