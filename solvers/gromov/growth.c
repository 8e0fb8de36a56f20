#include "solvers/gromov/growth.h"

#include <stdlib.h>

/* A round adds one entry, and one more for every so many that the plan has. */
enum { ENTRIES_PER_EXTRA = 8 };

/* A row and its best column. */
typedef struct {
    double rank;
    int32_t row;
    int32_t col;
} Offer;

typedef struct {
    const Problem *problem;
    Random *random;
    double *row_room;
    double *col_room;
    double *col_bias; /* far below any real difference, or INFINITY for a full column */
    Offer *offers;
    double tie;
    long double left; /* of the mass */
    Plan plan;
} Growth;

static void use_room(double *room, double mass) {
    *room = *room - mass > 1e-13 * *room ? *room - mass : 0;
}

static void place(Growth *growth, int32_t row, int32_t col) {
    bool whole_rows = growth->problem->plans == PLANS_SEMI_RELAXED;
    double mass = MIN(growth->row_room[row], growth->col_room[col]);
    if (mass == 0 || (!whole_rows && growth->left < 1e-13))
        return;
    mass = whole_rows ? mass : MIN(mass, (double)growth->left);
    growth->plan.entries[growth->plan.count++] = (Entry){row, col, mass};
    growth->left -= mass;
    use_room(growth->row_room + row, mass);
    use_room(growth->col_room + col, mass);
    if (growth->col_room[col] == 0)
        growth->col_bias[col] = INFINITY;
}

/* By the gradient that the plan would have if it were scaled up to the whole mass. `structure` is Q
 * of the plan as it is, or NULL. */
static Offer best_offer(const Growth *growth, const double *structure, int32_t row,
                        bool by_regret) {
    const Problem *problem = growth->problem;
    int64_t first = row * padded(problem->y->size);
    double scale = structure ? 1 / (double)(1 - growth->left + 1e-18) : 0;
    double best = INFINITY;
    double second = INFINITY;
    int32_t col = -1;
    for (int32_t j = 0; j < problem->y->size; j++) {
        double score = growth->col_bias[j] + (problem->cost ? problem->cost[first + j] : 0) +
                       (structure ? scale * structure[first + j] : 0);
        double worse = MAX(score, best);
        second = MIN(second, worse);
        col = score < best ? j : col;
        best = MIN(score, best);
    }
    double rank = by_regret && second < INFINITY ? best - second : best;
    return (Offer){rank + growth->tie * random_uniform(growth->random), row, col};
}

static int compare_offers(const void *left, const void *right) {
    const Offer *x = left;
    const Offer *y = right;
    return x->rank != y->rank ? (x->rank > y->rank) - (x->rank < y->rank) : x->row - y->row;
}

static void grow_round(Growth *growth, const double *structure, bool by_regret) {
    Offer *offers = growth->offers;
    int64_t count = 0;
    for (int32_t i = 0; i < growth->problem->x->size; i++) {
        if (growth->row_room[i] > 0) {
            offers[count] = best_offer(growth, structure, i, by_regret);
            count += offers[count].col >= 0;
        }
    }
    int64_t wanted = MIN(count, 1 + growth->plan.count / ENTRIES_PER_EXTRA);
    if (wanted > 8)
        qsort(offers, count, sizeof *offers, compare_offers);
    for (int64_t k = 0; k < wanted; k++) {
        Offer *best = offers + k;
        for (Offer *offer = best + 1; wanted <= 8 && offer < offers + count; offer++)
            best = offer->rank < best->rank ? offer : best;
        place(growth, best->row, best->col);
        *best = offers[k];
    }
}

otis_code growth_plan(Buffer *scratch, Gradient *gradient, const Problem *problem, bool by_regret,
                      Random *random, const Poll *poll, Plan *plan, otis_error *error) {
    int64_t rows = problem->x->size;
    int64_t cols = problem->y->size;
    double *reals;
    TRY(padded_reserve(scratch, 3 * rows + 2 * cols, &reals, error));
    Growth growth = {problem,
                     random,
                     reals,
                     reals + rows,
                     reals + rows + cols,
                     (Offer *)(reals + rows + 2 * cols),
                     .tie = 1e-11 * problem_energy(problem),
                     .left = 1,
                     .plan.entries = plan->entries};
    for (int32_t i = 0; i < rows; i++)
        growth.row_room[i] = problem_row_room(problem, i);
    for (int32_t j = 0; j < cols; j++) {
        growth.col_room[j] = problem_col_room(problem, j);
        growth.col_bias[j] = growth.tie * random_uniform(random);
    }
    int32_t anchor = (int32_t)random_below(random, rows);
    while (growth.row_room[anchor] == 0)
        anchor = (int32_t)((anchor + 1) % rows);
    place(&growth, anchor, MAX(best_offer(&growth, NULL, anchor, false).col, 0));
    for (int64_t counted = 0; counted < growth.plan.count;) {
        Plan added = {growth.plan.count - counted, growth.plan.entries + counted};
        gradient_add(gradient, problem, added, counted > 0 ? gradient->current : NULL);
        counted = growth.plan.count;
        grow_round(&growth, gradient->current, by_regret);
        TRY(poll_caller(poll, error));
    }
    *plan = growth.plan;
    return OTIS_OK;
}
