#include "solvers/entropic/groups.h"

#include <math.h>
#include <string.h>

#include "core/hash.h"

enum { GROUPS = 64 };

/* A group's padded sums, and a block that ends in its mass. */
static int64_t stride_for(int32_t cols) {
    return padded(cols) + ROW_BLOCK;
}

bool groups_pay(const Dual *dual) {
    const Gibbs *gibbs = &dual->gibbs;
    MarginKind kind = gibbs->problem->col_kind;
    return gibbs->stored && (kind == MARGIN_FIXED || kind == MARGIN_SOFT) &&
           gibbs->problem->row_kind == kind && dual->cols >= ROW_BLOCK * GROUPS &&
           gibbs->blocks >= (int64_t)dual->cols * GROUPS;
}

/* Each group has a landmark, one column from its run of them. */
static int32_t landmark_of(const Dual *dual, int64_t group) {
    int64_t run = dual->cols / GROUPS;
    return (int32_t)(group * dual->cols / GROUPS + (int64_t)(hash_mix(group) % run));
}

/* That of the landmark to which the row sends most, as a share of what that takes. */
static int32_t group_of(const BlockRow *row, const int32_t *landmarks, const double *shares) {
    int32_t best = 0;
    double most = 0;
    for (int32_t group = 0, block = 0; group < GROUPS; group++) {
        while (block < row->count && row->cols[block] + ROW_BLOCK <= landmarks[group])
            block++;
        if (block == row->count || row->cols[block] > landmarks[group])
            continue;
        double sent = row->values[block * ROW_BLOCK + landmarks[group] % ROW_BLOCK] * shares[group];
        best = sent > most ? group : best;
        most = MAX(most, sent);
    }
    return best;
}

/* One thread adds up each group, in order. */
static void sum_groups(const Dual *dual, int32_t *members, double *sums) {
    const Gibbs *gibbs = &dual->gibbs;
    const Pass *plan = &dual->here.pass;
    int32_t rows = gibbs->problem->cost.rows;
    int64_t stride = stride_for(dual->cols);
    int32_t landmarks[GROUPS];
    double shares[GROUPS];
    for (int group = 0; group < GROUPS; group++) {
        int32_t j = landmarks[group] = landmark_of(dual, group);
        shares[group] = plan->scaling[j] / MAX(plan->col_sums[j], 1e-300);
    }
    memset(sums, 0, GROUPS * stride * sizeof *sums);
#pragma omp parallel num_threads(MAX(1, gibbs->threads)) if (gibbs->threads > 1)
    {
#pragma omp for
        for (int32_t i = 0; i < rows; i++)
            members[i] = group_of(gibbs->rows + i, landmarks, shares);
#pragma omp for schedule(dynamic)
        for (int64_t group = 0; group < GROUPS; group++) {
            for (int32_t i = 0; i < rows; i++) {
                if (members[i] != group)
                    continue;
                gibbs->kernels->row_add(gibbs->rows + i, plan->row_scale[i], sums + group * stride);
                sums[(group + 1) * stride - 1] += plan->row_sums[i];
            }
        }
    }
    share_sum(gibbs->problem->share, sums, GROUPS * stride);
}

/* In place, in the lower triangle. A group with no rows gets a pivot of infinity, and so no part.
 */
static void cholesky(double *matrix) {
    for (int64_t i = 0; i < GROUPS; i++) {
        double *row = matrix + i * GROUPS;
        for (int64_t j = 0; j <= i; j++) {
            double rest = row[j];
            for (int64_t k = 0; k < j; k++)
                rest -= row[k] * matrix[j * GROUPS + k];
            row[j] = j < i ? rest / matrix[j * GROUPS + j] : rest > 0 ? sqrt(rest) : INFINITY;
        }
    }
}

static otis_code reserve(Groups *groups, const Dual *dual, double **transposed, int32_t **members,
                         otis_error *error) {
    int64_t stride = stride_for(dual->cols);
    int64_t reals = (2 * GROUPS + 3) * stride + (int64_t)GROUPS * GROUPS;
    TRY(scratch_reserve(&groups->arrays, (void *)&groups->scaled,
                        reals + dual->gibbs.problem->cost.rows, sizeof(double), error));
    *transposed = groups->scaled + GROUPS * stride;
    groups->factor = *transposed + GROUPS * stride;
    groups->inverse_root = groups->factor + (int64_t)GROUPS * GROUPS;
    groups->spare = groups->inverse_root + stride;
    groups->whole_row = (int32_t *)(groups->spare + stride);
    *members = (int32_t *)(groups->scaled + reals);
    for (int32_t block = 0; block * ROW_BLOCK < dual->cols; block++)
        groups->whole_row[block] = block * ROW_BLOCK;
    groups->kernels = dual->gibbs.kernels;
    groups->cols = dual->cols;
    return OTIS_OK;
}

otis_code groups_factor(Groups *groups, const Dual *dual, double reach, otis_error *error) {
    const Entropic *problem = dual->gibbs.problem;
    const Point *here = &dual->here;
    double *transposed = NULL;
    int32_t *members = NULL;
    TRY(share_agree(problem->share, reserve(groups, dual, &transposed, &members, error), error));
    sum_groups(dual, members, groups->scaled);
    int64_t stride = stride_for(dual->cols);
    for (int64_t j = 0; j < dual->cols; j++) {
        groups->inverse_root[j] =
            1 / sqrt(here->pass.col_sums[j] + dual_ground(dual, (int32_t)j, reach));
        for (int64_t group = 0; group < GROUPS; group++)
            transposed[j * GROUPS + group] = groups->scaled[group * stride + j] *=
                here->pass.scaling[j] * groups->inverse_root[j];
    }
    groups->kernels->combine(&(Combination){.term = TERM_PRODUCT,
                                            .rows = GROUPS,
                                            .cols = GROUPS,
                                            .depth = dual->cols,
                                            .left = transposed,
                                            .right = transposed,
                                            .scale = -1,
                                            .out = groups->factor});
    for (int64_t group = 0; group < GROUPS; group++)
        groups->factor[group * (GROUPS + 1)] +=
            groups->scaled[(group + 1) * stride - 1] * (1 + dual_softness(dual, problem->row_kind));
    cholesky(groups->factor);
    return OTIS_OK;
}

void groups_solve(const Groups *groups, double *values) {
    int64_t stride = stride_for(groups->cols);
    double *x = groups->spare;
    for (int32_t j = 0; j < padded(groups->cols); j++)
        x[j] = j < groups->cols ? values[j] * groups->inverse_root[j] : 0;
    BlockRow row = {(int32_t)(padded(groups->cols) / ROW_BLOCK), .cols = groups->whole_row};
    const double *factor = groups->factor;
    double y[GROUPS];
    for (int64_t i = 0; i < GROUPS; i++) {
        row.values = groups->scaled + i * stride;
        y[i] = groups->kernels->row_dot(&row, x, NULL);
        for (int64_t k = 0; k < i; k++)
            y[i] -= factor[i * GROUPS + k] * y[k];
        y[i] /= factor[i * (GROUPS + 1)];
    }
    for (int64_t i = GROUPS - 1; i >= 0; i--) {
        y[i] /= factor[i * (GROUPS + 1)];
        for (int64_t k = 0; k < i; k++)
            y[k] -= factor[i * GROUPS + k] * y[i];
        row.values = groups->scaled + i * stride;
        groups->kernels->row_add(&row, y[i], x);
    }
    for (int32_t j = 0; j < groups->cols; j++)
        values[j] = x[j] * groups->inverse_root[j];
}

void groups_free(Groups *groups) {
    scratch_free(&groups->arrays);
}
