/* The adapter for libsvm: one machine for two classes, on a kernel that was computed beforehand. */
#pragma once

#include "core/memory.h"

/* Laid out as libsvm reads it, so that every fit shares one kernel and copies nothing. */
typedef struct {
    int unused;
    double value;
} SvmEntry;

/* Row i holds the number i + 1, and then its `cols` values. The first `cols` rows are the spaces of
 * the columns, and only they can be trained on. {0} is empty. */
typedef struct {
    int32_t rows;
    int32_t cols;
    SvmEntry *entries;
    Scratch scratch;
} SvmKernel;

/* Makes room, and leaves the values undefined. */
otis_code svm_kernel_reserve(SvmKernel *kernel, int32_t rows, int32_t cols, otis_error *error);

static inline SvmEntry *svm_kernel_row(const SvmKernel *kernel, int32_t row) {
    return kernel->entries + (int64_t)row * (kernel->cols + 1) + 1;
}

/* Rows of a kernel. */
typedef struct {
    int32_t count;
    const int32_t *rows;
} RowList;

/* f(x) = sum_k weights_k K(x, support_k) - offset. {0} is empty, and the room only grows. */
typedef struct {
    int32_t count;
    int32_t *support;
    double *weights;
    double offset;
    bool unsettled; /* libsvm stopped at its limit of steps */
    Scratch scratch[4];
} Svm;

/* Once, before any thread fits. */
void svm_start(void);

/* Minimises w'Kw / 2 - sum |w| where sum w = 0, with w in [0, C] on `positive` and in [-C, 0] on
 * `negative`. Neither is empty. With an indefinite kernel the result is a stationary point. */
otis_code svm_fit(Svm *svm, const SvmKernel *kernel, RowList positive, RowList negative, double c,
                  otis_error *error);

double svm_decide(const Svm *svm, const SvmKernel *kernel, int32_t row);

void svm_free(Svm *svm);
