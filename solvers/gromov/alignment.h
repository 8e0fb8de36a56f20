/* A guess at the plan from the principal axes of the two spaces.
 *
 * With axes x_k, y_l and their eigenvalues lambda_k, mu_l, the gradient at a plan P is about
 *
 *     G(a b') - 4 alpha sum_kl lambda_k mu_l (x_k' P y_l) x_k y_l'.
 *
 * A good plan lays each axis along its counterpart, so x_k' P y_k is near 1 or -1 and the rest near
 * 0. The choices of sign are mirror images, which lead to different local optima. */
#pragma once

#include "solvers/gromov/gradient.h"

/* The first axes, whose mirror images are worth a start. A later one only breaks ties. */
enum { MIRRORED_AXES = 2 };

/* All 0 is the product plan. */
typedef struct {
    double overlap[AXES]; /* x_k' P y_k */
} Alignment;

/* What the gradient at the product plan says of the axes. */
typedef struct {
    Alignment likeliest; /* of signs, with 0 for an axis that has no counterpart */
    int doubtful;        /* the axis whose sign is the less certain */
    bool close_call;     /* the other sign is about as likely, and cheap to try */
    bool axis_leads;     /* the first axis orders the points better than eccentricity does */
    double trust;        /* from 0 to 1: how far the axes decide the plan */
} Leaning;

/* Moving the product plan towards x_k' P y_l > 0 changes the objective at the rate [k][l]. */
typedef struct {
    double of[AXES][AXES];
} Slopes;

/* `features` are the slopes beside those that the tilts give. */
Leaning alignment_lean(const Summary *x, const Summary *y, double alpha, Slopes features);

/* Image 0 is the likeliest. Image 1 turns the doubtful axis over, image 2 the other, and image 3
 * both. */
Alignment alignment_mirrored(Leaning leaning, int64_t image);

/* alignment_lean for a problem. Uses the gradient's scratch space. */
Leaning alignment_leaning(Gradient *gradient, const Problem *problem);

/* Sets G for the guess. */
void gradient_at_alignment(Gradient *gradient, const Problem *problem, Alignment alignment);
