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
    if (cells > FEWEST_FOR_SLAB)
        ALLOCATE(&gradient->pool, gradient->slab, SLAB_SIZE, error);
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
static const double *add_terms(Gradient *gradient, const Problem *problem, int32_t entries,
                               int term, double sign, const double *base, double *out) {
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    bool square = problem->loss.kind == OTIS_LOSS_SQUARE;
    double *left = gradient->lines;
    double *right = left + BATCH * padded(x->size);
    for (int32_t k = 0; k < entries; base = out) {
        int depth = 0;
        for (; k < entries && depth < BATCH; k++) {
            if (sign * gradient->amount[k] <= 0)
                continue;
            double mass = sign * gradient->amount[k];
            double factor = square ? sqrt(mass) : mass;
            scale_row(term ? x->transposed : x->structure, x->size, gradient->to[k], factor,
                      left + depth * padded(x->size));
            scale_row(term ? y->transposed : y->structure, y->size, gradient->from[k], factor,
                      right + depth * padded(y->size));
            depth++;
        }
        gradient->kernels->combine(
            &(Combination){.term = square ? TERM_SQUARED : TERM_ABSOLUTE,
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

/* The direct Q of KL, for which there is no kernel. It only ever ends a descent. */
static void add_kl_terms(const Gradient *gradient, const Problem *problem, int32_t entries,
                         const double *base, double *out) {
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    int terms = count_terms(problem);
    for (int64_t i = 0; i < x->size; i++) {
        for (int64_t j = 0; j < y->size; j++) {
            double sum = 0;
            for (int term = 0; term < terms; term++) {
                const double *c = (term ? x->transposed : x->structure) + i * padded(x->size);
                const double *d = (term ? y->transposed : y->structure) + j * padded(y->size);
                for (int32_t k = 0; k < entries; k++)
                    sum += gradient->amount[k] *
                           kl_of(c[gradient->to[k]], d[gradient->from[k]], problem->loss.zero);
            }
            int64_t cell = i * padded(y->size) + j;
            out[cell] = (base ? base[cell] : 0) + 2 * problem->alpha / terms * sum;
        }
    }
}

/* out += factor row */
static void add_row(const double *matrix, int32_t size, int64_t row, double factor,
                    double *restrict out) {
    for (int64_t k = 0; k < padded(size); k++)
        out[k] += factor * matrix[row * padded(size) + k];
}

/* Adds the terms in i or j alone, for the marginals p and r that `lines` holds end to end. */
static void add_marginal_terms(Gradient *gradient, const Problem *problem, const double *base,
                               double *out) {
    int32_t rows = problem->x->size;
    int32_t cols = problem->y->size;
    const double *p = gradient->lines;
    const double *r = p + padded(rows);
    double *left = gradient->lines + padded(rows) + padded(cols);
    double *right = left + 2 * padded(rows);
    memset(left, 0, 2 * (padded(rows) + padded(cols)) * sizeof *left);
    for (int32_t i = 0; i < rows; i++) {
        left[padded(rows) + i] = 1;
        if (p[i] != 0)
            add_row(problem->factors->of_rows, rows, i, p[i], left);
    }
    for (int32_t j = 0; j < cols; j++) {
        right[j] = 1;
        if (r[j] != 0)
            add_row(problem->factors->of_cols, cols, j, r[j], right + padded(cols));
    }
    gradient->kernels->combine(&(Combination){.term = TERM_PRODUCT,
                                              .rows = rows,
                                              .cols = cols,
                                              .depth = 2,
                                              .left = left,
                                              .right = right,
                                              .scale = problem->alpha,
                                              .base = base,
                                              .out = out});
}

static void sum_marginals(Gradient *gradient, const Problem *problem, int32_t entries) {
    double *p = gradient->lines;
    double *r = p + padded(problem->x->size);
    memset(p, 0, (padded(problem->x->size) + padded(problem->y->size)) * sizeof *p);
    for (int32_t k = 0; k < entries; k++) {
        p[gradient->to[k]] += gradient->amount[k];
        r[gradient->from[k]] += gradient->amount[k];
    }
}

/* out = base + Q(S) for the listed move S. */
static void add_move(Gradient *gradient, const Problem *problem, int32_t entries,
                     const double *base, double *out) {
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    int terms = count_terms(problem);
    if (problem->direct && problem->loss.kind == OTIS_LOSS_KL) {
        add_kl_terms(gradient, problem, entries, base, out);
        return;
    }
    if (problem->direct && entries > 0) {
        for (int pass = 0; pass < 2 * terms; pass++)
            base = add_terms(gradient, problem, entries, pass / 2, pass % 2 ? -1 : 1, base, out);
        return;
    }
    const double *crossed[2] = {y->structure, y->transposed};
    if (problem->factors) {
        memcpy(crossed, problem->factors->crossed, sizeof crossed);
        sum_marginals(gradient, problem, entries);
        add_marginal_terms(gradient, problem, base, out);
        base = out;
    }
    int32_t changed = number_rows(gradient, x->size, entries);
    for (int term = 0; term < terms; term++) {
        memset(gradient->moved, 0, changed * padded(y->size) * sizeof(double));
        gradient->kernels->add_rows(entries, gradient->to, gradient->from, gradient->amount,
                                    crossed[term], y->size, gradient->moved);
        gradient->kernels->combine(&(Combination){.term = TERM_PRODUCT,
                                                  .rows = x->size,
                                                  .cols = y->size,
                                                  .depth = changed,
                                                  .left = term ? x->transposed : x->structure,
                                                  .picks = gradient->changed_rows,
                                                  .right = gradient->moved,
                                                  .scale = -4 * problem->alpha / terms,
                                                  .base = term ? out : base,
                                                  .slab = gradient->slab,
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

void gradient_add(Gradient *gradient, const Problem *problem, Plan plan, const double *base) {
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

void gradient_at(Gradient *gradient, const Problem *problem, Plan plan) {
    gradient_add(gradient, problem, plan, problem->cost);
}

/* The crossed terms are (C' a) (h(D)' b)' and (C a) (h(D) b)'. */
void gradient_at_product(Gradient *gradient, const Problem *problem) {
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    int64_t stride = padded(y->size);
    memcpy(gradient->lines, x->weights, padded(x->size) * sizeof(double));
    memcpy(gradient->lines + padded(x->size), y->weights, stride * sizeof(double));
    add_marginal_terms(gradient, problem, problem->cost, gradient->current);
    double *right = memset(gradient->lines, 0, 2 * stride * sizeof(double));
    for (int term = 0; term < 2; term++)
        for (int32_t j = 0; j < y->size; j++)
            add_row(problem->factors->crossed[1 - term], y->size, j, y->weights[j],
                    right + term * stride);
    gradient->kernels->combine(&(Combination){.term = TERM_PRODUCT,
                                              .rows = x->size,
                                              .cols = y->size,
                                              .depth = 2,
                                              .left = x->reach,
                                              .right = right,
                                              .scale = -2 * problem->alpha,
                                              .base = gradient->current,
                                              .out = gradient->current});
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
