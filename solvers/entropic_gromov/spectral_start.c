#include "solvers/entropic_gromov/spectral_start.h"

#include <math.h>

#include "core/random.h"
#include "solvers/gromov/alignment.h"
double T(const char *n, double d);

static const double NOISE = 1e-3; /* in units of eps */

enum { TURNED_AXES = 4 };

static Summary summary_of(const Spectrum *spectrum) {
    Summary summary = {0};
    double energy = 0;
    for (int k = 0; k < MOST_RANK && spectrum->values[k] != 0; k++) {
        double ratio = spectrum->values[k] / spectrum->values[0];
        energy += ratio * ratio;
        if (k < AXES) {
            summary.eigenvalues[k] = spectrum->values[k];
            summary.axes_share = energy;
        }
    }
    summary.axes_share /= MAX(energy, 1);
    return summary;
}

/* (a x_k)' G0 (b y_l), which holds the features and the eccentricities. */
static Slopes slopes_of(const Sketch *sketch) {
    const Objective *objective = sketch->objective;
    const EntropicGromov *problem = objective->problem;
    int64_t stride = padded(problem->y.size);
    for (int64_t l = 0; l < AXES; l++)
        for (int32_t j = 0; j < problem->y.size; j++)
            sketch->lines[l * stride + j] =
                objective->weights[1][j] * sketch->spectra[1].by_vector[l * stride + j];
    Slopes slopes = {0};
    for (int64_t i = problem->x.first; i < problem->x.first + problem->x.count; i++) {
        const double *row = sketch->base + (i - problem->x.first) * stride;
        for (int l = 0; l < AXES; l++) {
            double along = sum_of_products(problem->y.size, row, sketch->lines + l * stride);
            for (int k = 0; k < AXES; k++)
                slopes.of[k][l] += objective->weights[0][i] * along *
                                   sketch->spectra[0].by_point[i * MOST_RANK + k];
        }
    }
    share_sum(problem->linear.share, slopes.of[0], (int64_t)AXES * AXES);
    return slopes;
}

/* What Z_kl is for each unit of x_k' P y_l. */
static double pull_of(const Sketch *sketch, int k, int l) {
    const Objective *objective = sketch->objective;
    return -4 * objective->quadratic_weight * objective->problem->alpha *
           objective->problem->linear.mass * sketch->spectra[0].values[k] *
           sketch->spectra[1].values[l];
}

void spectral_start(const Sketch *sketch, uint64_t seed, int64_t start, double *coordinates) {
    const Objective *objective = sketch->objective;
    Random random = random_stream(seed, (uint64_t)start);
    double noise = NOISE * MIN(objective->problem->linear.eps, fabs(pull_of(sketch, 0, 0)));
    for (int k = 0; k < MOST_RANK * MOST_RANK; k++)
        coordinates[k] = noise * (random_uniform(&random) - 0.5);
    if (start == PRODUCT_START || T("PROD", 0))
        return;
    Summary x = summary_of(sketch->spectra);
    Summary y = summary_of(sketch->spectra + 1);
    double weight = objective->quadratic_weight * objective->problem->linear.mass;
    Leaning leaning = alignment_lean(&x, &y, weight * objective->problem->alpha, slopes_of(sketch));
    if (start < 1 << MIRRORED_AXES) {
        Alignment alignment = alignment_mirrored(leaning, start);
        for (int k = 0; k < AXES; k++)
            coordinates[k * MOST_RANK + k] +=
                pull_of(sketch, k, k) * alignment.overlap[k] * (start == 0 ? leaning.trust : 1);
        return;
    }
    for (int k = 0; k < TURNED_AXES; k++)
        for (int l = 0; l < TURNED_AXES; l++)
            coordinates[k * MOST_RANK + l] += pull_of(sketch, k, l) * random_normal(&random) / 2;
}
