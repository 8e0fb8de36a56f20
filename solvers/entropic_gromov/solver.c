#include "solvers/entropic_gromov/solver.h"

#include <math.h>
#include <string.h>

#include "solvers/entropic_gromov/mass.h"

/* With fewer points on both sides together, exact steps cost too little to be worth saving. */
enum { FEWEST_TO_SKETCH = 16 * MOST_RANK };

/* The goal is so many times the tolerance where both marginals are fixed. Where they may move, the
 * value feels the plan's error that much more. */
static const double BALANCED_LEEWAY = 100;
static const double LOOSEST_GOAL = 1e-2;

/* A sketch is seldom more exact than this share of the residual that it starts from. */
static const double ROUND_GAIN = 1e-3;

/* Axes whose eigenvalues nearly tie turn slowly, and two starts are told apart only this near their
 * ends. */
static const double RACE_GOAL = 3e-4;

typedef struct {
    GromovSolver *work;
    const EntropicGromov *problem;
    GromovSettings settings;
    double goal;
    Steps steps;
} Run;

static bool is_worth_sketching(const EntropicGromov *problem) {
    return is_balanced(problem) && problem->x.size + problem->y.size > FEWEST_TO_SKETCH;
}

static otis_code start_from_plan(const Run *run, otis_error *error) {
    Iterate *here = &run->work->descent.here;
    Plan plan = *run->settings.plan;
    memset(here->plan, 0, plan_cells(run->problem) * sizeof(double));
    for (const Entry *entry = plan.entries; entry < plan.entries + plan.count; entry++)
        here->plan[entry->row * padded(run->problem->y.size) + entry->col] += entry->mass;
    return objective_gradient(&run->work->objective, here->plan, here->cost, error);
}

/* Centres the sketch on the plan of the exact descent, whose gradient has been made its cost. */
static void anchor_at_plan(GromovSolver *work) {
    sketch_reduce(&work->sketch, work->descent.here.plan, work->sketch.anchor.at[0]);
    memset(work->sketched.here.cost, 0, sizeof(Square));
}

static void adopt_sketched_cost(GromovSolver *work) {
    double *cost = work->descent.here.cost;
    sketch_expand(&work->sketch, work->sketched.here.cost, cost, cost);
}

/* Around the product plan, whose U' P V is 0. */
static otis_code set_up_sketch(const Run *run, otis_error *error) {
    GromovSolver *work = run->work;
    Sketch *sketch = &work->sketch;
    TRY(sketch_reset(sketch, &work->objective, error));
    TRY(descent_reset(&work->sketched, sketch_landscape(sketch), run->problem->linear.share,
                      error));
    sketch->base = work->descent.here.cost;
    sketch->plan = work->descent.here.plan;
    sketch->anchor = (Square){0};
    memset(work->sketched.here.cost, 0, sizeof(Square));
    return OTIS_OK;
}

static otis_code try_sketched_cost(GromovSolver *work, const Square *cost, otis_error *error) {
    Descent *exact = &work->descent;
    sketch_expand(&work->sketch, cost->at[0], exact->here.cost, exact->trial.cost);
    return exact->landscape.evaluate(exact->landscape.context, &exact->trial,
                                     (SinkhornSettings){.tol = descent_tol(1)}, error);
}

/* Descends on the sketch from the product plan, and from the aligned start that it holds. It is
 * left at the end with the lower value. */
static otis_code race_product(Run *run, otis_error *error) {
    Descent *sketched = &run->work->sketched;
    Square costs[2] = {0};
    double values[2];
    memcpy(costs + 1, sketched->here.cost, sizeof(Square));
    for (int k = 0; k < 2; k++) {
        memcpy(sketched->here.cost, costs + k, sizeof(Square));
        descent_forget(sketched);
        TRY(descent_evaluate(sketched, descent_tol(1), false, error));
        TRY(descent_run(sketched, MAX(RACE_GOAL, run->goal), &run->steps, error));
        memcpy(costs + k, sketched->here.cost, sizeof(Square));
        values[k] = sketch_value(&run->work->sketch, &sketched->here);
    }
    if (values[0] < values[1]) {
        memcpy(sketched->here.cost, costs, sizeof(Square));
        descent_forget(sketched);
    }
    return OTIS_OK;
}

/* A sharpened start is taken if it is the better one as it stands. */
static otis_code start_from_spectra(Run *run, otis_error *error) {
    GromovSolver *work = run->work;
    TRY(spectral_start(&work->sketch, &work->sketched, run->settings.seed, run->settings.start,
                       error));
    Square soft;
    memcpy(&soft, work->sketched.here.cost, sizeof soft);
    Square sharp = soft;
    bool races = run->settings.start == 0 && is_worth_sketching(run->problem);
    if (!spectral_sharpen(&work->sketch, &sharp))
        return races ? race_product(run, error) : OTIS_OK;
    Iterate *here = &work->descent.here;
    const Iterate *trial = &work->descent.trial;
    TRY(try_sketched_cost(work, &soft, error));
    double to_beat = trial->objective;
    TRY(try_sketched_cost(work, &sharp, error));
    if (trial->objective >= to_beat)
        return OTIS_OK;
    memcpy(here->plan, trial->plan, plan_cells(run->problem) * sizeof(double));
    anchor_at_plan(work);
    return objective_gradient(&work->objective, here->plan, here->cost, error);
}

/* The first cost is the exact descent's, plus that of the sketch if it `sketches`. */
static otis_code start(Run *run, bool sketches, otis_error *error) {
    GromovSolver *work = run->work;
    GromovSettings settings = run->settings;
    bool spectral = !settings.plan && settings.start != PRODUCT_START;
    TRY(settings.plan ? start_from_plan(run, error)
                      : objective_gradient(&work->objective, NULL, work->descent.here.cost, error));
    if (sketches || spectral)
        TRY(set_up_sketch(run, error));
    if (sketches && settings.plan)
        anchor_at_plan(work);
    if (spectral)
        TRY(start_from_spectra(run, error));
    if (spectral && !sketches)
        adopt_sketched_cost(work);
    return OTIS_OK;
}

/* Each round descends on the sketch, takes the exact gradient there, and centres the sketch on it.
 * That goes on for as long as it cuts the exact residual by a good factor. */
static otis_code descend_by_sketches(Run *run, otis_error *error) {
    GromovSolver *work = run->work;
    Iterate *exact = &work->descent.here;
    double misfit = INFINITY;
    for (;;) {
        double goal = MAX(run->goal / 5, ROUND_GAIN * MIN(misfit, 1));
        TRY(descent_evaluate(&work->sketched, descent_tol(misfit / 10), misfit < 100, error));
        TRY(descent_run(&work->sketched, goal, &run->steps, error));
        adopt_sketched_cost(work);
        double tol = descent_tol(goal);
        TRY(descent_evaluate(&work->descent, goal < run->goal ? MIN(tol, run->settings.tol) : tol,
                             true, error));
        if (run->steps.cut_short || exact->misfit <= run->goal || !(exact->misfit < misfit / 3))
            return OTIS_OK;
        misfit = exact->misfit;
        add_scaled(plan_cells(run->problem), 1, exact->residual, exact->cost);
        anchor_at_plan(work);
    }
}

/* Without features the shape does not depend on the mass, and one turn of each is enough. */
static otis_code descend_with_mass(Run *run, double *mass, otis_error *error) {
    GromovSolver *work = run->work;
    bool fused = run->problem->alpha < 1;
    double goal = fused ? LOOSEST_GOAL : run->goal;
    for (double change = INFINITY;;) {
        TRY(descent_run(&work->descent, goal, &run->steps, error));
        double next = mass_improve(&work->objective, *mass);
        double before = change;
        change = fabs(log(next / *mass));
        *mass = next;
        bool only_rounding = change < 1e-6 && change >= before;
        bool settled = goal == run->goal && (change <= goal || only_rounding);
        if (!fused || settled || next == 0 || run->steps.cut_short)
            return OTIS_OK;
        goal = MAX(run->goal, MIN(goal, change / 10));
        mass_impose(&work->objective, next);
        TRY(descent_evaluate(&work->descent, descent_tol(goal), true, error));
    }
}

static otis_code descend(Run *run, double *mass, otis_error *error) {
    GromovSolver *work = run->work;
    bool sketches = is_worth_sketching(run->problem);
    TRY(start(run, sketches, error));
    TRY(sketches ? descend_by_sketches(run, error)
                 : descent_evaluate(&work->descent, descent_tol(1), false, error));
    TRY(is_unbalanced(run->problem) ? descend_with_mass(run, mass, error)
                                    : descent_run(&work->descent, run->goal, &run->steps, error));
    if (work->descent.here.tol <= run->settings.tol)
        return OTIS_OK;
    return descent_evaluate(&work->descent, run->settings.tol, true, error);
}

otis_code gromov_solve(GromovSolver *work, Sinkhorn *sinkhorn, const EntropicGromov *problem,
                       GromovSettings settings, const Poll *poll, SinkhornReport *report,
                       otis_error *error) {
    Objective *objective = &work->objective;
    settings.tol = MAX(settings.tol, LEAST_MARGINAL_ERROR);
    double leeway = is_balanced(problem) ? BALANCED_LEEWAY : 1;
    Run run = {work, problem, settings, MIN(leeway * settings.tol, LOOSEST_GOAL),
               .steps.limit = settings.max_iter > 0 ? settings.max_iter : INT64_MAX};
    TRY(objective_reset(objective, problem, sinkhorn, poll, error));
    TRY(descent_reset(&work->descent, objective_landscape(objective), problem->linear.share,
                      error));
    double mass = mass_at_first(objective);
    if (is_unbalanced(problem))
        mass_impose(objective, mass);
    TRY(descend(&run, &mass, error));
    objective->terms.quadratic = MAX(objective->terms.quadratic, 0);
    const SinkhornReport *last = &objective->report;
    bool converged = run.steps.converged && !run.steps.cut_short;
    *report = (SinkhornReport){converged ? last->status : OTIS_ITERATION_LIMIT, run.steps.taken,
                               last->error, last->eps,
                               .mass = is_unbalanced(problem) ? mass : problem->linear.mass};
    if (is_unbalanced(problem))
        mass_scale_plan(objective, mass);
    gromov_add_up(objective, report);
    return OTIS_OK;
}

void gromov_add_up(const Objective *objective, SinkhornReport *report) {
    report->value = objective->terms.linear + objective->terms.quadratic;
    report->regularised = report->value + objective->terms.entropy;
    if (is_unbalanced(objective->problem))
        mass_add_up(objective, report);
}

double gromov_bytes(int64_t rows, int64_t cols) {
    double dense_kernel = 1.1 * (double)padded(rows) * (double)padded(cols) * sizeof(double);
    double spectra = 5.0 * MOST_RANK * (double)(rows + cols) * sizeof(double);
    return objective_bytes(rows, cols) + MAX(gibbs_bytes(rows, cols), dense_kernel) + spectra;
}

void gromov_free(GromovSolver *work) {
    objective_free(&work->objective);
    descent_free(&work->descent);
    sketch_free(&work->sketch);
    descent_free(&work->sketched);
}
