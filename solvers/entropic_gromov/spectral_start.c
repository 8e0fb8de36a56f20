#include "solvers/entropic_gromov/spectral_start.h"

#include <math.h>
#include <string.h>

#include "core/random.h"
#include "solvers/gromov/alignment.h"

/* In units of eps. */
static const double NOISE = 1e-4;
static const double SHARPNESS = 30;

enum { MIXED_AXES = 4 };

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

static Leaning leaning_of(const Sketch *sketch) {
    const Objective *objective = sketch->objective;
    Summary x = summary_of(sketch->spectra);
    Summary y = summary_of(sketch->spectra + 1);
    double weight = objective->quadratic_weight * objective->problem->linear.mass;
    return alignment_lean(&x, &y, weight * objective->problem->alpha, slopes_of(sketch));
}

static void align(const Sketch *sketch, Alignment alignment, double trust, Square *cost) {
    for (int k = 0; k < AXES; k++)
        cost->at[k][k] += trust * alignment.overlap[k] * pull_of(sketch, k, k);
}

/* An axis that pulls by much less than eps has one optimum, which either sign leads to. */
static int axes_with_two_optima(const Sketch *sketch, Leaning leaning) {
    int axes = 0;
    for (int k = 0; k < AXES; k++)
        if (leaning.likeliest.overlap[k] != 0 &&
            fabs(pull_of(sketch, k, k)) > sketch->objective->problem->linear.eps / 2)
            axes |= 1 << k;
    return axes;
}

static otis_code choose_image(const Sketch *sketch, Descent *sketched, Leaning leaning,
                              Square *cost, otis_error *error) {
    const Square noise = *cost;
    int axes = axes_with_two_optima(sketch, leaning);
    double lowest = INFINITY;
    align(sketch, leaning.likeliest, leaning.trust, cost);
    for (int turned = 0; axes != 0 && turned <= axes; turned++) {
        if (turned & ~axes)
            continue;
        Alignment alignment = leaning.likeliest;
        for (int k = 0; k < AXES; k++)
            alignment.overlap[k] *= turned >> k & 1 ? -1 : 1;
        Square image = noise;
        align(sketch, alignment, leaning.trust, &image);
        memcpy(sketched->here.cost, &image, sizeof image);
        TRY(descent_evaluate(sketched, descent_tol(1), false, error));
        if (sketched->here.objective < lowest) {
            lowest = sketched->here.objective;
            *cost = image;
        }
    }
    return OTIS_OK;
}

otis_code spectral_start(const Sketch *sketch, Descent *sketched, uint64_t seed, int64_t start,
                         otis_error *error) {
    const EntropicGromov *problem = sketch->objective->problem;
    Random random = random_stream(seed, (uint64_t)start);
    double noise = NOISE * MIN(problem->linear.eps, fabs(pull_of(sketch, 0, 0)));
    bool mixed = start > 1 << MIRRORED_AXES;
    Square cost;
    for (int k = 0; k < MOST_RANK; k++)
        for (int l = 0; l < MOST_RANK; l++)
            cost.at[k][l] = random_normal(&random) *
                            (mixed && MAX(k, l) < MIXED_AXES ? pull_of(sketch, k, l) / 2 : noise);
    if (!mixed) {
        Leaning leaning = leaning_of(sketch);
        if (start > 0)
            align(sketch, alignment_mirrored(leaning, start - 1), 1, &cost);
        else if (is_balanced(problem))
            TRY(choose_image(sketch, sketched, leaning, &cost, error));
        else
            align(sketch, leaning.likeliest, leaning.trust, &cost);
    }
    memcpy(sketched->here.cost, &cost, sizeof cost);
    return OTIS_OK;
}

static bool has_flat_tail(const Spectrum *spectrum) {
    return fabs(spectrum->values[MOST_RANK - 1]) > 0.99 * fabs(spectrum->values[MOST_RANK / 2]);
}

bool spectral_sharpen(const Sketch *sketch, Square *cost) {
    double least = fabs(pull_of(sketch, MOST_RANK - 1, MOST_RANK - 1));
    if (!has_flat_tail(sketch->spectra) || !has_flat_tail(sketch->spectra + 1) || least == 0)
        return false;
    double sharpness = SHARPNESS * sketch->objective->problem->linear.eps;
    Square sharp = {0};
    for (int k = 0; k < MOST_RANK; k++)
        sharp.at[k][k] = copysign(sharpness * (pull_of(sketch, k, k) / least), cost->at[k][k]);
    *cost = sharp;
    return true;
}
