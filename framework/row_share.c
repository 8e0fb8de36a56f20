#include "framework/row_share.h"

static void sum(void *context, double *values, int64_t count) {
    team_sum(((const RankShare *)context)->team, values, count);
}

static void max(void *context, double *values, int64_t count) {
    team_max(((const RankShare *)context)->team, values, count);
}

static bool go_on(void *context) {
    const RankShare *ranks = context;
    const _Atomic int *stop = ranks->team->stop;
    return !(stop && *stop) && settings_go_on(&ranks->task->comparison.settings, 0);
}

/* It polls too, as a rank with no rows has no other chance to. */
static otis_code agree(void *context, otis_code code, otis_error *error) {
    const RankShare *ranks = context;
    return team_agree(ranks->team, code == OTIS_OK ? poll_caller(&ranks->poll, error) : code,
                      error);
}

void rank_share_init(RankShare *ranks, const Team *team, const Task *task) {
    *ranks = (RankShare){team, task, {.context = ranks, sum, max, agree}, {go_on, ranks}};
}

static int32_t count_below(Subset rows, int64_t point) {
    int32_t count = 0;
    for (int32_t k = 0; k < rows.count; k++)
        count += rows.points[k] < point;
    return count;
}

Subset rank_share_rows(RankShare *ranks, Subset rows) {
    RowRange own =
        portion_rows(team_portion(ranks->team), task_space(ranks->task, rows.side)->size);
    int32_t first = ranks->share.first_row = count_below(rows, own.first);
    ranks->share.total_rows = rows.count;
    return (Subset){rows.side, count_below(rows, own.first + own.count) - first,
                    rows.points + first};
}
