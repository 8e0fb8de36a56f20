/* Nested cross-validation of an SVM and of k nearest neighbours. */
#pragma once

#include "experiments/classify/race.h"
#include "framework/team.h"

typedef enum { SCALE_MEDIAN, SCALE_MAX, SCALE_NONE } Scaling;

/* The lists increase, and none is empty. */
typedef struct {
    int64_t repeats;
    double test_share;
    int64_t folds;
    int64_t seed;
    RealList cs;
    RealList gammas;
    RealList neighbors;
    Scaling scaling;
} Protocol;

/* Every array is borrowed, and on every rank. */
typedef struct {
    Protocol protocol;
    Classes classes;
    int32_t layers;
    const double *values; /* a symmetric matrix for each layer */
    int32_t query_count;
    const double *queries; /* for each layer, their distances to all spaces */
    otis_progress progress;
    void *progress_context;
} Study;

enum { SVM, KNN, CLASSIFIERS };

/* One split: what its inner folds chose, and what that predicts for its test set or the queries. */
typedef struct {
    Split split;
    Choice choices[CLASSIFIERS];
    double *scales; /* by layer: what the SVM's distances are divided by */
    int32_t target_count;
    int32_t *predictions[CLASSIFIERS];
} Trial;

typedef struct {
    int64_t count;
    Trial *trials; /* the repeats, and then for the queries, if any, one that tests no space */
    Effort effort;
    bool gamma_fits; /* some gamma gives a median distance a kernel that is neither 0 nor 1 */
    Pool pool;
} Findings;

/* The spaces that each repeat tests. */
int32_t nested_test_count(const Protocol *protocol, int32_t spaces);

/* The steps that progress is counted in. */
int64_t nested_units(const Study *study);

/* Collective. Every rank gets the findings, and frees their pool. The jobs are kept. */
otis_code nested_run(const Team *team, const Study *study, Findings *findings, otis_error *error);
