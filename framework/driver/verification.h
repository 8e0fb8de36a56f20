/* Checks a sample of a stored all-pairs result, on a team. */
#pragma once

#include "framework/comparison.h"
#include "framework/driver/audit.h"
#include "framework/team.h"
#include "io/pairwise_file.h"

/* So many pairs of a result, spread evenly over its alphas and rows. */
typedef struct {
    Hdf5File *file; /* these two on rank 0 */
    const PairwiseFile *result;
    int64_t count;
    int64_t seed;
} Sample;

/* On rank 0. */
typedef struct {
    int64_t checked;
    int64_t unconverged; /* of those, so that GLPK had nothing to confirm */
    int64_t faults;
    Deviations largest;
    int64_t first_faulty;   /* its place in the sample */
    otis_error first_fault; /* last, as a checkpoint keeps only its text */
} Verdict;

/* Collective. Checks each pair's plan, after solving the pair again if that was not stored.
 * The checks are kept jobs. Progress goes to the callback in the comparison's settings. */
otis_code sample_verify(const Team *team, const Comparison *comparison, const Sample *sample,
                        Verdict *verdict, otis_error *error);
