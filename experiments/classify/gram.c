#include "experiments/classify/gram.h"

#include <math.h>
#include <string.h>

/* Returns the mean of the row. */
static double fill_row(const SvmKernel *kernel, const Sample *sample, int32_t row, double gamma,
                       double scale) {
    const double *distances = sample_row(sample, row);
    SvmEntry *entries = svm_kernel_row(kernel, row);
    double sum = 0;
    for (int32_t j = 0; j < kernel->cols; j++) {
        entries[j].value = expm1(-gamma * (distances[sample->split->training[j]] / scale));
        sum += entries[j].value;
    }
    return sum / kernel->cols;
}

/* K_ij = E_ij + r_i + c_j. In f, r_i meets weights that sum to 0, and c_j is the same for all rows,
 * so only E tells rows apart. The kernel is symmetric, so a column's mean is its row's. */
static void sum_excess(const Gram *gram, const Sample *sample, const double *means) {
    const SvmKernel *kernel = &gram->kernel;
    double overall = 0;
    for (int32_t j = 0; j < kernel->cols; j++)
        overall += means[j] / kernel->cols;
    for (int32_t i = 0; i < kernel->rows; i++) {
        const SvmEntry *entries = svm_kernel_row(kernel, i);
        Excess *excess = gram->excess + (int64_t)i * gram->classes;
        memset(excess, 0, gram->classes * sizeof *excess);
        for (int32_t j = 0; j < kernel->cols; j++) {
            double rest = entries[j].value - means[i] - means[j] + overall;
            Excess *sums = excess + sample_class(sample, j);
            sums->above += (fabs(rest) + rest) / 2;
            sums->below += (fabs(rest) - rest) / 2;
        }
    }
}

static bool rows_agree(const SvmKernel *kernel, int32_t first, int32_t second) {
    for (int32_t j = 0; j < kernel->cols; j++)
        if (svm_kernel_row(kernel, first)[j].value != svm_kernel_row(kernel, second)[j].value)
            return false;
    return true;
}

static void find_twins(const Gram *gram, const double *means) {
    for (int32_t i = 0; i < gram->kernel.cols; i++) {
        const SvmEntry *entries = svm_kernel_row(&gram->kernel, i);
        int32_t j = 0;
        while (entries[j].value != entries[i].value || means[j] != means[i] ||
               !rows_agree(&gram->kernel, i, j))
            j++;
        gram->twin[i] = j;
    }
}

otis_code gram_fill(Gram *gram, const Sample *sample, double gamma, double scale,
                    otis_error *error) {
    int32_t rows = sample_size(sample) + sample->target_count;
    double *means;
    gram->classes = sample->classes->count;
    TRY(svm_kernel_reserve(&gram->kernel, rows, sample_size(sample), error));
    TRY(scratch_reserve(gram->scratch, (void *)&means, rows, sizeof *means, error));
    TRY(scratch_reserve(gram->scratch + 1, (void *)&gram->excess, size_product(rows, gram->classes),
                        sizeof(Excess), error));
    TRY(scratch_reserve(gram->scratch + 2, (void *)&gram->twin, rows, sizeof(int32_t), error));
    for (int32_t row = 0; row < rows; row++)
        means[row] = fill_row(&gram->kernel, sample, row, gamma, scale);
    sum_excess(gram, sample, means);
    find_twins(gram, means);
    return OTIS_OK;
}

double gram_reach(const Gram *gram, RowList rows, int32_t up, int32_t down) {
    double reach = 0;
    for (int32_t k = 0; k < rows.count; k++) {
        const Excess *excess = gram->excess + (int64_t)rows.rows[k] * gram->classes;
        reach = MAX(reach, excess[up].above + excess[down].below);
    }
    return reach;
}

void gram_free(Gram *gram) {
    scratch_free(&gram->kernel.scratch);
    for (int k = 0; k < COUNT_OF(gram->scratch); k++)
        scratch_free(gram->scratch + k);
}
