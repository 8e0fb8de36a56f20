/* L-BFGS on the entropic semi-dual (Cuturi and Peyre 2016), which is Sinkhorn's own dual. */
#include <string.h>

#include "solvers/regularised/methods.h"
#include "solvers/regularised/quasi_newton.h"

static otis_code anchor(void *state, const Stage *stage, double *gradient, double *curvature,
                        otis_error *error) {
    const Search *search = state;
    TRY(stage_measure(stage, error));
    memcpy(gradient, search_dual(search)->here.gradient, search->cols * sizeof *gradient);
    memcpy(curvature, search->problem->b, search->cols * sizeof *curvature);
    return OTIS_OK;
}

static otis_code evaluate(void *state, const double *shift, double *gain, double *gradient,
                          otis_error *error) {
    const Search *search = state;
    Dual *dual = search_dual(search);
    TRY(dual_try(dual, shift, 1, search->poll, error));
    *gain = dual->trial.objective - dual->here.objective;
    memcpy(gradient, dual->trial.gradient, search->cols * sizeof *gradient);
    return OTIS_OK;
}

otis_code lbfgs_solve(Search *search, SinkhornReport *report, otis_error *error) {
    Climber climber;
    TRY(quasi_newton_climber(search, (SemiDual){search, anchor, evaluate}, &climber, error));
    return stages_solve_entropic(search, climber, report, error);
}
