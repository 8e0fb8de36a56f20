#include "solvers/entropic/ascent.h"

#include <math.h>
#include <string.h>

/* In units of eps: the most that a variable moves in any step and in a Newton step, and that it
 * moves before the kernel is built again. */
static const double LONGEST_STEP = 20;
static const double NEWTON_REACH = 5;
static const double MOST_DRIFT = 40;

/* So many Newton steps count as a build, since they too mean that the potentials are far off. */
enum { TRIALS = 4, PASSES_PER_BUILD = 20 };

otis_code ascent_reset(Ascent *ascent, const Entropic *problem, bool warm, otis_error *error) {
    TRY(dual_reset(&ascent->dual, problem, warm, error));
    int64_t size = padded(problem->cost.cols + 2);
    TRY(scratch_reserve(&ascent->arrays, (void *)&ascent->direction, (2 * ASCENT_MEMORY + 2) * size,
                        sizeof(double), error));
    ascent->spare = ascent->direction + size;
    for (int64_t k = 0; k < ASCENT_MEMORY; k++) {
        ascent->steps[k] = ascent->spare + (2 * k + 1) * size;
        ascent->changes[k] = ascent->steps[k] + size;
    }
    ascent->stiff = ascent->stiff && warm;
    return OTIS_OK;
}

static double dot(const Ascent *ascent, const double *x, const double *y) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int32_t j = 0; j <= ascent->dual.cols; j++)
        sum += x[j] * y[j];
    return sum;
}

static void add_multiple(const Ascent *ascent, double scale, const double *x,
                         double *restrict out) {
    for (int32_t j = 0; j <= ascent->dual.cols; j++)
        out[j] += scale * x[j];
}

/* The logarithmic mean of a column's sum and its target makes this Sinkhorn's step. */
static void divide_by_diagonal(const Dual *dual, double *values) {
    const Point *here = &dual->here;
    double stiffness = 1 + dual_softness(dual, dual->gibbs.problem->col_kind);
    double tied = 0;
    for (int32_t j = 0; j < dual->cols; j++) {
        double sum = MAX(here->pass.col_sums[j], 1e-300);
        double target = MAX(here->target[j], 1e-300);
        if (dual_is_tied(here, j)) {
            tied += sum;
            values[j] = 0;
        } else if (sum < 2 * target && target < 2 * sum) {
            values[j] /= stiffness * (sum + target) / 2;
        } else {
            values[j] *= (log(target) - log(sum)) / (target - sum) / stiffness;
        }
    }
    values[dual->cols] /= tied + fabs(here->gradient[dual->cols]) / 2 + 1e-300;
}

static void precondition(const Ascent *ascent, double *values) {
    if (ascent->guess == BY_FACTOR)
        curvature_solve(&ascent->curvature, values);
    else if (ascent->guess == BY_GROUPS)
        groups_solve(&ascent->groups, values);
    else
        divide_by_diagonal(&ascent->dual, values);
}

/* The two loops of L-BFGS (Nocedal 1980). */
static void find_direction(Ascent *ascent) {
    const Dual *dual = &ascent->dual;
    int64_t bytes = (dual->cols + 1) * (int64_t)sizeof(double);
    double *direction = memcpy(ascent->direction, dual->here.gradient, bytes);
    double shares[ASCENT_MEMORY];
    for (int age = 0; age < ascent->count; age++) {
        int k = (ascent->newest + ASCENT_MEMORY - age) % ASCENT_MEMORY;
        shares[age] = dot(ascent, ascent->steps[k], direction) / ascent->products[k];
        add_multiple(ascent, -shares[age], ascent->changes[k], direction);
    }
    precondition(ascent, direction);
    if (ascent->count > 0) {
        const double *change = ascent->changes[ascent->newest];
        precondition(ascent, memcpy(ascent->spare, change, bytes));
        double scale = ascent->products[ascent->newest] / dot(ascent, change, ascent->spare);
        for (int32_t j = 0; j <= dual->cols; j++)
            direction[j] *= scale;
    }
    for (int age = ascent->count - 1; age >= 0; age--) {
        int k = (ascent->newest + ASCENT_MEMORY - age) % ASCENT_MEMORY;
        double share = dot(ascent, ascent->changes[k], direction) / ascent->products[k];
        add_multiple(ascent, shares[age] - share, ascent->steps[k], direction);
    }
    for (int32_t j = 0; j < dual->cols; j++)
        if (dual_is_tied(&dual->here, j))
            direction[j] = direction[dual->cols];
}

static void limit_direction(Ascent *ascent, double stretch) {
    for (int32_t j = 0; j <= ascent->dual.cols; j++)
        ascent->direction[j] =
            MAX(MIN(stretch * ascent->direction[j], LONGEST_STEP), -LONGEST_STEP);
}

static void move_to_trial(Ascent *ascent) {
    Dual *dual = &ascent->dual;
    int k = (ascent->newest + 1) % ASCENT_MEMORY;
    for (int32_t j = 0; j <= dual->cols; j++) {
        ascent->steps[k][j] = dual->trial.shift[j] - dual->here.shift[j];
        ascent->changes[k][j] = dual->here.gradient[j] - dual->trial.gradient[j];
    }
    ascent->products[k] = dot(ascent, ascent->steps[k], ascent->changes[k]);
    bool straight =
        !(ascent->products[k] > 0.02 * fabs(dot(ascent, ascent->steps[k], dual->here.gradient)));
    ascent->stretch = straight ? 4 * MIN(ascent->stretch, 1e20) : 1;
    ascent->count = MIN(ascent->count + !straight, ASCENT_MEMORY - straight);
    ascent->newest = straight ? ascent->newest : k;
    dual_accept(dual);
}

/* Near the top, a gain is lost in the rounding of the objective, and the slopes tell it instead. */
static bool ascends(const Dual *dual, double slope_here, double slope_there) {
    double gain = dual->trial.objective - dual->here.objective;
    double rounding = 1e-12 * (dual->here.pass.mass + fabs(dual->here.objective));
    if (fabs(gain) <= rounding)
        gain = (slope_here + slope_there) / 2;
    return gain > 1e-4 * slope_here && isfinite(dual->trial.error);
}

static otis_code take_plain_step(Ascent *ascent, const Poll *poll, otis_error *error) {
    dual_plain_step(&ascent->dual, ascent->direction);
    limit_direction(ascent, 1);
    TRY(dual_try(&ascent->dual, ascent->direction, 1, poll, error));
    ascent->count = 0;
    move_to_trial(ascent);
    return OTIS_OK;
}

static otis_code take_step(Ascent *ascent, const Poll *poll, otis_error *error) {
    Dual *dual = &ascent->dual;
    find_direction(ascent);
    limit_direction(ascent, ascent->stretch);
    double slope = dot(ascent, dual->here.gradient, ascent->direction);
    double step = 1;
    for (int trial = 0; slope > 0 && trial < TRIALS; trial++) {
        TRY(dual_try(dual, ascent->direction, step, poll, error));
        double slope_there = dot(ascent, dual->trial.gradient, ascent->direction);
        if (ascends(dual, step * slope, step * slope_there)) {
            move_to_trial(ascent);
            return OTIS_OK;
        }
        step *= slope_there < 0 ? MIN(MAX(slope / (slope - slope_there), 0.1), 0.5) : 0.25;
    }
    ascent->factored_error = INFINITY;
    return take_plain_step(ascent, poll, error);
}

static bool has_drifted(const Dual *dual) {
    Range range = {0, 0};
    for (int32_t j = 0; j < dual->cols; j++)
        range = (Range){MIN(range.low, dual->here.shift[j]), MAX(range.high, dual->here.shift[j])};
    return range.high - range.low > MOST_DRIFT;
}

/* Groups are made once the plan is roughly right, and again if it was only just so. */
static bool wants_groups(const Ascent *ascent, double goal) {
    const Dual *dual = &ascent->dual;
    double error = dual->here.error;
    if (ascent->guess == BY_FACTOR || error < 100 * goal || !groups_pay(dual))
        return false;
    return ascent->guess == BY_DIAGONAL
               ? error < 0.3
               : ascent->factored_error > 0.01 && error < ascent->factored_error / 30;
}

/* A factor is made once the steps since the last have cost as much, unless the goal is nearer than
 * that at their rate. */
static otis_code tend_factor(Ascent *ascent, double goal, otis_error *error) {
    const Dual *dual = &ascent->dual;
    double age = (double)(dual->passes - ascent->factored_pass);
    double cost = curvature_cost(dual);
    double fall = log(ascent->factored_error / dual->here.error);
    bool nearly_there =
        age >= 3 && fall < INFINITY && age * log(dual->here.error / goal) < fall * (2 * cost + 10);
    bool due = age >= cost + (ascent->guess == BY_GROUPS ? 10 : 5) ||
               (ascent->stiff && ascent->guess != BY_FACTOR);
    if (dual->gibbs.stored && due && !nearly_there) {
        TRY(curvature_factor(&ascent->curvature, dual, NEWTON_REACH, error));
        ascent->stiff = true;
        ascent->guess = BY_FACTOR;
    } else if (wants_groups(ascent, goal)) {
        TRY(groups_factor(&ascent->groups, dual, NEWTON_REACH, error));
        ascent->guess = BY_GROUPS;
    } else {
        return OTIS_OK;
    }
    ascent->factored_pass = dual->passes;
    ascent->factored_error = dual->here.error;
    ascent->count = 0;
    return OTIS_OK;
}

otis_code ascent_run(Ascent *ascent, Climb climb, const Poll *poll, bool *reached,
                     otis_error *error) {
    Dual *dual = &ascent->dual;
    TRY(dual_rebuild(dual, climb.eps, climb.goal, poll, error));
    ascent->count = 0;
    ascent->stretch = 1;
    ascent->guess = BY_DIAGONAL;
    ascent->factored_pass = dual->passes;
    ascent->factored_error = dual->here.error;
    for (int64_t first_pass = dual->passes;;) {
        const Point *here = &dual->here;
        REQUIRE(here->pass.mass < INFINITY, error,
                "the mass of the plan overflows: raise --rho or the costs");
        double dropped = here->pass.dropped / MAX(here->pass.mass, 1e-280);
        *reached = here->error + 2 * dropped <= climb.goal;
        int64_t effort =
            ascent->guess == BY_FACTOR ? (dual->passes - first_pass) / PASSES_PER_BUILD : 0;
        if (*reached || dual->passes >= climb.last_pass || dual->builds + effort > climb.last_build)
            return OTIS_OK;
        if ((here->error <= climb.goal && dropped > climb.goal / 4) || has_drifted(dual)) {
            TRY(dual_rebuild(dual, climb.eps, climb.goal, poll, error));
            continue;
        }
        TRY(tend_factor(ascent, climb.goal, error));
        TRY(take_step(ascent, poll, error));
    }
}

void ascent_free(Ascent *ascent) {
    dual_free(&ascent->dual);
    groups_free(&ascent->groups);
    curvature_free(&ascent->curvature);
    scratch_free(&ascent->arrays);
}
