/* The inexact proximal point method (Xie, Wang, Wang and Zha 2018): each step makes the next plan
 * by a few steps of Sinkhorn on the kernel P exp(-cost / beta). From P = a b', that is the Gibbs
 * kernel at 1 / eps = the sum of 1 / beta over the steps, so P needs no storing and cannot
 * underflow. */
#include <string.h>

#include "solvers/regularised/gap.h"
#include "solvers/regularised/methods.h"

/* beta is at most this many times eps, so that late steps still change the plan. */
static const double MOST_BETA = 20;

/* The first step's goal for the marginals. It falls as eps does. */
static const double FIRST_GOAL = 0.03;

static otis_code take_step(Search *search, double eps, double goal, SinkhornReport *report,
                           otis_error *error) {
    Entropic problem = *search->problem;
    problem.eps = eps;
    SinkhornSettings settings = {goal, search->last_iteration - search->iterations, .warm = true,
                                 .rough = true};
    TRY(sinkhorn_solve(&search->work->sinkhorn, &problem, settings, search->poll, report, error));
    search->iterations += MIN(report->passes, settings.max_iter);
    search->error = report->error;
    return OTIS_OK;
}

otis_code proximal_solve(Search *search, SinkhornReport *report, otis_error *error) {
    Gap gap;
    TRY(gap_begin(&gap, search, error));
    TRY(search_place_dual(search, error));
    double beta = gap_first_parameter(search);
    double eps = beta;
    for (;;) {
        TRY(take_step(search, eps, FIRST_GOAL * (eps / beta), report, error));
        bool last = search_is_spent(search) || eps < MAX(0x1p-100 * beta, 1e-305);
        eps /= 1 + MAX(eps / beta, 1 / MOST_BETA);
        if (!gap_is_due(&gap) && !last)
            continue;
        memcpy(gap.v, report->v, search->cols * sizeof *gap.v);
        TRY(gap_raise(&gap, error));
        TRY(gap_judge(&gap, report, error));
        if (report->status == OTIS_CONVERGED || last)
            return OTIS_OK;
    }
}
