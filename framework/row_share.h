/* One problem whose rows are spread over the ranks of a team, as its solvers see that. */
#pragma once

#include "framework/task.h"

/* It points at itself, and so must stay in place. */
typedef struct {
    const Team *team;
    const Task *task;
    RowShare share;
    Poll poll;
} RankShare;

void rank_share_init(RankShare *ranks, const Team *team, const Task *task);

/* Takes these points as the rows of the next problem, and returns those that this rank holds: the
 * ones whose numbers are in its portion of their side. They must be in order. */
Subset rank_share_rows(RankShare *ranks, Subset rows);
