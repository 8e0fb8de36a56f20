#include "solvers/gromov/gradient.h"

#include <string.h>

otis_code gradient_reserve(Gradient *gradient, const Problem *problem, otis_error *error) {
    int64_t cells = padded(problem->x->size) * padded(problem->y->size);
    int64_t entries = 2 * ((int64_t)problem->x->size + problem->y->size);
    if (cells <= gradient->cell_capacity && entries <= gradient->entry_capacity)
        return OTIS_OK;
    cells = MAX(cells, gradient->cell_capacity);
    entries = MAX(entries, gradient->entry_capacity);
    gradient_free(gradient);
    ALLOCATE(&gradient->pool, gradient->current, cells, error);
    ALLOCATE(&gradient->pool, gradient->trial, cells, error);
    ALLOCATE(&gradient->pool, gradient->moved, cells, error);
    ALLOCATE(&gradient->pool, gradient->changed_rows, entries, error);
    ALLOCATE(&gradient->pool, gradient->place, entries, error);
    ALLOCATE(&gradient->pool, gradient->to, entries, error);
    ALLOCATE(&gradient->pool, gradient->from, entries, error);
    ALLOCATE(&gradient->pool, gradient->amount, entries, error);
    gradient->cell_capacity = cells;
    gradient->entry_capacity = entries;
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

/* out = base + Q(S) for the listed move S. With symmetric structures, the two terms are one. */
static void add_move(Gradient *gradient, const Problem *problem, int32_t entries,
                     const double *base, double *out) {
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    int32_t changed = number_rows(gradient, x->size, entries);
    int terms = x->transposed == x->structure && y->transposed == y->structure ? 1 : 2;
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

void gradient_at(Gradient *gradient, const Problem *problem, Plan vertex) {
    for (int32_t k = 0; k < vertex.count; k++)
        list_entry(gradient, k, vertex.entries[k], vertex.entries[k].mass);
    add_move(gradient, problem, (int32_t)vertex.count, problem->cost, gradient->current);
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
    *gradient = (Gradient){.kernels = gradient->kernels};
}
