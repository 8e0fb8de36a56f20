/* Stratified splits: a test set, and folds of the other spaces. */
#pragma once

#include "core/memory.h"
#include "core/random.h"

/* Classes numbered from 0, in the order of the user's numbers. */
typedef struct {
    int32_t spaces;
    int32_t count;
    int32_t *of;      /* each space's class */
    int64_t *numbers; /* each class's own number */
} Classes;

/* `pool` owns the arrays. */
otis_code classes_number(const int64_t *given, int32_t spaces, Pool *pool, Classes *classes,
                         otis_error *error);

enum { TEST_FOLD = -1 };

typedef struct {
    int32_t *fold_of; /* by space: TEST_FOLD, or its inner fold */
    int32_t training_count;
    int32_t *training; /* the spaces that are not tested, by class and then by number */
    int32_t test_count;
    int32_t *test; /* by number */
} Split;

/* Every space is as likely as any other to be tested. The test set and each fold get their share of
 * each class, rounded up or down. `pool` owns the arrays. */
otis_code split_draw(const Classes *classes, int32_t test_count, int32_t folds, Random random,
                     Pool *pool, Split *split, otis_error *error);
