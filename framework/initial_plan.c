/* A plan is mended by scaling its rows and then its columns down to their weights, and sending the
 * mass that is then missing by the north-west corner rule, which keeps it sparse. */
#include "framework/initial_plan.h"

#include <math.h>
#include <string.h>

#include "framework/feasibility.h"

static const Leeway LEEWAY = {.share = 1e-4, .slack = 1e-6};

/* A share of a weight that is not worth mending. */
static const double ROUNDING = 1e-13;

otis_code initial_plan_check(const Task *task, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    Margins margins;
    return error_within(feasibility_check(task, task->extras.init, LEEWAY, &pool, &margins, error),
                        error, "--init");
}

static Plan plan_in(const Buffer *entries) {
    return (Plan){entries->size / (int64_t)sizeof(Entry), entries->data};
}

static int32_t end_of(const Entry *entry, int side) {
    return side == 0 ? entry->row : entry->col;
}

/* Entries at points that `sides` leave out are dropped. */
static otis_code renumber(const Task *task, const Subset sides[2], Pool *pool, Buffer *entries,
                          otis_error *error) {
    int32_t *places[2]; /* from 1 */
    for (int side = 0; side < 2; side++) {
        ALLOCATE(pool, places[side], task_space(task, side)->size, error);
        for (int32_t k = 0; k < sides[side].count; k++)
            places[side][sides[side].points[k]] = k + 1;
    }
    const otis_plan *plan = task->extras.init;
    for (int64_t k = 0; k < plan->count; k++) {
        Entry entry = {places[0][plan->row[k]] - 1, places[1][plan->col[k]] - 1, plan->mass[k]};
        if (entry.row >= 0 && entry.col >= 0)
            TRY(buffer_append(entries, &entry, sizeof entry, error));
    }
    return OTIS_OK;
}

typedef struct {
    int32_t count;
    double *weights;
    double *sums;
} Side;

static double sum_up(Plan plan, int side, Side *margin) {
    long double total = 0;
    memset(margin->sums, 0, margin->count * sizeof *margin->sums);
    for (const Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++) {
        margin->sums[end_of(entry, side)] += entry->mass;
        total += entry->mass;
    }
    return (double)total;
}

static double shrinkage(double sum, double limit) {
    return sum > limit * (1 + ROUNDING) ? limit / sum : 1;
}

static void scale_down(Plan plan, Side margins[2], double mass) {
    for (int side = 0; side < 2; side++) {
        Side *margin = margins + side;
        double overall = shrinkage(sum_up(plan, side, margin), mass);
        for (Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++) {
            int32_t point = end_of(entry, side);
            entry->mass *=
                overall * shrinkage(overall * margin->sums[point], margin->weights[point]);
        }
    }
}

static double room_at(const Side *margin, int32_t point) {
    double room = margin->weights[point] - margin->sums[point];
    return room >= ROUNDING * margin->weights[point] ? room : 0;
}

static otis_code fill_up(Buffer *entries, Side margins[2], double mass, otis_error *error) {
    sum_up(plan_in(entries), 0, margins);
    double missing = mass - sum_up(plan_in(entries), 1, margins + 1);
    for (int32_t i = 0, j = 0;
         i < margins[0].count && j < margins[1].count && missing > ROUNDING * mass;) {
        double rooms[2] = {room_at(margins, i), room_at(margins + 1, j)};
        Entry entry = {i, j, MIN(missing, MIN(rooms[0], rooms[1]))};
        TRY(buffer_append(entries, &entry, sizeof entry, error));
        margins[0].sums[i] += entry.mass;
        margins[1].sums[j] += entry.mass;
        missing -= entry.mass;
        i += rooms[0] <= rooms[1];
        j += rooms[1] < rooms[0];
    }
    return OTIS_OK;
}

/* Adds up the entries at each place, and drops those of no mass. */
static void merge(Buffer *entries) {
    Plan plan = plan_in(entries);
    plan_sort(plan);
    Entry *next = plan.entries;
    for (const Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++) {
        if (next > plan.entries && next[-1].row == entry->row && next[-1].col == entry->col)
            next[-1].mass += entry->mass;
        else if (entry->mass > 0)
            *next++ = *entry;
    }
    entries->size = (next - plan.entries) * (int64_t)sizeof(Entry);
}

otis_code initial_plan_build(const Task *task, const Subset sides[2], Buffer *entries,
                             otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    Side margins[2];
    for (int side = 0; side < 2; side++) {
        margins[side].count = sides[side].count;
        TRY(task_weights(task, sides[side], task_total(task, side), &pool, &margins[side].weights,
                         error));
        ALLOCATE(&pool, margins[side].sums, sides[side].count, error);
    }
    for (int32_t j = 0; task->comparison.settings.semi_relaxed && j < sides[1].count; j++)
        margins[1].weights[j] = INFINITY;
    TRY(renumber(task, sides, &pool, entries, error));
    scale_down(plan_in(entries), margins, task_mass(task));
    TRY(fill_up(entries, margins, task_mass(task), error));
    merge(entries);
    return OTIS_OK;
}
