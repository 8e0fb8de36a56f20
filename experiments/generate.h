/* Random data sets in classes. Space k is of class k mod `classes`, and depends only on k and the
 * settings other than `count`. */
#pragma once

#include "core/collection.h"
#include "core/option.h"

/* Each field is the option of the same name; the tables below give meanings and ranges. */
typedef struct {
    int64_t count;
    int64_t classes;
    int64_t size;
    double spread;
    int64_t dim;
    double noise;
    int64_t seed;
    double p_in;
    double p_out;
} GenerateSettings;

extern const GenerateSettings GENERATE_DEFAULTS;
extern const Option GENERATE_OPTIONS[];
extern const Option BLOCK_MODEL_OPTIONS[];

/* Stochastic block models: a graph of class c has c + 1 communities of equal size. A node's label
 * is its community, and its features are that community's centre plus noise. */
otis_code generate_block_models(const GenerateSettings *settings, Collection *collection,
                                otis_error *error);

/* Noisy points on a ring, a segment, a spiral or a cross, by class, turned at random. Each further
 * four classes have the same shapes, stretched more. */
otis_code generate_clouds(const GenerateSettings *settings, Collection *collection,
                          otis_error *error);
