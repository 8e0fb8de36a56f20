#include "framework/mapping.h"

#include <math.h>
#include <stdlib.h>

static otis_code check_arguments(const otis_plan *plan, const void *source, int64_t dim,
                                 const void *mapped, otis_error *error) {
    REQUIRE(plan && source && mapped, error, "the plan and both arrays must not be NULL");
    REQUIRE(dim > 0, error, "`dim` is %lld, and must be at least 1", (long long)dim);
    return plan_check(plan, error);
}

otis_code otis_map_reals(const otis_plan *plan, const double *values, int64_t dim, double *mapped,
                         otis_error *error) {
    TRY(check_arguments(plan, values, dim, mapped, error));
    SCOPED(pool_free) Pool pool = {0};
    double *sent;
    ALLOCATE(&pool, sent, plan->rows, error);
    for (int64_t e = 0; e < plan->count; e++)
        sent[plan->row[e]] += plan->mass[e];
    for (int64_t k = 0; k < plan->rows * dim; k++)
        mapped[k] = sent[k / dim] > 0 ? 0 : NAN;
    for (int64_t e = 0; e < plan->count; e++) {
        double share = plan->mass[e] / sent[plan->row[e]];
        for (int64_t k = 0; share > 0 && k < dim; k++)
            mapped[plan->row[e] * dim + k] += share * values[plan->col[e] * dim + k];
    }
    return OTIS_OK;
}

typedef struct {
    int64_t row;
    int64_t label;
    double mass;
} Vote;

static int compare_votes(const void *left, const void *right) {
    const Vote *x = left;
    const Vote *y = right;
    if (x->row != y->row)
        return x->row < y->row ? -1 : 1;
    return (x->label > y->label) - (x->label < y->label);
}

/* `mapped` is one column of a matrix with rows of `dim`. Masses that differ by rounding tie. */
static void count_votes(Vote *votes, int64_t count, int64_t dim, int64_t *mapped) {
    qsort(votes, count, sizeof *votes, compare_votes);
    double most = 0;
    for (int64_t begin = 0, end = 0; begin < count; begin = end) {
        double mass = 0;
        while (end < count && compare_votes(votes + begin, votes + end) == 0)
            mass += votes[end++].mass;
        if (begin > 0 && votes[begin].row != votes[begin - 1].row)
            most = 0;
        if (mass > most * (1 + 1e-12)) {
            most = mass;
            mapped[votes[begin].row * dim] = votes[begin].label;
        }
    }
}

otis_code otis_map_labels(const otis_plan *plan, const int64_t *labels, int64_t dim,
                          int64_t *mapped, otis_error *error) {
    TRY(check_arguments(plan, labels, dim, mapped, error));
    SCOPED(pool_free) Pool pool = {0};
    Vote *votes;
    ALLOCATE(&pool, votes, plan->count, error);
    for (int64_t k = 0; k < plan->rows * dim; k++)
        mapped[k] = -1;
    for (int64_t k = 0; k < dim; k++) {
        for (int64_t e = 0; e < plan->count; e++)
            votes[e] = (Vote){plan->row[e], labels[plan->col[e] * dim + k], plan->mass[e]};
        count_votes(votes, plan->count, dim, mapped + k);
    }
    return OTIS_OK;
}

static otis_code carry_reals(const otis_plan *plan, const double *values, int64_t dim, Pool *pool,
                             const double **mapped, otis_error *error) {
    if (!values)
        return OTIS_OK;
    double *means;
    ALLOCATE(pool, means, size_product(plan->rows, dim), error);
    *mapped = means;
    return otis_map_reals(plan, values, dim, means, error);
}

static otis_code apply_linear_map(const otis_solution *solution, int64_t size, const double *points,
                                  Pool *pool, const double **mapped, otis_error *error) {
    int64_t dim = solution->map_dim;
    double *image;
    ALLOCATE(pool, image, size * dim, error);
    *mapped = image;
    for (const double *point = points; point < points + size * dim; point += dim) {
        for (int64_t k = 0; k < dim; k++, image++) {
            *image = solution->map_shift[k];
            for (int64_t l = 0; l < dim; l++)
                *image += solution->map_matrix[k * dim + l] * point[l];
        }
    }
    return OTIS_OK;
}

/* With this rank's first row as row 0. A plan must have a row, so a rank with none gets one. */
static otis_code list_entries(RowRange own, const otis_solution *solution, Pool *pool,
                              otis_plan *plan, otis_error *error) {
    *plan = solution->plan;
    plan->rows = own.count;
    if (solution->dense_plan) {
        TRY(plan_from_dense(solution->dense_plan, pool, plan, error));
    } else {
        ALLOCATE(pool, plan->row, plan->count, error);
        for (int64_t k = 0; k < plan->count; k++)
            plan->row[k] = solution->plan.row[k] - own.first;
    }
    plan->rows = MAX(1, own.count);
    return OTIS_OK;
}

otis_code mapping_build(const Task *task, const otis_solution *solution, Pool *pool,
                        otis_space *mapped, otis_error *error) {
    const otis_space *a = task_space(task, 0);
    const otis_space *b = task_space(task, 1);
    *mapped = (otis_space){task->own.count, .feature_dim = b->feature_dim,
                           .label_dim = b->label_dim, .coord_dim = b->coord_dim};
    if (solution->map_matrix && task->comparison.settings.use == OTIS_USE_FEATURES)
        return apply_linear_map(solution, a->size, a->features, pool, &mapped->features, error);
    if (solution->map_matrix)
        return apply_linear_map(solution, a->size, a->coords, pool, &mapped->coords, error);
    SCOPED(pool_free) Pool scratch = {0};
    otis_plan entries;
    const otis_plan *plan = &entries;
    TRY(list_entries(task->own, solution, &scratch, &entries, error));
    TRY(carry_reals(plan, b->coords, b->coord_dim, pool, &mapped->coords, error));
    TRY(carry_reals(plan, b->features, b->feature_dim, pool, &mapped->features, error));
    if (!b->labels)
        return OTIS_OK;
    int64_t *labels;
    ALLOCATE(pool, labels, size_product(plan->rows, b->label_dim), error);
    mapped->labels = labels;
    return otis_map_labels(plan, b->labels, b->label_dim, labels, error);
}
