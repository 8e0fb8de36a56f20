/* Checks one answer by the definitions alone: naive sums over the spaces as they were given, and
 * GLPK for the linear problem. */
#pragma once

#include "core/plan.h"
#include "core/poll.h"

typedef struct {
    double value;
    otis_status status;
    Plan plan; /* in the numbering of the spaces; its entries are checked before they are used */
} Answer;

/* How far an answer is off, each as a share of what it is compared with. */
typedef struct {
    double marginals;
    double value; /* from the objective of the plan */
    double gap;   /* to GLPK's optimum: of the problem for w and tlb, else of the linear step */
} Deviations;

typedef struct {
    Deviations deviations;
    otis_error fault; /* an empty message if the answer holds */
} Finding;

/* `settings` are those of a comparison of x and y, in any metric and variant. An error means that
 * no check could be made. */
otis_code audit_answer(const otis_space *x, const otis_space *y, const otis_settings *settings,
                       Answer answer, const Poll *poll, Finding *finding, otis_error *error);
