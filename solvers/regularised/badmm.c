/* Bregman ADMM (Wang and Banerjee 2014), with two plans that a multiplier L draws together:
 *
 *     Z1 = Z2 exp(-(cost + L) / rho), with its rows scaled to a
 *     Z2 = Z1 exp(L / rho), with its columns scaled to b
 *     L += rho (Z1 - Z2) / w
 *
 * They have w = 1, for points of mass 1. Here w_ij = max(min(a_i, b_j), Z1_ij, Z2_ij), or else the
 * multiplier would move the more slowly the more points there are. */
#include <math.h>
#include <string.h>

#include "solvers/regularised/gap.h"
#include "solvers/regularised/methods.h"

/* Z2 stays above exp(-DEPTH) a b', so that a pair that was given up can come back. */
static const double DEPTH = 60;

/* rho is doubled or halved when one part of the gap is this many times the other. */
static const double IMBALANCE = 3;

typedef struct {
    Search *search;
    double rho;
    double *excess; /* these four are matrices */
    double *first;
    double *log_second;
    double *multiplier; /* over rho */

    double *row_logs; /* of the scalings */
    double *col_logs;
    double *peaks; /* the rest are by column */
    double *sums;
    double *first_sums;
    double *log_b;
    double *spare;
    double *base;      /* the potentials that the excess is above */
    double *potential; /* the sum of rho col_logs over `summed` iterations */
    int64_t summed;

    int64_t period; /* between two changes of rho */
    int64_t due;
    double factor; /* of its last change */
} Admm;

static otis_code set_up(Admm *admm, Search *search, otis_error *error) {
    const Entropic *problem = search->problem;
    double rho = problem->eps > 0 ? problem->eps : search->usual_excess;
    rho = MIN(MAX(rho, 1e-6 * search->usual_excess), search->largest_excess);
    *admm = (Admm){search, rho, .period = 10, .due = 20};
    int64_t size = search->rows * search->stride;
    TRY(search_matrices(search, 4, &admm->excess, error));
    admm->first = admm->excess + size;
    admm->log_second = admm->first + size;
    admm->multiplier = admm->log_second + size;
    double **vectors[] = {&admm->col_logs, &admm->peaks, &admm->sums, &admm->first_sums,
                          &admm->log_b,    &admm->spare, &admm->base, &admm->potential};
    for (int k = 0; k < COUNT_OF(vectors); k++)
        ALLOCATE(&search->work->pool, *vectors[k], search->stride, error);
    ALLOCATE(&search->work->pool, admm->row_logs, search->rows, error);
    for (int32_t j = 0; j < search->cols; j++) {
        admm->log_b[j] = log(problem->b[j]);
        admm->base[j] = search->v[j];
    }
    for (int32_t i = 0; i < search->rows; i++) {
        const double *cost;
        TRY(search_row(search, i, &cost, error));
        double log_a = log(problem->a[i]);
        for (int32_t j = 0; j < search->cols; j++) {
            admm->excess[i * search->stride + j] = cost[j] - search->u[i] - search->v[j];
            admm->log_second[i * search->stride + j] = log_a + admm->log_b[j];
        }
    }
    return OTIS_OK;
}

/* Leaves in `spare` the logarithm of Z1 exp(L / rho), less `offsets`. L cancels. */
static double *unscaled_second(const Admm *admm, int32_t i, const double *offsets) {
    const double *excess = admm->excess + i * admm->search->stride;
    const double *log_second = admm->log_second + i * admm->search->stride;
    double *restrict out = admm->spare;
    double inverse = 1 / admm->rho;
    double row_log = admm->row_logs[i];
    for (int32_t j = 0; j < admm->search->cols; j++)
        out[j] = log_second[j] - excess[j] * inverse + row_log - offsets[j];
    return out;
}

/* Row i of Z1, and its part in the peaks of the columns of Z2. */
static void scale_row(Admm *admm, int32_t i) {
    const Search *search = admm->search;
    const double *multiplier = admm->multiplier + i * search->stride;
    double *restrict first = admm->first + i * search->stride;
    admm->row_logs[i] = 0;
    const double *logs = unscaled_second(admm, i, multiplier);
    double peak = -INFINITY;
#pragma omp simd reduction(max : peak)
    for (int32_t j = 0; j < search->cols; j++)
        peak = MAX(peak, logs[j]);
    double scale = search->problem->a[i] / search_exponentials(search, logs, peak, first);
    double row_log = admm->row_logs[i] = log(scale) - peak;
    double *peaks = admm->peaks;
    double *sums = admm->first_sums;
#pragma omp simd
    for (int32_t j = 0; j < search->cols; j++) {
        first[j] *= scale;
        sums[j] += first[j];
        peaks[j] = MAX(peaks[j], logs[j] + multiplier[j] + row_log);
    }
}

static void scale_columns(Admm *admm) {
    const Search *search = admm->search;
    double *restrict sums = memset(admm->sums, 0, search->cols * sizeof *sums);
    for (int32_t i = 0; i < search->rows; i++) {
        double *row = unscaled_second(admm, i, admm->peaks);
        search_exponentials(search, row, 0, row);
        for (int32_t j = 0; j < search->cols; j++)
            sums[j] += row[j];
    }
    for (int32_t j = 0; j < search->cols; j++) {
        admm->col_logs[j] = admm->log_b[j] - log(sums[j]) - admm->peaks[j];
        admm->potential[j] += admm->rho * admm->col_logs[j];
        admm->peaks[j] = -admm->col_logs[j];
    }
    admm->summed++;
}

/* Row i of Z2 and of L. */
static void update_row(Admm *admm, int32_t i) {
    const Search *search = admm->search;
    const double *first = admm->first + i * search->stride;
    const double *b = search->problem->b;
    const double *log_b = admm->log_b;
    double *log_second = admm->log_second + i * search->stride;
    double *multiplier = admm->multiplier + i * search->stride;
    const double *logs = unscaled_second(admm, i, admm->peaks);
    double *second = admm->sums;
    search_exponentials(search, logs, 0, second);
    double a = search->problem->a[i];
    double floor = log(a) - DEPTH;
#pragma omp simd
    for (int32_t j = 0; j < search->cols; j++) {
        double lighter = MIN(a, b[j]);
        double larger = MAX(first[j], second[j]);
        double lowest = floor + log_b[j];
        multiplier[j] += (first[j] - second[j]) / MAX(lighter, larger);
        log_second[j] = MAX(logs[j], lowest);
    }
}

static otis_code iterate(Admm *admm, otis_error *error) {
    Search *search = admm->search;
    for (int32_t j = 0; j < search->cols; j++) {
        admm->peaks[j] = -INFINITY;
        admm->first_sums[j] = 0;
    }
    for (int32_t i = 0; i < search->rows; i++) {
        TRY(poll_caller(i % ROW_GROUP == 0 ? search->poll : NULL, error));
        scale_row(admm, i);
    }
    scale_columns(admm);
    for (int32_t i = 0; i < search->rows; i++)
        update_row(admm, i);
    search->iterations++;
    search->error = 0;
    for (int32_t j = 0; j < search->cols; j++)
        search->error += fabs(admm->first_sums[j] - search->problem->b[j]);
    return OTIS_OK;
}

/* <cost - u - v, Z1>, for the best potentials. */
static otis_code measure_slack(const Admm *admm, double *slack, otis_error *error) {
    Search *search = admm->search;
    *slack = 0;
    for (int32_t i = 0; i < search->rows; i++) {
        const double *cost;
        const double *first = admm->first + i * search->stride;
        TRY(search_row(search, i, &cost, error));
        for (int32_t j = 0; j < search->cols; j++)
            *slack += first[j] > 0 ? first[j] * (cost[j] - search->u[i] - search->v[j]) : 0;
    }
    return OTIS_OK;
}

/* The gap is the slack of Z1, which a small rho takes off sooner, and the cost of rounding it,
 * which a large one does. Each reversal doubles the wait for the next change, so rho settles. */
static void tend_rho(Admm *admm, double slack, double gap) {
    const Search *search = admm->search;
    double rounding = fabs(gap - slack);
    double factor = slack > IMBALANCE * rounding ? 0.5 : rounding > IMBALANCE * slack ? 2 : 1;
    double rho = factor * admm->rho;
    if (search->iterations < admm->due || factor == 1 || rho < 1e-305 ||
        rho > search->largest_excess)
        return;
    admm->period *= factor * admm->factor == 1 ? 2 : 1;
    admm->due = search->iterations + admm->period;
    admm->factor = factor;
    admm->rho = rho;
    for (int64_t k = 0; k < search->rows * search->stride; k++)
        admm->multiplier[k] /= factor;
}

/* The scalings swing about the potentials, so their mean gives the better bound. */
static otis_code raise_bound(Admm *admm, Gap *gap, otis_error *error) {
    for (int32_t j = 0; j < admm->search->cols; j++) {
        gap->v[j] = admm->base[j] + admm->potential[j] / (double)admm->summed;
        admm->potential[j] = 0;
    }
    admm->summed = 0;
    return gap_raise(gap, error);
}

otis_code badmm_solve(Search *search, SinkhornReport *report, otis_error *error) {
    Admm admm;
    Gap gap;
    TRY(set_up(&admm, search, error));
    TRY(gap_begin(&gap, search, error));
    for (;;) {
        TRY(iterate(&admm, error));
        if (!gap_is_due(&gap))
            continue;
        TRY(raise_bound(&admm, &gap, error));
        double slack;
        TRY(measure_slack(&admm, &slack, error));
        TRY(search_adopt(search, admm.first, error));
        TRY(gap_judge(&gap, report, error));
        if (report->status == OTIS_CONVERGED || search_is_spent(search))
            return OTIS_OK;
        tend_rho(&admm, slack, report->value - gap.bound);
    }
}
