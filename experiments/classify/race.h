/* The inner cross-validation of one kernel, in which the values of C race against the best point of
 * the grid so far. */
#pragma once

#include "experiments/classify/voting.h"

/* A point of a grid, by its places in the lists, and its errors in the inner folds. */
typedef struct {
    int32_t errors;
    int32_t layer;
    int32_t gamma;
    int32_t c_or_k;
} Choice;

/* Among equal errors the first point is the better: by layer, and then by gamma and C, or by k. */
void choice_keep_better(Choice *best, Choice other);

typedef struct {
    Sample sample;
    int64_t folds;
    RealList cs;
    double gamma;
    double scale;
    Choice kernel; /* its layer and gamma */
    Choice best;
} Race;

typedef struct {
    Effort effort;
    Choice best; /* the race's own, unless a value of C beat it */
} Score;

/* After each fold it appends the standings to `notes`, and it goes on from those that are there. */
otis_code race_run(const Race *race, Voting *voting, const Poll *poll, Buffer *notes, Score *score,
                   otis_error *error);
