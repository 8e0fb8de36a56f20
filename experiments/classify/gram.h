/* The kernel exp(-gamma D) of a sample, and bounds on what a machine can make of it. */
#pragma once

#include "experiments/classify/sample.h"
#include "experiments/classify/svm.h"

/* The sums of a row's positive and negative parts over the columns of one class, once the means of
 * the rows and of the columns are taken out of the kernel. */
typedef struct {
    double above;
    double below;
} Excess;

/* {0} is empty, and the room only grows. */
typedef struct {
    SvmKernel kernel;
    int32_t classes;
    Excess *excess; /* rows x classes */
    int32_t *twin;  /* by column: the first whose row is the same */
    Scratch scratch[3];
} Gram;

/* The kernel is exp(-gamma D / scale) - 1. Weights sum to 0, so the constant changes no machine,
 * and without it libsvm's single precision would lose a kernel that is nearly constant. */
otis_code gram_fill(Gram *gram, const Sample *sample, double gamma, double scale,
                    otis_error *error);

/* Let a machine have weights in [0, C] on class `up` and in [-C, 0] on class `down`. But for a
 * constant that all rows share, f on each of `rows` is at most C times this. */
double gram_reach(const Gram *gram, RowList rows, int32_t up, int32_t down);

void gram_free(Gram *gram);
