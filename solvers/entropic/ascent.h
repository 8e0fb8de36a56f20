/* Climbs the dual at one eps by L-BFGS. Its first guess of the Hessian is Sinkhorn's diagonal, then
 * groups of rows if the plan is blurred, and once those have proved slow a factor of the Hessian
 * itself. A step that does not ascend gives way to Sinkhorn's own, so it converges wherever that
 * does. */
#pragma once

#include "solvers/entropic/curvature.h"
#include "solvers/entropic/groups.h"

enum { ASCENT_MEMORY = 12 };

/* A workspace. Set up `dual`, and zero the rest. */
typedef struct {
    Dual dual;
    Groups groups;
    Curvature curvature;
    bool stiff; /* Sinkhorn's diagonal has proved slow */
    enum { BY_DIAGONAL, BY_GROUPS, BY_FACTOR } guess;
    int64_t factored_pass;
    double factored_error;

    int count; /* of the steps remembered */
    int newest;
    double *steps[ASCENT_MEMORY];
    double *changes[ASCENT_MEMORY]; /* by which each lowered the gradient */
    double products[ASCENT_MEMORY];
    double *direction;
    double *spare;
    double stretch; /* of the next step, after some along which the dual was straight */
    Scratch arrays;
} Ascent;

otis_code ascent_reset(Ascent *ascent, const Entropic *problem, bool warm, otis_error *error);

typedef struct {
    double eps;
    double goal;        /* for the error, with what the kernel leaves out */
    int64_t last_pass;  /* counted from the reset */
    int64_t last_build; /* more builds than this mean that the potentials are far off */
} Climb;

/* Collective. Ends at the goal, which sets `reached`, or at either limit. */
otis_code ascent_run(Ascent *ascent, Climb climb, const Poll *poll, bool *reached,
                     otis_error *error);

void ascent_free(Ascent *ascent);
