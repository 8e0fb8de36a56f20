#include "experiments/classify/neighbors.h"

#include <math.h>

typedef struct {
    double distance;
    int32_t class;
} Neighbor;

typedef struct {
    int32_t votes;
    double nearest;
} Tally;

/* Lists in order the `most` nearest and any that tie with the last.
 * Returns the length. */
static int32_t list_nearest(const Sample *sample, int32_t row, int32_t most, Neighbor *near) {
    const double *distances = sample_row(sample, row);
    int32_t fold = sample_fold(sample, row);
    int32_t count = 0;
    for (int32_t j = 0; j < sample_size(sample); j++) {
        double distance = distances[sample->split->training[j]];
        if ((count >= most && distance > near[most - 1].distance) || sample_fold(sample, j) == fold)
            continue;
        int32_t place = count++;
        for (; place > 0 && near[place - 1].distance > distance; place--)
            near[place] = near[place - 1];
        near[place] = (Neighbor){distance, sample_class(sample, j)};
        while (count > most && near[count - 1].distance > near[most - 1].distance)
            count--;
    }
    return count;
}

static int32_t winner(const Tally *tallies, int32_t classes) {
    int32_t best = 0;
    for (int32_t c = 1; c < classes; c++)
        if (tallies[c].votes > tallies[best].votes ||
            (tallies[c].votes == tallies[best].votes && tallies[c].nearest < tallies[best].nearest))
            best = c;
    return best;
}

otis_code neighbors_predict(Neighbors *neighbors, const Sample *sample, int32_t row,
                            RealList counts, int32_t *predictions, otis_error *error) {
    int32_t classes = sample->classes->count;
    Neighbor *near;
    Tally *tallies;
    TRY(scratch_reserve(&neighbors->near, (void *)&near, sample_size(sample), sizeof *near, error));
    TRY(scratch_reserve(&neighbors->tallies, (void *)&tallies, classes, sizeof *tallies, error));
    int32_t listed = list_nearest(sample, row, (int32_t)counts.values[counts.count - 1], near);
    for (int32_t c = 0; c < classes; c++)
        tallies[c] = (Tally){0, INFINITY};
    int32_t voters = 0;
    for (int64_t k = 0; k < counts.count; k++) {
        double radius = near[MIN((int32_t)counts.values[k], listed) - 1].distance;
        for (; voters < listed && near[voters].distance <= radius; voters++) {
            Tally *tally = tallies + near[voters].class;
            *tally = (Tally){tally->votes + 1, MIN(tally->nearest, near[voters].distance)};
        }
        predictions[k] = winner(tallies, classes);
    }
    return OTIS_OK;
}

void neighbors_free(Neighbors *neighbors) {
    scratch_free(&neighbors->near);
    scratch_free(&neighbors->tallies);
}
