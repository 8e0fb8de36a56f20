#include "solvers/entropic_gromov/spectrum.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/random.h"

enum { POWER_STEPS = 3 };

typedef struct {
    const Kernels *kernels;
    const Structure *structure;
    const double *weights;
    const RowShare *share;
    int64_t stride;
    double *vectors; /* by vector, like `images` */
    double *images;
    double *masses; /* by point: the vectors times the weights */
    double *spare;  /* for one vector */
    double *slab;
} Search;

void turn_to_points(const double *matrix, int32_t size, double *out) {
    for (int64_t i = 0; i < size; i++)
        for (int64_t k = 0; k < MOST_RANK; k++)
            out[i * MOST_RANK + k] = matrix[k * padded(size) + i];
}

/* Takes from x its mean and its parts along the first `count` vectors, and returns its variance. */
static double project_out(const Search *search, int count, double *x) {
    int32_t size = search->structure->size;
    double mean = sum_of_products(size, search->weights, x);
    for (int32_t i = 0; i < size; i++) {
        x[i] -= mean;
        search->spare[i] = search->weights[i] * x[i];
    }
    for (const double *other = search->vectors; count-- > 0; other += search->stride)
        add_scaled(size, -sum_of_products(size, search->spare, other), other, x);
    return sum_of_products(size, search->spare, x);
}

/* Makes the images the vectors, by Gram-Schmidt done twice. What is only rounding becomes 0. */
static void orthonormalize(const Search *search) {
    int32_t size = search->structure->size;
    double largest = DBL_MIN;
    for (int64_t k = 0; k < MOST_RANK * search->stride; k++)
        largest = MAX(largest, fabs(search->images[k]));
    for (int k = 0; k < MOST_RANK; k++) {
        double *x = search->vectors + k * search->stride;
        for (int64_t i = 0; i < search->stride; i++)
            x[i] = search->images[k * search->stride + i] / largest;
        project_out(search, k, x);
        double variance = project_out(search, k, x);
        double scale = variance > 1e-22 ? 1 / sqrt(variance) : 0;
        for (int32_t i = 0; i < size; i++)
            x[i] *= scale;
    }
}

/* images = U' diag(a) C, or the same of (C + C') / 2. */
static void multiply(const Search *search, bool symmetrised) {
    const Structure *structure = search->structure;
    turn_to_points(search->vectors, structure->size, search->masses);
    for (int64_t k = 0; k < (int64_t)structure->size * MOST_RANK; k++)
        search->masses[k] *= search->weights[k / MOST_RANK];
    int terms = symmetrised && !structure->symmetric ? 2 : 1;
    for (int term = 0; term < terms; term++)
        search->kernels->combine(
            &(Combination){.rows = MOST_RANK,
                           .cols = structure->size,
                           .depth = structure->count,
                           .left = search->masses + (int64_t)structure->first * MOST_RANK,
                           .right = term ? structure->transposed : structure->matrix,
                           .scale = 1.0 / terms,
                           .base = term ? search->images : NULL,
                           .out = search->images,
                           .slab = search->slab});
    share_sum(search->share, search->images, MOST_RANK * search->stride);
}

/* out = left' right */
static void multiply_squares(const Search *search, const Square *left, const Square *right,
                             Square *out) {
    search->kernels->combine(&(Combination){TERM_PRODUCT, MOST_RANK, MOST_RANK, MOST_RANK,
                                            left->at[0], .right = right->at[0], .scale = 1,
                                            .out = out->at[0]});
}

/* Turns the vectors into the best guesses at eigenvectors that they span (Rayleigh and Ritz). */
static void diagonalize(const Search *search, Spectrum *spectrum) {
    int32_t size = search->structure->size;
    multiply(search, false);
    Square reduced = {0};
    for (int k = 0; k < MOST_RANK; k++)
        for (int64_t i = 0; i < size; i++)
            add_scaled(MOST_RANK, search->images[k * search->stride + i],
                       search->masses + i * MOST_RANK, reduced.at[k]);
    Square vectors;
    Square turn;
    eigen_decompose(MOST_RANK, &reduced, spectrum->values, &vectors);
    turn_to_points(vectors.at[0], MOST_RANK, turn.at[0]);
    multiply_squares(search, &reduced, &turn, &vectors);
    multiply_squares(search, &vectors, &turn, &spectrum->reduced);
    search->kernels->combine(&(Combination){TERM_PRODUCT, MOST_RANK, size, MOST_RANK, turn.at[0],
                                            .right = search->vectors, .scale = 1,
                                            .out = spectrum->by_vector});
    turn_to_points(spectrum->by_vector, size, spectrum->by_point);
}

otis_code spectrum_find(Spectrum *spectrum, const Kernels *kernels, const Structure *structure,
                        const double *weights, const RowShare *share, const Poll *poll,
                        otis_error *error) {
    int64_t stride = padded(structure->size);
    int64_t block = MOST_RANK * stride;
    double *reals;
    TRY(reserve_reals(share, &spectrum->arrays, &reals, 3 * block + stride + SLAB_SIZE, error));
    spectrum->by_vector = reals;
    spectrum->by_point = reals + block;
    Search search = {kernels,
                     structure,
                     weights,
                     share,
                     stride,
                     .images = reals,
                     .masses = reals + block,
                     .vectors = reals + 2 * block,
                     .spare = reals + 3 * block,
                     .slab = reals + 3 * block + stride};
    Random random = random_stream(0, 0);
    for (int64_t k = 0; k < block; k++)
        search.images[k] = k % stride < structure->size ? random_uniform(&random) : 0;
    orthonormalize(&search);
    for (int step = 0; step < POWER_STEPS; step++) {
        TRY(share_agree(share, poll_caller(poll, error), error));
        multiply(&search, true);
        orthonormalize(&search);
    }
    diagonalize(&search, spectrum);
    return OTIS_OK;
}

void spectrum_free(Spectrum *spectrum) {
    scratch_free(&spectrum->arrays);
}
