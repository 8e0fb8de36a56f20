/* The entropic semi-dual is a sum over the rows (Genevay, Cuturi, Peyre and Bach 2016). Row i adds
 * a_i b - P_i to its gradient, where P_ij is b_j exp((v_j - cost_ij) / eps), scaled to sum to a_i.
 * A stochastic method takes a step for each row, in a new order on each pass. */
#pragma once

#include "solvers/regularised/stages.h"

typedef struct {
    Search *search;
    Random random;
    double eps;
    double *anchor; /* v at the start of the stage */
    double *shift;  /* of v from there, over eps: what a method moves */
    double *log_b;
    double *row;
    int32_t *groups;
} Sampler;

otis_code sampler_init(Sampler *sampler, Search *search, otis_error *error);

/* Anchors at the search's v, and measures there. */
otis_code sampler_begin(Sampler *sampler, const Stage *stage, otis_error *error);

/* Takes row i of the plan. */
typedef void (*RowStep)(void *state, int32_t i, const double *row);

/* One iteration. */
otis_code sampler_pass(Sampler *sampler, RowStep step, void *state, otis_error *error);

/* Sets the search's v by a shift, and measures there. */
otis_code sampler_measure(const Sampler *sampler, const Stage *stage, const double *shift,
                          otis_error *error);
