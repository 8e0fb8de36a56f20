/* Bregman ADMM (Wang and Banerjee 2014), with two plans that a multiplier L draws together:
 *
 *     Z1 = Z2 exp(-(cost + L) / rho), with its rows scaled to a
 *     Z2 = Z1 exp(L / rho), with its columns scaled to b
 *     L += rho (Z1 - Z2) / w
 *
 * They have w = 1, for points of mass 1. Here w_ij = max(min(a_i, b_j), Z1_ij, Z2_ij), or else the
 * multiplier would move the more slowly the more points there are.
 *
 * Most pairs soon have no mass to speak of. So a round of iterations takes only the others, the
 * live ones, and the rest catch up at its end. */
#include <math.h>
#include <string.h>

#include "solvers/regularised/gap.h"
#include "solvers/regularised/methods.h"

/* A pair is live if it has exp(-LIVE_DEPTH) min(a_i, b_j). Z2 stays above exp(-FLOOR_DEPTH) times
 * that, so that a pair that was given up can come back. */
static const double LIVE_DEPTH = 25;
static const double FLOOR_DEPTH = 60;

/* rho is doubled or halved when one part of the gap is this many times the other. */
static const double IMBALANCE = 3;

enum { ROUND_LENGTH = 20 };

typedef struct {
    double excess;
    double log_second;
    double multiplier; /* over rho */
} Pair;

typedef struct {
    Pair pair;
    double first;
    int32_t col;
} Live;

/* A row or a column. */
typedef struct {
    double log_weight;
    double round_sum; /* of the logarithms of its scalings */

    /* The rest is for columns. */
    double base; /* the potential that the excess is above */
    double log_scale;
    double potential; /* the sum of rho log_scale since the last bound */
    double peak;
    double sums[2]; /* of Z1, and of Z2 before it is scaled */
} Line;

typedef struct {
    Search *search;
    double rho;
    Pair *pairs;
    double *plan; /* room for a matrix, which the iterations use by live pair */
    Live *live;
    int64_t *starts; /* of each row's live pairs */
    Line *rows;
    Line *cols;
    double *spare;
    int64_t summed; /* iterations since the last bound */

    int64_t period; /* between two changes of rho */
    int64_t due;
    double factor; /* of its last change */
} Admm;

static double log_lighter(const Admm *admm, int32_t i, int32_t j) {
    return MIN(admm->rows[i].log_weight, admm->cols[j].log_weight);
}

static otis_code set_up(Admm *admm, Search *search, otis_error *error) {
    const Entropic *problem = search->problem;
    *admm = (Admm){search, gap_first_parameter(search), .period = 10, .due = 20};
    int64_t size = search->rows * search->stride;
    TRY(search_matrices(search, 1 + (sizeof(Pair) + sizeof(Live)) / sizeof(double), &admm->plan,
                        error));
    admm->pairs = (Pair *)(admm->plan + size);
    admm->live = (Live *)(admm->pairs + size);
    Pool *pool = &search->work->pool;
    ALLOCATE(pool, admm->starts, search->rows + 1, error);
    ALLOCATE(pool, admm->rows, search->rows, error);
    ALLOCATE(pool, admm->cols, search->cols, error);
    ALLOCATE(pool, admm->spare, search->stride, error);
    for (int32_t j = 0; j < search->cols; j++)
        admm->cols[j] = (Line){log(problem->b[j]), .base = search->v[j]};
    for (int32_t i = 0; i < search->rows; i++) {
        const double *cost;
        TRY(search_row(search, i, &cost, error));
        admm->rows[i].log_weight = log(problem->a[i]);
        for (int32_t j = 0; j < search->cols; j++)
            admm->pairs[i * search->stride + j] =
                (Pair){cost[j] - search->u[i] - search->v[j],
                       .log_second = admm->rows[i].log_weight + admm->cols[j].log_weight};
    }
    return OTIS_OK;
}

/* The logarithm of Z1 exp(L / rho) before the row is scaled. L cancels. */
static double log_step(const Pair *pair, double inverse_rho) {
    return pair->log_second - pair->excess * inverse_rho;
}

/* In the first round all pairs are live. */
static void begin_round(Admm *admm) {
    const Search *search = admm->search;
    double inverse = 1 / admm->rho;
    double *logs = admm->spare;
    Live *live = admm->live;
    for (int32_t i = 0; i < search->rows; i++) {
        const Pair *pairs = admm->pairs + i * search->stride;
        double peak = -INFINITY;
        for (int32_t j = 0; j < search->cols; j++) {
            logs[j] = log_step(pairs + j, inverse) - pairs[j].multiplier;
            peak = MAX(peak, logs[j]);
        }
        for (int32_t j = 0; j < search->cols; j++) {
            double log_first = logs[j] - peak + admm->rows[i].log_weight;
            if (MAX(log_first, pairs[j].log_second) > log_lighter(admm, i, j) - LIVE_DEPTH ||
                search->iterations == 0)
                *live++ = (Live){pairs[j], .col = j};
        }
        admm->starts[i + 1] = live - admm->live;
        admm->rows[i].round_sum = 0;
    }
    for (int32_t j = 0; j < search->cols; j++)
        admm->cols[j].round_sum = 0;
}

/* Row i of Z1, and its part in the peaks of the columns of Z2. */
static void scale_row(Admm *admm, int32_t i) {
    Live *live = admm->live + admm->starts[i];
    int64_t count = admm->starts[i + 1] - admm->starts[i];
    double *logs = admm->plan + admm->starts[i];
    double *row = admm->spare;
    double inverse = 1 / admm->rho;
    double peak = -INFINITY;
    for (int64_t k = 0; k < count; k++) {
        logs[k] = log_step(&live[k].pair, inverse);
        row[k] = logs[k] - live[k].pair.multiplier;
        peak = MAX(peak, row[k]);
    }
    double scale =
        admm->search->problem->a[i] / search_exponentials(admm->search, row, count, peak);
    double log_scale = log(scale) - peak;
    admm->rows[i].round_sum += log_scale;
    for (int64_t k = 0; k < count; k++) {
        Line *col = admm->cols + live[k].col;
        col->sums[0] += live[k].first = scale * row[k];
        live[k].pair.log_second = logs[k] + log_scale;
        col->peak = MAX(col->peak, live[k].pair.log_second);
    }
}

/* Leaves Z2 in `plan`, over the peaks of its columns. */
static void sum_columns(Admm *admm) {
    const Live *live = admm->live;
    int64_t count = admm->starts[admm->search->rows];
    for (int64_t k = 0; k < count; k++)
        admm->plan[k] = live[k].pair.log_second - admm->cols[live[k].col].peak;
    search_exponentials(admm->search, admm->plan, count, 0);
    for (int64_t k = 0; k < count; k++)
        admm->cols[live[k].col].sums[1] += admm->plan[k];
}

/* Row i of Z2 and of L. */
static void update_row(Admm *admm, int32_t i) {
    const Entropic *problem = admm->search->problem;
    for (int64_t k = admm->starts[i]; k < admm->starts[i + 1]; k++) {
        Live *live = admm->live + k;
        const Line *col = admm->cols + live->col;
        double second = admm->plan[k] * problem->b[live->col] / col->sums[1];
        double lighter = MIN(problem->a[i], problem->b[live->col]);
        live->pair.multiplier += (live->first - second) / MAX(lighter, MAX(live->first, second));
        live->pair.log_second = MAX(live->pair.log_second + col->log_scale,
                                    log_lighter(admm, i, live->col) - FLOOR_DEPTH);
    }
}

static otis_code iterate(Admm *admm, otis_error *error) {
    Search *search = admm->search;
    for (Line *col = admm->cols; col < admm->cols + search->cols; col++) {
        col->peak = -INFINITY;
        col->sums[0] = col->sums[1] = 0;
    }
    for (int32_t i = 0; i < search->rows; i++) {
        TRY(poll_caller(i % (8 * ROW_GROUP) == 0 ? search->poll : NULL, error));
        scale_row(admm, i);
    }
    sum_columns(admm);
    search->error = 0;
    for (int32_t j = 0; j < search->cols; j++) {
        Line *col = admm->cols + j;
        col->log_scale = col->log_weight - log(col->sums[1]) - col->peak;
        col->round_sum += col->log_scale;
        col->potential += admm->rho * col->log_scale;
        search->error += fabs(col->sums[0] - search->problem->b[j]);
    }
    for (int32_t i = 0; i < search->rows; i++)
        update_row(admm, i);
    admm->summed++;
    search->iterations++;
    return OTIS_OK;
}

/* A pair that catches up rises at most to where it is just live. */
static void end_round(Admm *admm, int64_t length) {
    const Search *search = admm->search;
    double inverse = (double)length / admm->rho;
    for (int32_t i = 0; i < search->rows; i++) {
        Pair *pairs = admm->pairs + i * search->stride;
        for (int32_t j = 0; j < search->cols; j++) {
            double moved =
                log_step(pairs + j, inverse) + admm->rows[i].round_sum + admm->cols[j].round_sum;
            double top = log_lighter(admm, i, j);
            pairs[j].log_second = MAX(MIN(moved, top - LIVE_DEPTH / 2), top - FLOOR_DEPTH);
        }
        for (int64_t k = admm->starts[i]; k < admm->starts[i + 1]; k++)
            pairs[admm->live[k].col] = admm->live[k].pair;
    }
}

static otis_code run_round(Admm *admm, otis_error *error) {
    const Search *search = admm->search;
    int64_t length = MIN(ROUND_LENGTH, search->last_iteration - search->iterations);
    begin_round(admm);
    for (int64_t k = 0; k < length; k++)
        TRY(iterate(admm, error));
    end_round(admm, length);
    return OTIS_OK;
}

/* Writes Z1 to `plan`. Returns its slack, <cost - u - v, Z1> for the best potentials. */
static double write_first(const Admm *admm) {
    const Search *search = admm->search;
    memset(admm->plan, 0, search->rows * search->stride * sizeof *admm->plan);
    double slack = 0;
    for (int32_t i = 0; i < search->rows; i++) {
        for (int64_t k = admm->starts[i]; k < admm->starts[i + 1]; k++) {
            int32_t j = admm->live[k].col;
            double mass = admm->plan[i * search->stride + j] = admm->live[k].first;
            double reduced = cost_at(&search->problem->cost, i, j) - search->u[i] - search->v[j];
            slack += mass > 0 ? mass * reduced : 0;
        }
    }
    return slack;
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
        admm->pairs[k].multiplier /= factor;
}

/* The scalings swing about the potentials, so their mean gives the better bound. */
static otis_code raise_bound(Admm *admm, Gap *gap, otis_error *error) {
    for (int32_t j = 0; j < admm->search->cols; j++) {
        gap->v[j] = admm->cols[j].base + admm->cols[j].potential / (double)admm->summed;
        admm->cols[j].potential = 0;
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
        TRY(run_round(&admm, error));
        if (!gap_is_due(&gap))
            continue;
        TRY(raise_bound(&admm, &gap, error));
        double slack = write_first(&admm);
        TRY(search_adopt(search, admm.plan, error));
        TRY(gap_judge(&gap, report, error));
        if (report->status == OTIS_CONVERGED || search_is_spent(search))
            return OTIS_OK;
        tend_rho(&admm, slack, report->value - gap.bound);
    }
}
