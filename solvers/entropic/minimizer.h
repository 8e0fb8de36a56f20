/* A minimiser of smooth functions, which the driver provides. */
#pragma once

#include "core/error.h"

typedef struct {
    int32_t size;
    void *context;

    /* Sets `enough` to end the search. It may then leave the value and the gradient unset. */
    otis_code (*evaluate)(void *context, const double *x, double *value, double *gradient,
                          bool *enough, otis_error *error);
} Smooth;

typedef struct Minimizer {
    /* Descends from x = 0 until the function has had enough or no step is found. The function keeps
     * what it wants of the points that it is shown. Only a process's first thread may call it. */
    otis_code (*minimize)(const Smooth *function, otis_error *error);
} Minimizer;
