/* Regularised transport with any of its methods. They leave their plan in the workspace, where
 * entropic_plan.h finds it. */
#pragma once

#include "core/prepared.h"
#include "solvers/entropic/entropic_plan.h"

/* A workspace, from regularised_workspace. */
typedef struct {
    const struct Minimizer *minimizer; /* for the methods that need one; may be NULL */
    Sinkhorn sinkhorn;
    Buffer weights;
    Buffer entries;
    Pool pool; /* of the last problem, for the methods other than Sinkhorn */
} Regularised;

Regularised regularised_workspace(const Kernels *kernels, int threads);

struct Search;

/* A row of the table of methods. */
typedef struct {
    const char *names[4]; /* its own, then others that users know it by */
    double tol;           /* for a user who names none */

    /* NULL for Sinkhorn, which alone takes any margins, and rows that are shared. */
    otis_code (*solve)(struct Search *search, SinkhornReport *report, otis_error *error);
    bool is_exact; /* it tends to the plan of no regulariser, so it needs no eps */
    bool needs_minimizer;
} Method;

/* NULL is "auto". */
otis_code method_find(const char *name, const Method **method, otis_error *error);

/* For settings whose solver has been found. */
const Method *method_of(const otis_settings *settings);

static inline bool is_regularised(const otis_settings *settings) {
    return settings->eps > 0 || method_of(settings)->is_exact;
}

/* Whether the solver takes a problem whose rows are spread over processes. */
static inline bool regularised_can_share(const otis_settings *settings) {
    return !method_of(settings)->solve;
}

/* The margins that the settings ask for, on these costs and weights. */
Entropic regularised_problem(const otis_settings *settings, Cost cost, const double *a,
                             const double *b);

/* The same for two spaces, whose weights it scales back in the workspace. */
otis_code regularised_problem_of(Regularised *work, const otis_settings *settings, Cost cost,
                                 const Prepared *x, const Prepared *y, Entropic *problem,
                                 otis_error *error);

/* By the solver of the settings. Collective if the problem's rows are shared. */
otis_code regularised_solve(Regularised *work, const Entropic *problem,
                            const otis_settings *settings, const Poll *poll, SinkhornReport *report,
                            otis_error *error);

/* Of the last problem. Its entries are the workspace's, until its next use. */
otis_code regularised_plan(Regularised *work, const Poll *poll, Plan *plan, otis_error *error);

void regularised_free(Regularised *work);
