/* Checks the solution of one problem, as thoroughly as its size allows. */
#pragma once

#include "framework/driver/audit.h"
#include "framework/task.h"
#include "framework/team.h"

/* What was checked, beside the marginals and the value. */
typedef struct {
    bool certified;
    double proven; /* by the certificate: no plan is better by more than this */
    bool entropic; /* the potentials were checked, and give marginals that are off by `proven` */
    bool by_glpk;
    Deviations deviations;
} Inspection;

/* The solution, whose values are not roots, and the inspection are rank 0's. One that does not hold
 * is OTIS_FAILED. Progress goes to the callback in the task's settings. */
otis_code inspection_run(const Team *team, const Task *task, const otis_solution *solution,
                         Inspection *inspection, otis_error *error);
