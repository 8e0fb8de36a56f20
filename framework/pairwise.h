/* All pairs of one list of spaces, or of two, on a team. */
#pragma once

#include "framework/dataset.h"

/* The arrays are the caller's, and only rank 0's are used. */
typedef struct {
    double *values;    /* a matrix for each comparison */
    uint8_t *status;   /* likewise, or NULL */
    bool keep_plans;   /* these two are the same on every rank */
    bool stays;        /* the tiles stay with the team's keeper: no arrays, and no `plans` */
    otis_plans plans;  /* comparison by comparison */
    int64_t solved;    /* pairs, once duplicates are set aside */
    int64_t unsettled; /* pairs that did not converge */
    Dataset dataset;   /* of the last comparison */
} PairwiseResult;

/* Releases the plans and the dataset. */
void pairwise_result_free(PairwiseResult *result);

/* The number of pairs in a comparison: all i < j if it is mirrored, else all (i, j). */
int64_t pair_count(const Comparison *comparison);

/* The place of a pair among those, in row-major order. */
int64_t pair_number(const Comparison *comparison, int64_t i, int64_t j);

/* The pair at that place. */
void pair_at(const Comparison *comparison, int64_t number, int64_t *i, int64_t *j);

/* Runs `count` comparisons of the same spaces, which differ only in alpha. */
otis_code pairwise_run(const Team *team, const Comparison *comparisons, int64_t count,
                       PairwiseResult *result, otis_error *error);
