#include "solvers/gromov/gradient.h"

#include <math.h>
#include <string.h>

enum { BATCH = 64 };

otis_code gradient_reserve_moves(Gradient *gradient, int64_t entries, otis_error *error) {
    if (entries <= gradient->entry_capacity)
        return OTIS_OK;
    REQUIRE(entries <= INT32_MAX, error, "a plan of %lld entries is too dense to start from",
            (long long)entries);
    gradient->entry_capacity = 0;
    pool_free(&gradient->move_pool);
    ALLOCATE(&gradient->move_pool, gradient->to, entries, error);
    ALLOCATE(&gradient->move_pool, gradient->from, entries, error);
    ALLOCATE(&gradient->move_pool, gradient->amount, entries, error);
    gradient->entry_capacity = entries;
    return OTIS_OK;
}

otis_code gradient_reserve(Gradient *gradient, const Problem *problem, otis_error *error) {
    int64_t cells = padded(problem->x->size) * padded(problem->y->size);
    int64_t nodes = padded(problem->x->size) + padded(problem->y->size);
    if (cells <= gradient->cell_capacity && nodes <= gradient->node_capacity)
        return OTIS_OK;
    cells = MAX(cells, gradient->cell_capacity);
    nodes = MAX(nodes, gradient->node_capacity);
    gradient_free(gradient);
    ALLOCATE(&gradient->pool, gradient->current, cells, error);
    ALLOCATE(&gradient->pool, gradient->trial, cells, error);
    ALLOCATE(&gradient->pool, gradient->moved, cells, error);
    ALLOCATE(&gradient->pool, gradient->lines, BATCH * nodes, error);
    ALLOCATE(&gradient->pool, gradient->changed_rows, nodes, error);
    ALLOCATE(&gradient->pool, gradient->place, nodes, error);
    TRY(gradient_reserve_moves(gradient, 2 * nodes + 4, error));
    gradient->cell_capacity = cells;
    gradient->node_capacity = nodes;
    return OTIS_OK;
}

/* Numbers the rows that the move changes, and turns `to` from rows into those numbers. */
static int32_t number_rows(Gradient *gradient, int32_t rows, int32_t entries) {
    int32_t *place = gradient->place;
    memset(place, 0, rows * sizeof *place);
    for (int32_t k = 0; k < entries; k++)
        place[gradient->to[k]] = 1;
    int32_t changed = 0;
    for (int32_t row = 0; row < rows; row++) {
        int32_t is_changed = place[row];
        gradient->changed_rows[changed] = row;
        place[row] = changed;
        changed += is_changed;
    }
    for (int32_t k = 0; k < entries; k++)
        gradient->to[k] = place[gradient->to[k]];
    return changed;
}

/* With symmetric structures, the two terms of Q are one. */
static int count_terms(const Problem *problem) {
    return problem->x->transposed == problem->x->structure &&
                   problem->y->transposed == problem->y->structure
               ? 1
               : 2;
}

static void scale_row(const double *matrix, int32_t size, int64_t row, double factor, double *out) {
    for (int64_t k = 0; k < padded(size); k++)
        out[k] = factor * matrix[row * padded(size) + k];
}

/* Adds one term of the direct Q, for the listed entries of one sign. Returns the next base. */
static const double *add_squares(Gradient *gradient, const Problem *problem, int32_t entries,
                                 int term, double sign, const double *base, double *out) {
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    double *left = gradient->lines;
    double *right = left + BATCH * padded(x->size);
    for (int32_t k = 0; k < entries; base = out) {
        int depth = 0;
        for (; k < entries && depth < BATCH; k++) {
            if (sign * gradient->amount[k] <= 0)
                continue;
            double root = sqrt(sign * gradient->amount[k]);
            scale_row(term ? x->transposed : x->structure, x->size, gradient->to[k], root,
                      left + depth * padded(x->size));
            scale_row(term ? y->transposed : y->structure, y->size, gradient->from[k], root,
                      right + depth * padded(y->size));
            depth++;
        }
        gradient->kernels->combine(
            &(Combination){.term = TERM_SQUARED,
                           .rows = x->size,
                           .cols = y->size,
                           .depth = depth,
                           .left = left,
                           .right = right,
                           .scale = 2 * sign * problem->alpha / count_terms(problem),
                           .base = base,
                           .out = out});
    }
    return base;
}

/* out = base + Q(S) for the listed move S. */
static void add_move(Gradient *gradient, const Problem *problem, int32_t entries,
                     const double *base, double *out) {
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    int terms = count_terms(problem);
    if (problem->direct && entries > 0) {
        for (int pass = 0; pass < 2 * terms; pass++)
            base = add_squares(gradient, problem, entries, pass / 2, pass % 2 ? -1 : 1, base, out);
        return;
    }
    int32_t changed = number_rows(gradient, x->size, entries);
    for (int term = 0; term < terms; term++) {
        memset(gradient->moved, 0, changed * padded(y->size) * sizeof(double));
        gradient->kernels->add_rows(entries, gradient->to, gradient->from, gradient->amount,
                                    term ? y->transposed : y->structure, y->size, gradient->moved);
        gradient->kernels->combine(&(Combination){.term = TERM_PRODUCT,
                                                  .rows = x->size,
                                                  .cols = y->size,
                                                  .depth = changed,
                                                  .left = term ? x->transposed : x->structure,
                                                  .picks = gradient->changed_rows,
                                                  .right = gradient->moved,
                                                  .scale = -4 * problem->alpha / terms,
                                                  .base = term ? out : base,
                                                  .out = out});
    }
}

/* Appends an entry to the move, unless it is 0. Returns the new count. */
static inline int32_t list_entry(Gradient *gradient, int32_t count, Entry entry, double amount) {
    gradient->to[count] = entry.row;
    gradient->from[count] = entry.col;
    gradient->amount[count] = amount;
    return count + (amount != 0);
}

void gradient_at(Gradient *gradient, const Problem *problem, Plan plan) {
    const double *base = problem->cost;
    /* Not the capacity, or the rounding would depend on earlier pairs. */
    int64_t batch = 2 * ((int64_t)problem->x->size + problem->y->size);
    for (int64_t first = 0; first < plan.count; first += batch) {
        int32_t count = (int32_t)MIN(plan.count - first, batch);
        for (int32_t k = 0; k < count; k++)
            list_entry(gradient, k, plan.entries[first + k], plan.entries[first + k].mass);
        add_move(gradient, problem, count, base, gradient->current);
        base = gradient->current;
    }
}

void gradient_try(Gradient *gradient, const Problem *problem, Plan toward, Plan away) {
    /* Until it is written, `trial` serves to pair up the entries that the vertices share. */
    double *dense = gradient->trial;
    int64_t stride = padded(problem->y->size);
    for (Entry *entry = toward.entries; entry < toward.entries + toward.count; entry++)
        dense[entry->row * stride + entry->col] = 0;
    for (Entry *entry = away.entries; entry < away.entries + away.count; entry++)
        dense[entry->row * stride + entry->col] = entry->mass;
    int32_t count = 0;
    for (Entry *entry = toward.entries; entry < toward.entries + toward.count; entry++) {
        double *cell = dense + entry->row * stride + entry->col;
        count = list_entry(gradient, count, *entry, entry->mass - *cell);
        *cell = 0;
    }
    for (Entry *entry = away.entries; entry < away.entries + away.count; entry++)
        count = list_entry(gradient, count, *entry, -dense[entry->row * stride + entry->col]);
    add_move(gradient, problem, count, gradient->current, gradient->trial);
}

void gradient_accept(Gradient *gradient, const Problem *problem, double step) {
    double *restrict current = gradient->current;
    double *restrict trial = gradient->trial;
    if (step == 1) {
        gradient->current = trial;
        gradient->trial = current;
        return;
    }
    for (int64_t k = 0; k < problem->x->size * padded(problem->y->size); k++)
        current[k] += step * (trial[k] - current[k]);
}

void gradient_free(Gradient *gradient) {
    pool_free(&gradient->pool);
    pool_free(&gradient->move_pool);
    *gradient = (Gradient){.kernels = gradient->kernels};
}
