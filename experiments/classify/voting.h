/* The SVM for any number of classes, a machine for each pair, along a list of values of C. */
#pragma once

#include "core/option.h"
#include "core/poll.h"
#include "experiments/classify/gram.h"

typedef struct {
    int64_t fits;      /* calls of libsvm */
    int64_t unsettled; /* of which so many reached its limit of steps */
} Effort;

static inline void effort_add(Effort *sum, Effort more) {
    *sum = (Effort){sum->fits + more.fits, sum->unsettled + more.unsettled};
}

/* {0} is empty, and the room only grows. */
typedef struct {
    Gram gram;     /* the caller fills it */
    Effort effort; /* of the last run */

    RowList targets;
    int32_t classes;
    RowList *members; /* by class: the rows trained on */
    bool *for_first;  /* by target: how the last machine voted */
    int32_t *votes;   /* values of C x targets x classes */
    struct Twins *twins;
    Svm svm;
    Scratch scratch[6];
} Voting;

/* Lists the rows of `fold` in `targets`, and votes on them for each of `cs`, which increase, with
 * machines that were trained on the other folds. */
otis_code voting_run(Voting *voting, const Sample *sample, int32_t fold, RealList cs,
                     const Poll *poll, otis_error *error);

/* For the C and the target at these places. A tie goes to the lowest class. */
int32_t voting_winner(const Voting *voting, int64_t c, int32_t target);

void voting_free(Voting *voting);
