/* The plan that a user starts from. */
#pragma once

#include "framework/task.h"

/* Refuses one of the wrong shape, or whose marginals are off by more than an approximate solver or
 * single precision would leave them. */
otis_code initial_plan_check(const Task *task, otis_error *error);

/* Appends its entries, numbered by their places in `sides` and mended to be exactly feasible. */
otis_code initial_plan_build(const Task *task, const Subset sides[2], Buffer *entries,
                             otis_error *error);
