#include "solvers/transport/line.h"

static bool is_sorted(const double *x, int32_t count) {
    for (int32_t k = 1; k < count; k++)
        if (x[k] < x[k - 1])
            return false;
    return true;
}

bool line_is_sorted(const Cost *cost) {
    return cost_is_on_line(cost) && is_sorted(cost->x, cost->rows) &&
           is_sorted(cost->y, cost->cols);
}

static bool is_staircase(const Cost *cost, Plan plan) {
    Entry last = {0, 0, 0};
    for (const Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++) {
        int32_t most = entry > plan.entries;
        if (entry->row < last.row || entry->row > last.row + most || entry->col < last.col ||
            entry->col > last.col + most)
            return false;
        last = *entry;
    }
    return last.row == cost->rows - 1 && last.col == cost->cols - 1;
}

/* A step to a new row and column at once leaves u free between the limits that the two corners of
 * the step set. In a Monge matrix, all other constraints follow from those. */
void line_potentials(const Cost *cost, Plan plan, double *u, double *v) {
    plan_sort(plan);
    if (!is_staircase(cost, plan))
        return;
    long double of_row = cost_at(cost, 0, 0) / 2;
    long double of_col = of_row;
    Entry last = {0, 0, 0};
    for (const Entry *entry = plan.entries; entry < plan.entries + plan.count; last = *entry++) {
        long double here = cost_at(cost, entry->row, entry->col);
        if (entry->row != last.row) {
            long double lowest = here + of_row - cost_at(cost, last.row, entry->col);
            long double highest = cost_at(cost, entry->row, last.col) - of_col;
            of_row = entry->col == last.col ? highest : MIN(MAX(here / 2, lowest), highest);
        }
        if (entry->col != last.col)
            of_col = here - of_row;
        u[entry->row] = (double)of_row;
        v[entry->col] = (double)of_col;
    }
}
