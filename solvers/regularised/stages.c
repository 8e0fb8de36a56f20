#include "solvers/regularised/stages.h"

#include <math.h>
#include <string.h>

/* The first eps is at least the usual excess over FIRST_SHARPNESS, and each is STAGE_FACTOR times
 * the next. All but the last are solved to EARLY_GOAL. */
static const double FIRST_SHARPNESS = 4;
static const double STAGE_FACTOR = 4;
static const double EARLY_GOAL = 1e-3;

enum { FIRST_PATIENCE = 500 };

/* A stage has stalled if doubling its iterations took less than a tenth off its least error. */
static otis_code climb(Climber climber, Stage *stage, int64_t patience, bool *stalled,
                       otis_error *error) {
    Search *search = stage->search;
    int64_t start = search->iterations;
    TRY(climber.begin(climber.state, stage, error));
    double least = INFINITY;
    for (double earlier = INFINITY;; earlier = least, patience *= 2) {
        stage->pause = MIN(start + patience, search->last_iteration);
        while (!(search->error <= stage->goal) && search->iterations < stage->pause) {
            TRY(climber.advance(climber.state, stage, error));
            least = MIN(search->error, least);
        }
        bool ended = search->error <= stage->goal || search_is_spent(search);
        *stalled = !ended && least > 0.9 * earlier;
        if (ended || *stalled)
            return OTIS_OK;
    }
}

/* Of the potentials, whose rounding is an error of 2^-52 size / eps in the plan. */
static double size_of(const Search *search) {
    double size = search->base_size;
    for (int32_t j = 0; j < search->cols; j++)
        size += search->problem->b[j] * fabs(search->v[j]);
    return size;
}

/* At a small eps the potentials are nearly linear in it. `last` has those of the stage before. */
static void extrapolate(const Search *search, double *last, bool known) {
    for (int32_t j = 0; j < search->cols; j++) {
        double step = known ? (search->v[j] - last[j]) / STAGE_FACTOR : 0;
        last[j] = search->v[j];
        search->v[j] += step;
    }
}

/* A stage stalls if some mass must cross a gap that is wide for its eps. So the way starts again
 * higher up, and heeds that mass. It also stalls if it is just slow, so one that stalls again gets
 * more time. */
otis_code stages_run(Search *search, Climber climber, double eps, Stage *stage, otis_status *status,
                     otis_error *error) {
    *stage = (Stage){search, .eps = eps};
    while (stage->eps < search->usual_excess / FIRST_SHARPNESS)
        stage->eps *= STAGE_FACTOR;
    double early_goal = climber.is_thorough ? search->tol : EARLY_GOAL;
    double stalled_eps = 0;
    int solved = 0; /* stages in a row */
    double *last_v;
    ALLOCATE(&search->work->pool, last_v, search->cols, error);
    for (int64_t patience = FIRST_PATIENCE;;) {
        double last_eps = MAX(eps, 0x1p-30 * size_of(search));
        bool last = stage->eps <= last_eps * (1 + 1e-9);
        stage->eps = last ? last_eps : stage->eps;
        stage->goal = MAX(last ? search->tol : MAX(early_goal, search->tol),
                          0x1p-50 * size_of(search) / stage->eps);
        bool stalled;
        TRY(climb(climber, stage, patience, &stalled, error));
        *status = last && search->error <= stage->goal ? OTIS_CONVERGED : OTIS_ITERATION_LIMIT;
        if (*status == OTIS_CONVERGED || search_is_spent(search))
            return OTIS_OK;
        solved = stalled ? 0 : solved + 1;
        if (!stalled) {
            extrapolate(search, last_v, solved > 1);
            stage->eps /= STAGE_FACTOR;
            continue;
        }
        patience *= stage->eps <= stalled_eps ? 2 : 1;
        stalled_eps = stage->eps;
        early_goal = MIN(early_goal, search->error / 4);
        stage->eps = MAX(stage->eps, MIN(64 * stage->eps, search->largest_excess));
    }
}

/* The kernel is deep enough for a line search to use. */
otis_code stage_measure(const Stage *stage, otis_error *error) {
    Search *search = stage->search;
    Dual *dual = search_dual(search);
    TRY(search_place_dual(search, error));
    TRY(dual_rebuild(dual, stage->eps, 1e-4 * stage->goal, search->poll, error));
    memcpy(search->v, dual->potential, search->cols * sizeof *search->v);
    search->error = dual->here.error;
    return OTIS_OK;
}

/* Sinkhorn's solver, allowed no step, does the rounding and the report. It takes steps only if
 * the plan cannot be rounded without them. */
otis_code stages_solve_entropic(Search *search, Climber climber, SinkhornReport *report,
                                otis_error *error) {
    Stage stage;
    otis_status status;
    TRY(stages_run(search, climber, search->problem->eps, &stage, &status, error));
    Entropic problem = *search->problem;
    problem.eps = stage.eps;
    SinkhornSettings settings = {search->tol / 100, .max_iter = 1, .warm = true};
    Sinkhorn *work = &search->work->sinkhorn;
    TRY(sinkhorn_solve(work, &problem, settings, search->poll, report, error));
    if (status == OTIS_CONVERGED && work->rounding.took_over) {
        settings = (SinkhornSettings){LEAST_MARGINAL_ERROR, .warm = true};
        TRY(sinkhorn_solve(work, &problem, settings, search->poll, report, error));
    }
    report->error = search->error;
    report->status = work->rounding.took_over ? OTIS_ITERATION_LIMIT : status;
    report->passes = search->iterations;
    return OTIS_OK;
}
