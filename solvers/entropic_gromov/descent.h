/* Mirror descent on the cost G, whose plan is Sinkhorn's. The plain step replaces G by the gradient
 * at that plan. A short enough part of it always lowers the regularised objective, and no step that
 * raises it is taken, so the descent cannot cycle. The functions are collective. */
#pragma once

#include "solvers/entropic/sinkhorn.h"
#include "solvers/entropic_gromov/anderson.h"

/* The objective, in some coordinates. */
typedef struct {
    int64_t length;
    int64_t room;          /* of each array, which is no less */
    const RowShare *share; /* over which the coordinates are spread; or NULL */
    int depth;             /* steps to remember */
    double eps;

    /* Sets the plan, the residual, the objective, its noise and the misfit, for the cost. */
    otis_code (*evaluate)(void *context, Iterate *at, SinkhornSettings settings, otis_error *error);
    void *context;
} Landscape;

/* A workspace. {0} is empty. */
typedef struct {
    Anderson anderson;
    Landscape landscape;
    Iterate here;
    Iterate trial;
    double reach; /* of an extrapolation */
    Scratch arrays;
} Descent;

/* Then write `here.cost`. `all` are the processes, even if the coordinates are not spread. */
otis_code descent_reset(Descent *descent, Landscape landscape, const RowShare *all,
                        otis_error *error);

/* For a cost that has nothing to do with the steps so far. */
void descent_forget(Descent *descent);

otis_code descent_evaluate(Descent *descent, double tol, bool warm, otis_error *error);

typedef struct {
    int64_t taken;
    int64_t limit;
    bool cut_short;
    bool converged; /* unless cut short: false if the last run stalled far from a fixed point */
} Steps;

/* From `here`, which has been evaluated, until the plain step would move the plan by at most
 * `goal`, or no step gains more than rounding. Sinkhorn is left with the plan of `here`. */
otis_code descent_run(Descent *descent, double goal, Steps *steps, otis_error *error);

/* max |x - y| / eps, with NULL for 0. */
double descent_gap(const Landscape *landscape, const double *x, const double *y);

/* What the marginals may be off by, for a residual or a move of this size to be seen clearly. */
double descent_tol(double size);

void descent_free(Descent *descent);
