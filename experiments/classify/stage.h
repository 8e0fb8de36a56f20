/* A kept job whose results are of one size, and which every rank needs. */
#pragma once

#include "framework/team.h"

/* What the work on one unit is given. */
typedef struct {
    void *context;
    int64_t unit;
    int thread;
    const Poll *poll;
    Buffer *notes; /* long work may append to them, and finds them again if it is resumed */
    void *result;  /* zeroed */
} Turn;

typedef struct {
    int64_t units;
    int64_t result_size;
    void *context;
    otis_code (*run)(const Turn *turn, otis_error *error);
} Stage;

/* Progress through the units of several stages. */
typedef struct {
    otis_progress show; /* may be NULL */
    void *context;
    int64_t total;
    int64_t done;
} Tracker;

/* Collective. Gives every rank the results, in the order of the units. */
otis_code stage_run(const Team *team, const Stage *stage, Tracker *tracker, Buffer *results,
                    otis_error *error);
