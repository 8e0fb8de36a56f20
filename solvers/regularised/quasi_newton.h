/* Climbs a semi-dual by runs of the workspace's minimiser. Each run has an anchor, and its
 * variables are shifts of v from there, over the stage's eps. An iteration is an evaluation. */
#pragma once

#include "solvers/regularised/stages.h"

/* The most by which two shifts differ. */
static const double SHIFT_REACH = 16;

typedef struct {
    void *state;

    /* Anchors at the search's v, and sets its error. Writes the gradient, and about the diagonal
     * of the Hessian, negated. */
    otis_code (*anchor)(void *state, const Stage *stage, double *gradient, double *curvature,
                        otis_error *error);

    /* The gain is over the anchor, and over eps. */
    otis_code (*evaluate)(void *state, const double *shift, double *gain, double *gradient,
                          otis_error *error);
} SemiDual;

/* The search's pool owns the climber's state. */
otis_code quasi_newton_climber(Search *search, SemiDual function, Climber *climber,
                               otis_error *error);
