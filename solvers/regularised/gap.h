/* The stopping rule of the methods that tend to the exact plan. Potentials with u_i + v_j <=
 * cost_ij bound the optimum from below, and a rounded plan bounds it from above. */
#pragma once

#include "solvers/regularised/search.h"

/* The best potentials so far are the search's. */
typedef struct {
    Search *search;
    double bound;
    double doubt; /* what was taken off it for rounding */
    double *u;
    double *v; /* the caller's guess, for gap_raise */
    int64_t due;
} Gap;

otis_code gap_begin(Gap *gap, Search *search, otis_error *error);

/* rho or beta: the eps of the problem, kept where it makes a difference, or the usual excess. */
double gap_first_parameter(const Search *search);

/* Whether the bounds are worth their cost: each time that the iterations have grown by a share. */
bool gap_is_due(Gap *gap);

/* Makes `v` feasible, and keeps it if its bound is the best. */
otis_code gap_raise(Gap *gap, otis_error *error);

/* Rounds the dual's plan. It has converged if its value is within the tolerance of the bound. */
otis_code gap_judge(const Gap *gap, SinkhornReport *report, otis_error *error);
