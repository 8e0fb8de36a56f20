#include "experiments/classify/svm.h"

#include <libsvm/svm.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(SvmEntry) == sizeof(struct svm_node) &&
                   offsetof(SvmEntry, value) == offsetof(struct svm_node, value),
               "an entry is a node of libsvm");

static const double TOLERANCE = 1e-3;    /* libsvm's default */
static const long STEP_LIMIT = 10000000; /* built into libsvm */

/* libsvm tells how many steps it took only in its messages. */
static _Thread_local long steps;

static void note_steps(const char *message) {
    static const char LEAD[] = "#iter = ";
    const char *found = strstr(message, LEAD);
    if (found)
        steps = strtol(found + strlen(LEAD), NULL, 10);
}

void svm_start(void) {
    svm_set_print_string_function(note_steps);
}

otis_code svm_kernel_reserve(SvmKernel *kernel, int32_t rows, int32_t cols, otis_error *error) {
    TRY(scratch_reserve(&kernel->scratch, (void *)&kernel->entries, size_product(rows, cols + 1),
                        sizeof(SvmEntry), error));
    kernel->rows = rows;
    kernel->cols = cols;
    for (int32_t row = 0; row < rows; row++)
        svm_kernel_row(kernel, row)[-1].value = row + 1;
    return OTIS_OK;
}

static otis_code reserve(Svm *svm, struct svm_problem *problem, otis_error *error) {
    Scratch *scratch = svm->scratch;
    TRY(scratch_reserve(scratch, (void *)&svm->support, problem->l, sizeof(int32_t), error));
    TRY(scratch_reserve(scratch + 1, (void *)&svm->weights, problem->l, sizeof(double), error));
    TRY(scratch_reserve(scratch + 2, (void *)&problem->y, problem->l, sizeof(double), error));
    return scratch_reserve(scratch + 3, (void *)&problem->x, problem->l, sizeof(void *), error);
}

static void add_side(struct svm_problem *problem, const SvmKernel *kernel, RowList side,
                     int32_t first, double label) {
    for (int32_t k = 0; k < side.count; k++) {
        problem->x[first + k] = (struct svm_node *)(svm_kernel_row(kernel, side.rows[k]) - 1);
        problem->y[first + k] = label;
    }
}

static void take_model(Svm *svm, const struct svm_model *model) {
    svm->count = model->l;
    svm->offset = model->rho[0];
    svm->unsettled = steps >= STEP_LIMIT;
    for (int32_t k = 0; k < svm->count; k++) {
        svm->support[k] = (int32_t)model->SV[k]->value - 1;
        svm->weights[k] = model->sv_coef[0][k];
    }
}

otis_code svm_fit(Svm *svm, const SvmKernel *kernel, RowList positive, RowList negative, double c,
                  otis_error *error) {
    struct svm_problem problem = {.l = positive.count + negative.count};
    TRY(reserve(svm, &problem, error));
    add_side(&problem, kernel, positive, 0, 1);
    add_side(&problem, kernel, negative, positive.count, -1);
    double all_rows_mb = 1 + (problem.l + 16.0) * problem.l * sizeof(float) / (1 << 20);
    struct svm_parameter parameters = {.svm_type = C_SVC,
                                       .kernel_type = PRECOMPUTED,
                                       .cache_size = all_rows_mb,
                                       .eps = TOLERANCE,
                                       .C = c,
                                       .shrinking = 1};
    struct svm_model *model = svm_train(&problem, &parameters);
    take_model(svm, model);
    svm_free_and_destroy_model(&model);
    return OTIS_OK;
}

double svm_decide(const Svm *svm, const SvmKernel *kernel, int32_t row) {
    const SvmEntry *entries = svm_kernel_row(kernel, row);
    double sum = 0;
    for (int32_t k = 0; k < svm->count; k++)
        sum += svm->weights[k] * entries[svm->support[k]].value;
    return sum - svm->offset;
}

void svm_free(Svm *svm) {
    for (int k = 0; k < COUNT_OF(svm->scratch); k++)
        scratch_free(svm->scratch + k);
}
