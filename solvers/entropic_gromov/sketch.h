/* A model of the objective around a plan P0, from the leading eigenvectors U and V of the two
 * structures. Its costs are G0 + U Z V', where G0 is the gradient at P0, and all it knows of a plan
 * is U' P V. So a step takes n m rank operations instead of n m (n + m). It is for balanced plans,
 * and is exact at P0. The functions are collective. */
#pragma once

#include "solvers/entropic_gromov/objective.h"
#include "solvers/entropic_gromov/spectrum.h"

/* A workspace. {0} is empty. */
typedef struct {
    Square anchor; /* U' P0 V */
    Spectrum spectra[2];
    Objective *objective;
    const double *base; /* G0 */
    double *plan;       /* borrowed scratch, of the plan's shape */
    double *lines;
    Scratch arrays;
} Sketch;

otis_code sketch_reset(Sketch *sketch, Objective *objective, otis_error *error);

/* out = U' matrix V */
void sketch_reduce(const Sketch *sketch, const double *matrix, double *out);

/* out = base + U coordinates V'. `out` may be `base`, and has room for whole groups of rows. */
void sketch_expand(const Sketch *sketch, const double *coordinates, const double *base,
                   double *out);

/* In the coordinates Z. It overwrites the objective's `gradient`. */
Landscape sketch_landscape(Sketch *sketch);

/* E at the last plan that was evaluated, less a constant, for a sketch around the product plan. */
double sketch_value(const Sketch *sketch, const Iterate *at);

void sketch_free(Sketch *sketch);
