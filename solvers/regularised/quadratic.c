/* min <cost, P> + eps |P|^2 / 2, by its semi-dual (Blondel, Seguy and Rolet 2018). The plan is
 * P_ij = max(u_i + v_j - cost_ij, 0) / eps, with the u_i that gives each row its weight.
 *
 * The stages' eps is the rise of a potential that adds `unit` of mass to a pair. */
#include <math.h>
#include <string.h>

#include "solvers/regularised/methods.h"
#include "solvers/regularised/quasi_newton.h"

typedef struct {
    int32_t col;
    double height; /* v_j - cost_ij over the stage's eps, from the highest of its row */
} Candidate;

typedef struct {
    Search *search;
    double unit;
    Buffer candidates; /* the pairs that a shift within reach can bring into the plan */
    int64_t *starts;   /* of each row's */
    Candidate *row;    /* those in the plan, with their masses over `unit` as heights */
    double *peaks;     /* max_j v_j - cost_ij */
    double *zeros;
    double objective; /* at the anchor */
} Quadratic;

static void quadratic_free(Quadratic *quadratic) {
    buffer_free(&quadratic->candidates);
}

/* Projects row i on its simplex (Michelot 1986): a level rises until the heights above it sum to
 * the weight. Returns how many are, and sets the level. */
static int32_t project(const Quadratic *quadratic, int32_t i, const double *shift, double *level) {
    const Candidate *first = (Candidate *)quadratic->candidates.data + quadratic->starts[i];
    int32_t count = (int32_t)(quadratic->starts[i + 1] - quadratic->starts[i]);
    Candidate *row = quadratic->row;
    double weight = quadratic->search->problem->a[i] / quadratic->unit;
    double peak = -INFINITY;
    for (int32_t k = 0; k < count; k++) {
        row[k] = (Candidate){first[k].col, first[k].height + shift[first[k].col]};
        peak = MAX(peak, row[k].height);
    }
    double depth = weight;
    for (double last = INFINITY; depth < last;) {
        int32_t kept = 0;
        double sum = 0;
        for (int32_t k = 0; k < count; k++) {
            double below = peak - row[k].height;
            row[kept] = row[k];
            sum += below < depth ? below : 0;
            kept += below < depth;
        }
        count = kept;
        last = depth;
        depth = (weight + sum) / count;
    }
    for (int32_t k = 0; k < count; k++)
        row[k].height = depth - (peak - row[k].height);
    *level = peak - depth;
    return count;
}

/* Adds to `counts`, unless that is NULL, the pairs of each column that are in the plan. */
static otis_code sum_rows(const Quadratic *quadratic, const double *shift, double *objective,
                          double *gradient, double *counts, otis_error *error) {
    const Search *search = quadratic->search;
    long double sum = 0;
    for (int32_t j = 0; j < search->cols; j++) {
        gradient[j] = search->problem->b[j];
        sum += gradient[j] * shift[j];
    }
    for (int32_t i = 0; i < search->rows; i++) {
        TRY(poll_caller(i % ROW_GROUP == 0 ? search->poll : NULL, error));
        double level;
        int32_t count = project(quadratic, i, shift, &level);
        double squares = 0;
        for (const Candidate *pair = quadratic->row; pair < quadratic->row + count; pair++) {
            gradient[pair->col] -= quadratic->unit * pair->height;
            squares += pair->height * pair->height;
            if (counts)
                counts[pair->col]++;
        }
        sum -= search->problem->a[i] * level + quadratic->unit * squares / 2;
    }
    *objective = (double)sum;
    return OTIS_OK;
}

static otis_code list_candidates(Quadratic *quadratic, double eps, otis_error *error) {
    Search *search = quadratic->search;
    quadratic->candidates.size = 0;
    for (int32_t i = 0; i < search->rows; i++) {
        const double *cost;
        TRY(search_row(search, i, &cost, error));
        double peak = search->kernels->row_peak(cost, search->v, search->cols);
        double lowest = -(search->problem->a[i] / quadratic->unit + SHIFT_REACH);
        double inverse = 1 / eps;
        int64_t count = 0;
        for (int32_t j = 0; j < search->cols; j++) {
            quadratic->row[count] = (Candidate){j, (search->v[j] - cost[j] - peak) * inverse};
            count += quadratic->row[count].height > lowest;
        }
        TRY(buffer_append(&quadratic->candidates, quadratic->row,
                          count * (int64_t)sizeof(Candidate), error));
        quadratic->starts[i + 1] = quadratic->starts[i] + count;
        quadratic->peaks[i] = peak;
    }
    return OTIS_OK;
}

static otis_code anchor(void *state, const Stage *stage, double *gradient, double *curvature,
                        otis_error *error) {
    Quadratic *quadratic = state;
    Search *search = quadratic->search;
    TRY(list_candidates(quadratic, stage->eps, error));
    memset(curvature, 0, search->cols * sizeof *curvature);
    TRY(sum_rows(quadratic, quadratic->zeros, &quadratic->objective, gradient, curvature, error));
    search->error = 0;
    for (int32_t j = 0; j < search->cols; j++) {
        curvature[j] = quadratic->unit * MAX(curvature[j], 1);
        search->error += fabs(gradient[j]);
    }
    return OTIS_OK;
}

static otis_code evaluate(void *state, const double *shift, double *gain, double *gradient,
                          otis_error *error) {
    const Quadratic *quadratic = state;
    TRY(sum_rows(quadratic, shift, gain, gradient, NULL, error));
    *gain -= quadratic->objective;
    return OTIS_OK;
}

/* Rounds the plan at the anchor, less any masses up to `least` that are small for their row. */
static otis_code take_plan(const Quadratic *quadratic, double eps, double least, double *plan,
                           SinkhornReport *report, otis_error *error) {
    Search *search = quadratic->search;
    memset(plan, 0, search->rows * search->stride * sizeof *plan);
    double squares = 0;
    for (int32_t i = 0; i < search->rows; i++) {
        double level;
        int32_t count = project(quadratic, i, quadratic->zeros, &level);
        search->u[i] = -(quadratic->peaks[i] + eps * level);
        double kept = MIN(least, search->problem->a[i] / count / 2);
        for (const Candidate *pair = quadratic->row; pair < quadratic->row + count; pair++) {
            double mass = quadratic->unit * pair->height;
            plan[i * search->stride + pair->col] = mass > kept ? mass : 0;
            squares += mass * mass;
        }
    }
    TRY(search_adopt(search, plan, error));
    TRY(search_round(search, report, error));
    report->eps = eps / quadratic->unit;
    report->regularised += report->eps * squares / 2;
    return OTIS_OK;
}

otis_code quadratic_solve(Search *search, SinkhornReport *report, otis_error *error) {
    /* A power of two, so that eps keeps its digits. */
    double unit = ldexp(1, -ilogb(MAX(search->rows, search->cols)));
    SCOPED(quadratic_free) Quadratic quadratic = {search, .unit = unit};
    Pool *pool = &search->work->pool;
    double *plan;
    TRY(search_matrices(search, 1, &plan, error));
    ALLOCATE(pool, quadratic.starts, search->rows + 1, error);
    ALLOCATE(pool, quadratic.peaks, search->rows, error);
    ALLOCATE(pool, quadratic.row, search->cols, error);
    ALLOCATE(pool, quadratic.zeros, search->cols, error);
    Climber climber;
    Stage stage;
    otis_status status;
    TRY(quasi_newton_climber(search, (SemiDual){&quadratic, anchor, evaluate}, &climber, error));
    climber.is_thorough = true; /* a light point that is left behind has almost no pull */
    TRY(stages_run(search, climber, search->problem->eps * unit, &stage, &status, error));
    TRY(take_plan(&quadratic, stage.eps, 0, plan, report, error));
    const Rounding *rounding = &search->work->sinkhorn.rounding;
    if (status == OTIS_CONVERGED && rounding->took_over)
        TRY(take_plan(&quadratic, stage.eps, 2 * search->error, plan, report, error));
    report->status = rounding->took_over ? OTIS_ITERATION_LIMIT : status;
    return OTIS_OK;
}
