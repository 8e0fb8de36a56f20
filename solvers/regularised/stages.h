/* Takes a method that climbs a semi-dual, in the search's v, down to a small eps by stages. Its
 * steps are of the size of eps, so it could not go far at that eps alone. */
#pragma once

#include "solvers/regularised/search.h"

typedef struct {
    Search *search;
    double eps;
    double goal;   /* for the search's error */
    int64_t pause; /* the iteration at which `advance` must return */
} Stage;

/* Both functions leave the search's error that of its v. */
typedef struct {
    void *state;
    otis_code (*begin)(void *state, const Stage *stage, otis_error *error);
    otis_code (*advance)(void *state, const Stage *stage, otis_error *error); /* by 1 or more */
    bool is_thorough; /* early stages too are solved to the tolerance */
} Climber;

/* Leaves the last stage, whose eps is above the one given if that was out of reach. */
otis_code stages_run(Search *search, Climber climber, double eps, Stage *stage, otis_status *status,
                     otis_error *error);

/* For a climber of the entropic semi-dual: builds the dual at the search's v, and sets its error.
 */
otis_code stage_measure(const Stage *stage, otis_error *error);

/* Runs such a climber, and rounds its plan. */
otis_code stages_solve_entropic(Search *search, Climber climber, SinkhornReport *report,
                                otis_error *error);
