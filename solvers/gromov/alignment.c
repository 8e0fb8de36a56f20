#include "solvers/gromov/alignment.h"

#include <math.h>
#include <string.h>

/* Found by trial on molecules, proteins and neurons. Values vary little for a factor of 3. */
static const double FEATURE_WEIGHT = 3;
static const double CLOSE_CALL = 2e-3;

/* lambda_k mu_k */
static double eigenvalue_product(const Summary *x, const Summary *y, int k) {
    return x->eigenvalues[k] * y->eigenvalues[k];
}

/* (a x_k)' (1 - alpha) M (b y_l) */
static Slopes slopes_of_features(Gradient *gradient, const Problem *problem) {
    const Prepared *y = problem->y;
    Slopes slopes = {0};
    if (!problem->cost)
        return slopes;
    gradient->kernels->combine(&(Combination){.term = TERM_PRODUCT,
                                              .rows = AXES,
                                              .cols = y->size,
                                              .depth = problem->x->size,
                                              .left = problem->x->axis_masses,
                                              .right = problem->cost,
                                              .scale = 1,
                                              .out = gradient->moved});
    for (int32_t j = 0; j < y->size; j++)
        for (int k = 0; k < AXES; k++)
            for (int l = 0; l < AXES; l++)
                slopes.of[k][l] +=
                    gradient->moved[k * padded(y->size) + j] * y->axis_masses[j * padded(AXES) + l];
    return slopes;
}

Leaning alignment_lean(const Summary *x, const Summary *y, double alpha, Slopes features) {
    double scale = 4 * alpha;
    double pull = 0;    /* what laying the axes along each other is worth */
    double outside = 0; /* what the features have to say on the axes */
    for (int k = 0; k < AXES; k++) {
        pull += scale * MAX(0, eigenvalue_product(x, y, k));
        for (int l = 0; l < AXES; l++)
            outside += fabs(features.of[k][l]);
    }
    Leaning leaning = {0};
    if (pull == 0)
        return leaning;

    /* Slopes that are rounding alone count as 0, so that they lean the same way in any units. */
    double rounding = 1e-9 * pull;
    double certainty = INFINITY;
    for (int k = 0; k < AXES; k++) {
        if (eigenvalue_product(x, y, k) <= 0)
            continue;
        double slope = features.of[k][k] - scale * x->tilts[k] * y->tilts[k];
        leaning.likeliest.overlap[k] = slope > rounding ? -1 : 1;
        if (k < MIRRORED_AXES && fabs(slope) < certainty + rounding) {
            certainty = fabs(slope);
            leaning.doubtful = k;
        }
    }
    double share = x->axes_share * y->axes_share;
    leaning.trust = share * pull / (pull + FEATURE_WEIGHT * outside);
    leaning.close_call = certainty < CLOSE_CALL * leaning.trust * pull;
    leaning.axis_leads =
        share * eigenvalue_product(x, y, 0) > x->reach_spread * y->reach_spread / 2;
    return leaning;
}

Alignment alignment_mirrored(Leaning leaning, int64_t image) {
    for (int k = 0; k < MIRRORED_AXES; k++)
        if (image & (k == leaning.doubtful ? 1 : 2))
            leaning.likeliest.overlap[k] *= -1;
    return leaning.likeliest;
}

Leaning alignment_leaning(Gradient *gradient, const Problem *problem) {
    Leaning leaning = alignment_lean(&problem->x->summary, &problem->y->summary, problem->alpha,
                                     slopes_of_features(gradient, problem));
    leaning.close_call &= problem->x->size + problem->y->size <= MASK_TREE_NODES;
    return leaning;
}

/* G(a b') = (1 - alpha) M - 2 alpha ((C a) (D b)' + (C' a) (D' b)') */
void gradient_at_alignment(Gradient *gradient, const Problem *problem, Alignment alignment) {
    int64_t stride = padded(problem->y->size);
    double *right = gradient->moved;
    memcpy(right, problem->y->reach, 2 * stride * sizeof *right);
    for (int k = 0; k < AXES; k++) {
        double factor = 2 * eigenvalue_product(&problem->x->summary, &problem->y->summary, k) *
                        alignment.overlap[k];
        for (int64_t j = k * stride; j < (k + 1) * stride; j++)
            right[2 * stride + j] = factor * problem->y->axes[j];
    }
    gradient->kernels->combine(&(Combination){.term = TERM_PRODUCT,
                                              .rows = problem->x->size,
                                              .cols = problem->y->size,
                                              .depth = 2 + AXES,
                                              .left = problem->x->reach,
                                              .right = right,
                                              .scale = -2 * problem->alpha,
                                              .base = problem->cost,
                                              .out = gradient->current});
}
