/* Power iteration with momentum (Xu and others, 2018), one axis at a time.
 *
 * Each begins at the point that stands out most from the axes before it. Where eigenvalues tie, as
 * in a square or a cube, the axis then runs through that point, and so is alike in like shapes. */
#include "core/axes.h"

#include <math.h>
#include <string.h>

/* The last axis only breaks ties. */
static const int MOST_ITERATIONS[AXES] = {20, 20, 6};

/* Eigenvalues below this share of the largest all fade at one fast rate. */
static const double MOMENTUM = 0.8;

typedef struct {
    int32_t size;
    const double *weights;
    const double *structure;
    const double *transposed;
    double *standing; /* of each point: the variance of its row, less what axes have taken */
    double *image;
    double *previous; /* the iterate before the axis, on the same scale */
} Search;

static double inner(const Search *search, const double *x, const double *y) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int32_t i = 0; i < search->size; i++)
        sum += search->weights[i] * x[i] * y[i];
    return sum;
}

static void center(const Search *search, double *x) {
    double mean = 0;
#pragma omp simd reduction(+ : mean)
    for (int32_t i = 0; i < search->size; i++)
        mean += search->weights[i] * x[i];
    for (int32_t i = 0; i < search->size; i++)
        x[i] -= mean;
}

static void add_multiple(int64_t count, double factor, const double *x, double *restrict sum) {
    for (int64_t i = 0; i < count; i++)
        sum[i] += factor * x[i];
}

/* Adds `factor` times row i of (C + C') / 2 to the image. */
static void add_row(const Search *search, int32_t i, double factor) {
    int64_t stride = padded(search->size);
    bool symmetric = search->transposed == search->structure;
    add_multiple(stride, symmetric ? factor : factor / 2, search->structure + i * stride,
                 search->image);
    if (!symmetric)
        add_multiple(stride, factor / 2, search->transposed + i * stride, search->image);
}

/* The image of x - a, for the unit mass x at `point`. `mean_row` is the image of a. */
static void image_of_point(const Search *search, int32_t point, const double *mean_row) {
    for (int32_t i = 0; i < search->size; i++)
        search->image[i] = -mean_row[i];
    add_row(search, point, 1);
}

/* Adds share C' diag(a) x to the image, four rows at a time to spare its loads and stores. */
static void add_product(const Search *search, const double *matrix, const double *x, double share) {
    int64_t stride = padded(search->size);
    double *restrict image = search->image;
    int32_t i = 0;
    for (; i + 4 <= search->size; i += 4) {
        const double *rows = matrix + i * stride;
        double factor[4];
        for (int k = 0; k < 4; k++)
            factor[k] = share * search->weights[i + k] * x[i + k];
        for (int64_t j = 0; j < stride; j++)
            image[j] += (factor[0] * rows[j] + factor[1] * rows[stride + j]) +
                        (factor[2] * rows[2 * stride + j] + factor[3] * rows[3 * stride + j]);
    }
    for (; i < search->size; i++)
        add_multiple(stride, share * search->weights[i] * x[i], matrix + i * stride, image);
}

static void multiply(const Search *search, const double *x) {
    bool symmetric = search->transposed == search->structure;
    memset(search->image, 0, padded(search->size) * sizeof *search->image);
    add_product(search, search->structure, x, symmetric ? 1 : 0.5);
    if (!symmetric)
        add_product(search, search->transposed, x, 0.5);
}

/* Makes the image a unit vector at right angles to the first `count` axes, or 0 if that leaves only
 * rounding. Returns the factor. */
static double orthonormalize(const Search *search, const double *axes, int count) {
    double *x = search->image;
    double negligible = 1e-18 * inner(search, x, x);
    center(search, x);
    for (const double *axis = axes; count-- > 0; axis += padded(search->size))
        add_multiple(search->size, -inner(search, x, axis), axis, x);
    double variance = inner(search, x, x);
    double scale = variance > negligible ? 1 / sqrt(variance) : 0;
    for (int32_t i = 0; i < search->size; i++)
        x[i] *= scale;
    return scale;
}

/* The first of those that differ by rounding alone. */
static int32_t outstanding_point(const Search *search) {
    int32_t best = 0;
    for (int32_t i = 1; i < search->size; i++)
        if (search->standing[i] > search->standing[best] + 1e-9 * fabs(search->standing[best]))
            best = i;
    return best;
}

/* Returns the eigenvalue. */
static double find_axis(const Search *search, const double *mean_row, double *axes, int k) {
    double *axis = axes + k * padded(search->size);
    double eigenvalue = 0;
    image_of_point(search, outstanding_point(search), mean_row);
    for (int iteration = 0;; iteration++) {
        double scale = orthonormalize(search, axes, k);
        bool settled = fabs(inner(search, axis, search->image)) > 1 - 1e-5;
        for (int32_t i = 0; i < search->size; i++) {
            search->previous[i] = scale * axis[i];
            axis[i] = search->image[i];
        }
        if (settled || iteration == MOST_ITERATIONS[k])
            break;
        multiply(search, axis);
        eigenvalue = inner(search, axis, search->image);
        double half = MOMENTUM * eigenvalue / 2;
        add_multiple(search->size, -half * half, search->previous, search->image);
    }
    for (int32_t i = 0; i < search->size; i++)
        search->standing[i] -= eigenvalue * axis[i] * eigenvalue * axis[i];
    return eigenvalue;
}

static void swap(double *x, double *y, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        double kept = x[i];
        x[i] = y[i];
        y[i] = kept;
    }
}

otis_code axes_find(int32_t size, const double *weights, const double *structure,
                    const double *transposed, double *axes, double eigenvalues[AXES],
                    otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    int64_t stride = padded(size);
    double *mean_row;
    ALLOCATE(&pool, mean_row, 4 * stride, error);
    Search search = {size,
                     weights,
                     structure,
                     transposed,
                     mean_row + stride,
                     mean_row + 2 * stride,
                     mean_row + 3 * stride};
    for (int32_t i = 0; i < size; i++)
        add_row(&search, i, weights[i]);
    memcpy(mean_row, search.image, size * sizeof *mean_row);
    for (int32_t i = 0; i < size; i++) {
        image_of_point(&search, i, mean_row);
        center(&search, search.image);
        search.standing[i] = inner(&search, search.image, search.image);
    }
    for (int k = 0; k < AXES; k++)
        eigenvalues[k] = find_axis(&search, mean_row, axes, k);

    /* A first point on a mirror line of the shape misses an axis that crosses the mirror. */
    for (int pass = 1; pass < AXES; pass++)
        for (int k = 1; k < AXES; k++)
            if (fabs(eigenvalues[k]) > 1.01 * fabs(eigenvalues[k - 1])) {
                swap(eigenvalues + k - 1, eigenvalues + k, 1);
                swap(axes + (k - 1) * stride, axes + k * stride, size);
            }
    return OTIS_OK;
}
