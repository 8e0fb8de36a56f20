/* Orthogonal iteration. */
#include "core/axes.h"

#include <math.h>
#include <string.h>

#include "core/random.h"

enum { MOST_ITERATIONS = 40 };

typedef struct {
    int32_t size;
    const double *weights;
} Measure;

static double inner(Measure measure, const double *x, const double *y) {
    double sum = 0;
    for (int32_t i = 0; i < measure.size; i++)
        sum += measure.weights[i] * x[i] * y[i];
    return sum;
}

static void center(Measure measure, double *x) {
    double mean = 0;
    for (int32_t i = 0; i < measure.size; i++)
        mean += measure.weights[i] * x[i];
    for (int32_t i = 0; i < measure.size; i++)
        x[i] -= mean;
}

/* Gram and Schmidt. What is left of a row by rounding alone becomes 0. */
static void orthonormalize(Measure measure, double *rows) {
    int64_t stride = padded(measure.size);
    double negligible = 0;
    for (double *x = rows; x < rows + AXES * stride; x += stride) {
        negligible = MAX(negligible, 1e-14 * inner(measure, x, x));
        center(measure, x);
        for (const double *earlier = rows; earlier < x; earlier += stride) {
            double overlap = inner(measure, x, earlier);
            for (int32_t i = 0; i < measure.size; i++)
                x[i] -= overlap * earlier[i];
        }
        double variance = inner(measure, x, x);
        double scale = variance > negligible ? 1 / sqrt(variance) : 0;
        for (int32_t i = 0; i < measure.size; i++)
            x[i] *= scale;
    }
}

/* Adds `matrix`' diag(a) x to `images`, for each row x of `axes`. */
static void multiply(Measure measure, const double *matrix, const double *axes,
                     double *restrict images) {
    int64_t stride = padded(measure.size);
    for (int32_t i = 0; i < measure.size; i++) {
        for (int k = 0; k < AXES; k++) {
            double factor = measure.weights[i] * axes[k * stride + i];
            for (int64_t j = 0; j < stride; j++)
                images[k * stride + j] += factor * matrix[i * stride + j];
        }
    }
}

otis_code axes_find(int32_t size, const double *weights, const double *structure,
                    const double *transposed, double *axes, double eigenvalues[AXES],
                    otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    Measure measure = {size, weights};
    int64_t stride = padded(size);
    double *images;
    ALLOCATE(&pool, images, AXES * stride, error);
    Random random = random_stream(0, 0);
    for (int k = 0; k < AXES; k++)
        for (int32_t i = 0; i < size; i++)
            axes[k * stride + i] = random_uniform(&random);
    orthonormalize(measure, axes);
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        memset(images, 0, AXES * stride * sizeof *images);
        multiply(measure, structure, axes, images);
        if (transposed != structure)
            multiply(measure, transposed, axes, images);
        for (int k = 0; k < AXES; k++)
            eigenvalues[k] = inner(measure, axes + k * stride, images + k * stride) /
                             (transposed != structure ? 2 : 1);
        orthonormalize(measure, images);
        bool settled = true;
        for (int k = 0; k < AXES; k++)
            settled &= fabs(inner(measure, axes + k * stride, images + k * stride)) > 1 - 1e-5;
        memcpy(axes, images, AXES * stride * sizeof *axes);
        if (settled)
            break;
    }
    return OTIS_OK;
}
