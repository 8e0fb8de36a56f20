#include "solvers/entropic/sinkhorn.h"

#include <math.h>

#include "solvers/entropic/cost_scale.h"

/* The first eps is at least the usual difference of costs over this, and each is this many times
 * the next. All but the last are solved to this error. */
static const double FIRST_SHARPNESS = 12;
static const double STAGE_FACTOR = 4;
static const double STAGE_GOAL = 5e-3;

enum { BUILDS_OF_A_STAGE = 24, PASSES_TO_TIGHTEN = 300, LONG_CLIMB = 150, MOST_RELAPSES = 16 };

Sinkhorn sinkhorn_workspace(const Kernels *kernels, int threads) {
    return (Sinkhorn){.ascent.dual.gibbs = {kernels, .threads = threads},
                      .rounding.simplex = {kernels, .threads = threads}};
}

/* Below this, exponents would be mostly the rounding of the potentials. */
static double least_eps(const Dual *dual) {
    const Entropic *problem = dual->gibbs.problem;
    double largest = 0;
    for (int32_t i = 0; i < problem->cost.rows; i++)
        if (dual->here.pass.row_scale[i] > 0)
            largest = MAX(largest, fabs(dual->gibbs.peak[i]));
    share_max(problem->share, &largest, 1);
    for (int32_t j = 0; j < dual->cols; j++)
        if (dual->here.pass.col_sums[j] > 0)
            largest =
                MAX(largest, fabs(dual->potential[j] + dual->gibbs.eps * dual->here.shift[j]));
    return 0x1p-46 * largest;
}

/* One problem's way down to its eps. */
typedef struct {
    Climb climb;
    double last_eps;
    double last_goal;
    double early_goal;
    int64_t builds; /* allowed to a stage */
    bool feasible;  /* is known to be */
} Schedule;

static double first_eps(const Entropic *problem) {
    double least = problem->col_kind == MARGIN_FREE ? 0 : cost_scale(problem) / FIRST_SHARPNESS;
    double eps = problem->eps;
    while (eps < least)
        eps *= STAGE_FACTOR;
    return eps;
}

/* Potentials that drift on and on have far to go: some mass must cross a gap that is wide for this
 * eps, or cannot cross at all. So the way starts again higher up, and heeds that mass. */
static otis_code back_up(Sinkhorn *work, Schedule *schedule, const Poll *poll, otis_error *error) {
    if (!schedule->feasible)
        TRY(rounding_check_feasible(&work->rounding, &work->problem, poll, error));
    schedule->feasible = true;
    schedule->climb.eps *= 1000;
    REQUIRE(schedule->climb.eps < 1e305, error, "the potentials overflow: rescale the costs");
    schedule->builds += BUILDS_OF_A_STAGE / 4;
    schedule->last_eps = work->problem.eps;
    schedule->early_goal =
        MAX(MIN(schedule->early_goal, work->ascent.dual.here.error) / 10, schedule->last_goal);
    return OTIS_OK;
}

/* It gives up, and says so, if it has had to back up from the way down again and again. */
static otis_code descend(Sinkhorn *work, Schedule *schedule, const Poll *poll, bool *reached,
                         otis_error *error) {
    const Dual *dual = &work->ascent.dual;
    Climb *climb = &schedule->climb;
    *reached = false;
    for (int relapses = 0;;) {
        bool advanced = *reached;
        bool last = climb->eps <= schedule->last_eps * (1 + 1e-9);
        climb->eps = last ? schedule->last_eps : climb->eps;
        climb->goal = last ? schedule->last_goal : schedule->early_goal;
        climb->last_build = dual->builds + schedule->builds;
        TRY(ascent_run(&work->ascent, *climb, poll, reached, error));
        if (*reached && last)
            return OTIS_OK;
        relapses += advanced && !*reached;
        if (dual->passes >= climb->last_pass || relapses > MOST_RELAPSES) {
            *reached = false;
            return OTIS_OK;
        }
        if (!*reached) {
            TRY(back_up(work, schedule, poll, error));
            continue;
        }
        schedule->last_eps = MAX(work->problem.eps, least_eps(dual));
        climb->eps /= STAGE_FACTOR;
    }
}

/* A side whose weights are all needed is as good as fixed. */
static void simplify(Entropic *problem) {
    long double sums[2] = {0, 0};
    for (int32_t i = 0; i < problem->cost.rows; i++)
        sums[0] += problem->a[i];
    for (int32_t j = 0; j < problem->cost.cols; j++)
        sums[1] += problem->b[j];
    double row_total = (double)sums[0];
    share_sum(problem->share, &row_total, 1);
    if (problem->row_kind == MARGIN_BOUNDED && row_total <= problem->mass * (1 + 1e-14))
        problem->row_kind = MARGIN_FIXED;
    if (problem->col_kind == MARGIN_BOUNDED && sums[1] <= problem->mass * (1 + 1e-14))
        problem->col_kind = MARGIN_FIXED;
}

/* x log(x / y) - x + y */
static double divergence(double x, double y) {
    if (fabs(x - y) < 0.5 * y)
        return x * log1p((x - y) / y) - (x - y);
    return (x > 0 ? x * (log(x) - log(y)) : 0) - x + y;
}

/* On a plan of the optimal form, <cost, P> + eps KL(P | a b') is <P 1, u> + <P' 1, v> + eps
 * (|a| |b| - |P|). The potential of a point that sends nothing may be infinite. */
static void add_up(const Entropic *problem, SinkhornReport *report) {
    bool soft = problem->row_kind == MARGIN_SOFT;
    double of_rows[3] = {0};
    for (int32_t i = 0; i < problem->cost.rows; i++) {
        of_rows[0] += problem->a[i];
        of_rows[1] += report->row_sums[i] > 0 ? report->row_sums[i] * report->u[i] : 0;
        of_rows[2] += soft ? divergence(report->row_sums[i], problem->a[i]) : 0;
    }
    share_sum(problem->share, of_rows, 3);
    double of_cols[3] = {0};
    for (int32_t j = 0; j < problem->cost.cols; j++) {
        of_cols[0] += problem->b[j];
        of_cols[1] += report->col_sums[j] > 0 ? report->col_sums[j] * report->v[j] : 0;
        of_cols[2] += soft ? divergence(report->col_sums[j], problem->b[j]) : 0;
    }
    bool unit =
        problem->row_kind == MARGIN_FIXED && fabs(of_rows[0] * of_cols[0] - report->mass) < 1e-12;
    double penalty = soft ? problem->rho * (of_rows[2] + of_cols[2]) : 0;
    report->value += penalty;
    report->regularised = of_rows[1] + of_cols[1] + report->multiplier * report->mass + penalty +
                          (unit ? 0 : report->eps * (of_rows[0] * of_cols[0] - report->mass));
}

/* For a bounded side that was solved as fixed. Returns what it takes off. */
static double lower_to_zero(const RowShare *share, double *potentials, int32_t count) {
    double highest = -INFINITY;
    for (int32_t k = 0; k < count; k++)
        highest = MAX(highest, potentials[k]);
    share_max(share, &highest, 1);
    for (int32_t k = 0; k < count; k++)
        potentials[k] -= highest;
    return highest;
}

static void take_potentials(Sinkhorn *work, const Entropic *given, SinkhornReport *report) {
    const Entropic *problem = &work->problem;
    const Dual *dual = &work->ascent.dual;
    double eps = dual->gibbs.eps;
    double *u = dual->trial.pass.row_scale;
    double *v = dual->trial.shift;
    for (int32_t i = 0; i < problem->cost.rows; i++) {
        double share = dual->here.pass.row_scale[i] / problem->a[i];
        double peak = dual->gibbs.peak[i];
        u[i] =
            share > 1e-290 ? eps * log(share) - peak : -peak * problem->rho / (problem->rho + eps);
        if (problem->row_kind == MARGIN_BOUNDED)
            u[i] = share > 1e-290 ? MIN(u[i], 0) : 0;
    }
    report->multiplier = dual->potential[dual->cols] + eps * dual->here.shift[dual->cols];
    for (int32_t j = 0; j < dual->cols; j++) {
        v[j] = dual->potential[j] + eps * dual->here.shift[j] - report->multiplier;
        if (problem->col_kind == MARGIN_BOUNDED)
            v[j] = dual_is_tied(&dual->here, j) ? 0 : MIN(v[j], 0);
    }
    if (given->row_kind != problem->row_kind)
        report->multiplier += lower_to_zero(problem->share, u, problem->cost.rows);
    if (given->col_kind != problem->col_kind)
        report->multiplier += lower_to_zero(problem->share, v, dual->cols);
    report->u = u;
    report->v = v;
}

/* Where the mass that is left over would be costly to send, it is made smaller first. */
static otis_code round_plan(Sinkhorn *work, Climb climb, bool reached, const Poll *poll,
                            otis_error *error) {
    Dual *dual = &work->ascent.dual;
    double allowed = 1000 * climb.goal;
    bool cheap;
    TRY(rounding_try(&work->rounding, dual, allowed, poll, &cheap, error));
    climb.last_pass = MIN(climb.last_pass, dual->passes + PASSES_TO_TIGHTEN);
    climb.last_build = INT64_MAX;
    while (!cheap && reached && dual->here.error > LEAST_MARGINAL_ERROR) {
        climb.goal = MAX(dual->here.error / 100, LEAST_MARGINAL_ERROR / 2);
        TRY(ascent_run(&work->ascent, climb, poll, &reached, error));
        TRY(rounding_try(&work->rounding, dual, allowed, poll, &cheap, error));
    }
    return cheap ? OTIS_OK : rounding_route(&work->rounding, dual, poll, error);
}

/* Over a long climb, the rounding of sums leads runs on different numbers of processes apart, and
 * their values agree only as far as the goal. A few more Newton steps make that far enough. */
static otis_code polish(Sinkhorn *work, Climb climb, const Poll *poll, bool *reached,
                        otis_error *error) {
    const Dual *dual = &work->ascent.dual;
    if (!*reached || dual->passes < LONG_CLIMB || !dual->gibbs.stored || climb.goal < 1e-9 ||
        climb.last_pass < INT64_MAX)
        return OTIS_OK;
    Climb further = {climb.eps, climb.goal / 1000, dual->passes + PASSES_TO_TIGHTEN, INT64_MAX};
    TRY(ascent_run(&work->ascent, further, poll, reached, error));
    climb.last_build = INT64_MAX;
    return *reached ? OTIS_OK : ascent_run(&work->ascent, climb, poll, reached, error);
}

static void skip_rounding(Sinkhorn *work) {
    work->rounding.plan = work->ascent.dual.here.pass;
    work->rounding.patch.size = 0;
    work->rounding.value = NAN;
}

otis_code sinkhorn_solve(Sinkhorn *work, const Entropic *problem, SinkhornSettings settings,
                         const Poll *poll, SinkhornReport *report, otis_error *error) {
    const Entropic given = *problem;
    work->problem = given;
    problem = &work->problem;
    simplify(&work->problem);
    TRY(share_agree(problem->share, ascent_reset(&work->ascent, problem, settings.warm, error),
                    error));
    double goal = MAX(settings.tol, LEAST_MARGINAL_ERROR);
    Schedule schedule = {{settings.warm ? problem->eps : first_eps(problem),
                          .last_pass = settings.max_iter > 0 ? settings.max_iter : INT64_MAX},
                         problem->eps,
                         goal,
                         MAX(goal, STAGE_GOAL),
                         BUILDS_OF_A_STAGE,
                         .feasible = problem->row_kind == MARGIN_SOFT};
    bool reached;
    TRY(descend(work, &schedule, poll, &reached, error));
    const Dual *dual = &work->ascent.dual;
    if (settings.rough) {
        skip_rounding(work);
    } else {
        TRY(polish(work, schedule.climb, poll, &reached, error));
        TRY(round_plan(work, schedule.climb, reached, poll, error));
    }
    const Rounding *rounded = &work->rounding;
    reached = reached && (settings.rough || !rounded->took_over);
    *report = (SinkhornReport){
        reached ? OTIS_CONVERGED : OTIS_ITERATION_LIMIT,
        dual->passes,
        dual->here.error,
        dual->gibbs.eps,
        rounded->value,
        .mass = problem->row_kind == MARGIN_SOFT ? dual->here.pass.mass : problem->mass,
        .row_sums =
            settings.rough ? dual->here.pass.row_sums : rounded->row_sums + first_row_of(problem),
        .col_sums = rounded->plan.col_sums};
    take_potentials(work, &given, report);
    add_up(problem, report);
    return OTIS_OK;
}

void sinkhorn_free(Sinkhorn *work) {
    ascent_free(&work->ascent);
    rounding_free(&work->rounding);
}
