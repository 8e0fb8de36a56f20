#include "solvers/entropic_gromov/descent.h"

#include <float.h>
#include <math.h>

/* Steps in a row that gain only rounding, and do not halve the residual either. */
enum { PATIENCE = 60 };

/* After a cost has changed by more than so many eps, the last potentials are of no use. */
static const double LONGEST_WARM_STEP = 300;

/* The default of exact GW. A smaller gap is lost in the rounding of the objective. */
static const double FINEST_GAP = 1e-6;

/* Looser steps cost more in number than they save in passes. */
static const double CLARITY = 100;
static const double LOOSEST_TOL = 3e-3;

double descent_tol(double size) {
    return MAX(MIN(size / CLARITY, LOOSEST_TOL), LEAST_MARGINAL_ERROR);
}

otis_code descent_reset(Descent *descent, Landscape landscape, const RowShare *all,
                        otis_error *error) {
    int64_t room = landscape.room;
    double *reals;
    TRY(reserve_reals(all, &descent->arrays, &reals, 6 * room, error));
    descent->landscape = landscape;
    descent->reach = 0;
    descent->here = (Iterate){reals, reals + room, .residual = reals + 2 * room};
    descent->trial = (Iterate){reals + 3 * room, reals + 4 * room, .residual = reals + 5 * room};
    return share_agree(all,
                       anderson_reset(&descent->anderson, landscape.length, landscape.depth,
                                      landscape.share, error),
                       error);
}

void descent_forget(Descent *descent) {
    descent->anderson.count = 0;
    descent->reach = 0;
}

double descent_gap(const Landscape *landscape, const double *x, const double *y) {
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (int64_t k = 0; k < landscape->length; k++)
        largest = MAX(largest, fabs(x[k] - (y ? y[k] : 0)));
    share_max(landscape->share, &largest, 1);
    return largest / landscape->eps;
}

static otis_code evaluate(const Landscape *landscape, Iterate *at, double tol, bool warm,
                          otis_error *error) {
    TRY(landscape->evaluate(landscape->context, at, (SinkhornSettings){tol, .warm = warm}, error));
    REQUIRE(isfinite(at->objective), error,
            "the objective overflows: rescale the weights or the data");
    at->tol = tol;
    return OTIS_OK;
}

otis_code descent_evaluate(Descent *descent, double tol, bool warm, otis_error *error) {
    return evaluate(&descent->landscape, &descent->here, tol, warm, error);
}

typedef struct {
    Descent *descent;
    double goal;
    double damping;
    double tol;
    int refusals; /* in a row */
    bool settled;
    double jump; /* between the cost of `here` and that of the last Sinkhorn, over eps */

    int idle; /* steps since the last that set one of these records */
    double lowest_objective;
    double lowest_misfit;
} Run;

typedef struct {
    double distance; /* of the plans, in L1 */
    double gain;
} Move;

/* A small gain is lost in the error of the objective, and the slopes at both ends tell it instead.
 */
static Move measure(const Run *run) {
    const Landscape *landscape = &run->descent->landscape;
    const Iterate *here = &run->descent->here;
    const Iterate *trial = &run->descent->trial;
    double distance = 0;
    double slopes = 0;
#pragma omp simd reduction(+ : distance, slopes)
    for (int64_t k = 0; k < landscape->length; k++) {
        double change = trial->plan[k] - here->plan[k];
        distance += fabs(change);
        slopes += change * (here->residual[k] + trial->residual[k]);
    }
    double sums[] = {distance, slopes};
    share_sum(landscape->share, sums, 2);
    double gain = here->objective - trial->objective;
    return (Move){sums[0], fabs(gain) > here->noise + trial->noise ? gain : -sums[1] / 2};
}

/* Marginals that are off by e shift the plan by e, and the objective by e times the residual. */
static double tol_to_see(const Run *run, Move move) {
    double misfit = run->descent->here.misfit;
    double of_gain = 3 * fabs(move.gain) / (misfit * run->descent->landscape.eps + DBL_MIN);
    return descent_tol(MAX(MIN(MIN(misfit, move.distance), of_gain), run->goal * run->damping));
}

/* A step along which the curvature is c times the regulariser's is best damped by 1 / c. */
static void accept(Run *run, Move move, double leap) {
    Descent *descent = run->descent;
    Anderson *anderson = &descent->anderson;
    anderson_remember(anderson, &descent->here, &descent->trial);
    double spread = anderson->spread[anderson->newest];
    double curvature = anderson->curvature.at[anderson->newest][anderson->newest];
    run->damping = MIN(1, run->refusals > 0 ? run->damping : 2 * run->damping);
    if (spread > 0 && curvature * run->damping > spread)
        run->damping = MAX(spread / curvature, run->damping / 4);
    if (move.distance <= 2 * descent->here.tol)
        anderson->count = 0;
    descent->reach = MAX(descent->reach, MAX(2 * leap, sqrt(MAX(spread, 0))));
    Iterate left = descent->here;
    descent->here = descent->trial;
    descent->trial = left;
    run->tol = MIN(tol_to_see(run, move), 10 * run->tol);
    run->refusals = 0;
    run->jump = 0;
}

/* An extrapolation is shortened, and then given up. A plain step is shortened. If the loss may be
 * the error of the plan that it starts from, that is solved more closely. */
static otis_code refuse(Run *run, Move move, double leap, otis_error *error) {
    Descent *descent = run->descent;
    run->refusals++;
    if (leap > 0)
        descent->reach = leap / 4;
    else
        run->damping /= 4;
    if (run->refusals >= 2)
        descent->anderson.count = 0;
    run->tol = MIN(run->tol, tol_to_see(run, move));
    if (descent->here.tol <= 10 * run->tol)
        return OTIS_OK;
    bool warm = run->jump < LONGEST_WARM_STEP;
    run->jump = 0;
    return descent_evaluate(descent, run->tol, warm, error);
}

static otis_code take_step(Run *run, otis_error *error) {
    Descent *descent = run->descent;
    Iterate *here = &descent->here;
    Iterate *trial = &descent->trial;
    double leap =
        anderson_propose(&descent->anderson, here, run->damping, descent->reach, trial->cost);
    double jump = descent_gap(&descent->landscape, trial->cost, here->cost);
    double tol = run->tol;
    TRY(evaluate(&descent->landscape, trial, tol, jump + run->jump < LONGEST_WARM_STEP, error));
    run->jump = jump;
    Move move = measure(run);
    bool plain = leap == 0;
    bool still = plain && move.distance <= MAX(run->goal, 2 * here->tol);
    run->settled = still && run->damping == 1 && move.distance <= run->goal && tol <= run->goal;
    if (!(move.gain > 0 || still))
        return refuse(run, move, leap, error);
    accept(run, move, leap);
    return OTIS_OK;
}

static bool has_stalled(Run *run) {
    const Iterate *here = &run->descent->here;
    run->idle++;
    if (here->objective < run->lowest_objective - 2 * here->noise) {
        run->lowest_objective = here->objective;
        run->idle = 0;
    }
    if (here->misfit < run->lowest_misfit / 2) {
        run->lowest_misfit = here->misfit;
        run->idle = 0;
    }
    return run->idle > PATIENCE;
}

/* Where the plan is too sensitive to settle, this asks what the plain step promises: that is the
 * gap of Frank-Wolfe, and is held to the same share of the objective. */
static otis_code check_gap(Run *run, bool *closed, otis_error *error) {
    Descent *descent = run->descent;
    const Landscape *landscape = &descent->landscape;
    const Iterate *here = &descent->here;
    descent->anderson.count = 0;
    anderson_propose(&descent->anderson, here, 1, 0, descent->trial.cost);
    TRY(evaluate(landscape, &descent->trial, descent_tol(run->goal), false, error));
    run->jump = INFINITY;
    double gap = sum_of_products(landscape->length, here->residual, here->plan) -
                 sum_of_products(landscape->length, here->residual, descent->trial.plan);
    share_sum(landscape->share, &gap, 1);
    *closed = gap <= MAX(run->goal, FINEST_GAP) * fabs(here->objective) + here->noise;
    return OTIS_OK;
}

otis_code descent_run(Descent *descent, double goal, Steps *steps, otis_error *error) {
    const Iterate *here = &descent->here;
    Run run = {descent,
               goal,
               .damping = 1,
               .tol = descent_tol(MAX(here->misfit, goal)),
               .lowest_objective = INFINITY,
               .lowest_misfit = INFINITY};
    steps->converged = true;
    while (!run.settled && !(here->misfit <= goal && here->tol <= goal)) {
        if (has_stalled(&run)) {
            TRY(check_gap(&run, &steps->converged, error));
            break;
        }
        steps->cut_short = steps->taken >= steps->limit;
        if (steps->cut_short)
            break;
        steps->taken++;
        TRY(take_step(&run, error));
    }
    if (run.jump == 0)
        return OTIS_OK;
    return descent_evaluate(descent, here->tol, run.jump < LONGEST_WARM_STEP, error);
}

void descent_free(Descent *descent) {
    anderson_free(&descent->anderson);
    scratch_free(&descent->arrays);
}
