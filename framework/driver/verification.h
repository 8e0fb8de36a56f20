/* Checks a sample of a stored all-pairs result, on a team. */
#pragma once

#include "framework/comparison.h"
#include "framework/driver/audit.h"
#include "framework/team.h"
#include "io/pairwise_file.h"

/* What a result says of some of its pairs, in a form that can be sent. {0} is empty. */
typedef struct {
    Buffer claims;
    Buffer entries; /* of their plans, where the result has them */
} Sample;

/* Draws `count` pairs of the result, or all if it has no more, evenly over its alphas and rows. */
otis_code sample_draw(const PairwiseFile *result, const Comparison *comparison, int64_t count,
                      int64_t seed, Sample *sample, otis_error *error);

int64_t sample_count(const Sample *sample);

void sample_free(Sample *sample);

/* On rank 0. */
typedef struct {
    int64_t checked;
    int64_t unconverged; /* of those, so that GLPK had nothing to confirm */
    int64_t faults;
    otis_error first_fault;
    Deviations largest;
} Verdict;

/* Checks each pair's plan, after solving the pair again if that was not stored. Progress goes to
 * the callback in the comparison's settings. */
otis_code sample_verify(const Team *team, const Comparison *comparison, const Sample *sample,
                        Verdict *verdict, otis_error *error);
