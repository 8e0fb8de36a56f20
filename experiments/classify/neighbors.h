/* k nearest neighbours. */
#pragma once

#include "core/option.h"
#include "experiments/classify/sample.h"

/* {0} is empty, and the room only grows. */
typedef struct {
    Scratch near;
    Scratch tallies;
} Neighbors;

/* The class of a row for each k of `counts`, which increase. Its k nearest vote, and so does any
 * that is as near as the last of them. A tie goes to the class of the nearest voter, and then to
 * the lowest class. */
otis_code neighbors_predict(Neighbors *neighbors, const Sample *sample, int32_t row,
                            RealList counts, int32_t *predictions, otis_error *error);

void neighbors_free(Neighbors *neighbors);
