/* What a classifier sees: one layer of distances, through one split. */
#pragma once

#include "experiments/classify/split.h"

/* Its rows are the split's training spaces, in their order, and then the targets, whose classes it
 * does not tell. Its columns are the training spaces. */
typedef struct {
    const Classes *classes;
    const Split *split;
    const double *values; /* between all spaces, symmetric */
    int32_t target_count;
    const int32_t *targets;      /* rows of `target_values`; NULL for all in order */
    const double *target_values; /* with a column for each of all spaces */
} Sample;

static inline int32_t sample_size(const Sample *sample) {
    return sample->split->training_count;
}

/* Column j of the row is at split->training[j]. */
static inline const double *sample_row(const Sample *sample, int32_t row) {
    int64_t width = sample->classes->spaces;
    int32_t target = row - sample_size(sample);
    if (target < 0)
        return sample->values + sample->split->training[row] * width;
    return sample->target_values + (sample->targets ? sample->targets[target] : target) * width;
}

/* Of a training space. */
static inline int32_t sample_class(const Sample *sample, int32_t row) {
    return sample->classes->of[sample->split->training[row]];
}

/* TEST_FOLD for a target. A row is predicted from the columns of all other folds. */
static inline int32_t sample_fold(const Sample *sample, int32_t row) {
    const Split *split = sample->split;
    return row < split->training_count ? split->fold_of[split->training[row]] : TEST_FOLD;
}

/* Of the positive distances between two training spaces, the one that `share` of the way from the
 * least to the largest reaches, rounding down; 1 if there is none. */
double sample_quantile(const Sample *sample, double share);
