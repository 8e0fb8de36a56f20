/* No covariance is formed, which would square its condition. With factors S = F' F from the points
 * themselves, and F0 F1' = U diag(s) V', the trace term is |U' F0 - V' F1|^2: a sum of squares. */
#include "solvers/gaussian/gaussian.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct {
    const double *offset; /* of the mean from the first point, which keeps its digits */
    double *mean;
    Dense factor;    /* F: each row is a principal axis, times its deviation, or 0 */
    double *spreads; /* those deviations */
} Moments;

typedef struct {
    const Lapack *lapack;
    double *unused; /* of the workspace's reals, which are zeroed */
    int32_t dim;
    int32_t rank; /* the rows of both factors */
    Moments sides[2];
    Dense left; /* U */
    double *singular;
} Pair;

static Dense take(Pair *pair, int32_t rows, int32_t cols) {
    Dense matrix = {rows, cols, pair->unused};
    pair->unused += (int64_t)rows * cols;
    return matrix;
}

/* Returns the mean less x_0, and writes sqrt(a_i) (x_i - mean). */
static double center(const Prepared *space, const double *x, double *out) {
    long double offset = 0;
    for (int32_t i = 0; i < space->size; i++)
        offset += space->weights[i] * (x[i] - x[0]);
    for (int32_t i = 0; i < space->size; i++)
        out[i] = sqrt(space->weights[i]) * (x[i] - x[0] - (double)offset);
    return (double)offset;
}

otis_code gaussian_prepare(const Prepared *space, double *moments, otis_error *error) {
    REQUIRE(size_product(space->size, space->feature_dim) <= INT32_MAX, error,
            "%d points in %lld dimensions are more than LAPACK can index", space->size,
            (long long)space->feature_dim);
    int32_t dim = (int32_t)space->feature_dim;
    int32_t count = MIN(space->size, dim);
    SCOPED(lapack_free) Lapack lapack = {0};
    SCOPED(pool_free) Pool pool = {0};
    Dense points = {space->size, dim, NULL};
    Dense unused = {space->size, count, NULL};
    TRY(lapack_load(&lapack, error));
    ALLOCATE(&pool, points.values, (int64_t)space->size * dim, error);
    ALLOCATE(&pool, unused.values, (int64_t)space->size * count, error);
    for (int64_t k = 0; k < dim; k++)
        moments[k] = center(space, space->features + k * padded(space->size),
                            points.values + k * space->size);
    return lapack_svd(&lapack, points, unused, moments + dim,
                      (Dense){count, dim, moments + dim + count}, error);
}

static Moments read_moments(Pair *pair, const Prepared *space) {
    int32_t count = MIN(space->size, pair->dim);
    const double *axes = space->moments + pair->dim + count;
    Moments moments = {.offset = space->moments, .factor = take(pair, pair->rank, pair->dim)};
    moments.mean = take(pair, 1, pair->dim).values;
    for (int64_t k = 0; k < pair->dim; k++)
        moments.mean[k] = space->features[k * padded(space->size)] + moments.offset[k];
    moments.spreads = take(pair, pair->rank, 1).values;
    memcpy(moments.spreads, space->moments + pair->dim, count * sizeof(double));
    for (int64_t k = 0; k < pair->dim; k++)
        for (int32_t axis = 0; axis < count; axis++)
            moments.factor.values[k * pair->rank + axis] =
                moments.spreads[axis] * axes[k * count + axis];
    return moments;
}

static double squared_distance(const double *x, const double *y, int64_t count) {
    double sum = 0;
    for (int64_t k = 0; k < count; k++)
        sum += (x[k] - y[k]) * (x[k] - y[k]);
    return sum;
}

static double between_means(const Pair *pair, const Prepared *x, const Prepared *y) {
    double sum = 0;
    for (int64_t k = 0; k < pair->dim; k++) {
        double gap = (x->features[k * padded(x->size)] - y->features[k * padded(y->size)]) +
                     (pair->sides[0].offset[k] - pair->sides[1].offset[k]);
        sum += gap * gap;
    }
    return sum;
}

static otis_code find_trace_term(Pair *pair, double *value, otis_error *error) {
    const Moments *sides = pair->sides;
    Dense cross = take(pair, pair->rank, pair->rank);
    Dense right = take(pair, pair->rank, pair->rank);
    pair->left = take(pair, pair->rank, pair->rank);
    pair->singular = take(pair, pair->rank, 1).values;
    lapack_multiply(pair->lapack, "NT", sides[0].factor, sides[1].factor, cross);
    TRY(lapack_svd(pair->lapack, cross, pair->left, pair->singular, right, error));
    Dense first = take(pair, pair->rank, pair->dim);
    Dense second = take(pair, pair->rank, pair->dim);
    lapack_multiply(pair->lapack, "TN", pair->left, sides[0].factor, first);
    lapack_multiply(pair->lapack, "NN", right, sides[1].factor, second);
    *value = squared_distance(first.values, second.values, (int64_t)pair->rank * pair->dim);
    return OTIS_OK;
}

/* F' F */
static const double *gram(Pair *pair, Dense factor) {
    Dense product = take(pair, pair->dim, pair->dim);
    lapack_multiply(pair->lapack, "TN", factor, factor, product);
    return product.values;
}

/* Whether the deviation along an axis is only the rounding of the points or of the decomposition.
 */
static bool is_flat(const Pair *pair, const Moments *moments, int32_t axis) {
    double spread = moments->spreads[axis];
    double size = moments->spreads[0];
    for (int64_t k = 0; spread > 0 && k < pair->dim; k++)
        size = MAX(size,
                   fabs(moments->factor.values[k * pair->rank + axis] / spread * moments->mean[k]));
    return spread <= 64 * DBL_EPSILON * sqrt(pair->dim) * size;
}

/* A = B' B, with B = diag(s)^1/2 U' (F0^+)'. */
static GaussianMap find_map(Pair *pair) {
    const Moments *sides = pair->sides;
    int64_t cells = (int64_t)pair->rank * pair->dim;
    Dense inverse = take(pair, pair->rank, pair->dim);
    for (int32_t axis = 0; axis < pair->rank; axis++) {
        double spread = sides[0].spreads[axis];
        if (is_flat(pair, sides, axis))
            continue;
        for (int64_t k = axis; k < cells; k += pair->rank)
            inverse.values[k] = sides[0].factor.values[k] / spread / spread;
    }
    Dense root = take(pair, pair->rank, pair->dim);
    lapack_multiply(pair->lapack, "TN", pair->left, inverse, root);
    for (int64_t k = 0; k < cells; k++)
        root.values[k] *= sqrt(pair->singular[k % pair->rank]);
    GaussianMap map = {.dim = pair->dim, .matrix = gram(pair, root)};
    for (int side = 0; side < 2; side++) {
        map.means[side] = sides[side].mean;
        map.covariances[side] = gram(pair, sides[side].factor);
    }
    return map;
}

otis_code gaussian_solve(Gaussian *work, const Prepared *x, const Prepared *y, double *value,
                         GaussianMap *map, otis_error *error) {
    int64_t dim = x->feature_dim;
    int64_t rank = MIN(MAX(x->size, y->size), dim);
    int64_t count = 9 * (rank + 1) * dim + (map ? 3 * dim * dim : 0);
    TRY(lapack_load(&work->lapack, error));
    /* BLAS may round by alignment, which must not depend on the allocator. */
    double *reals;
    TRY(padded_reserve(&work->reals, count, &reals, error));
    memset(reals, 0, count * sizeof *reals);
    Pair pair = {&work->lapack, reals, .dim = (int32_t)dim, .rank = (int32_t)rank};
    pair.sides[0] = read_moments(&pair, x);
    pair.sides[1] = read_moments(&pair, y);
    TRY(find_trace_term(&pair, value, error));
    *value += between_means(&pair, x, y);
    if (map)
        *map = find_map(&pair);
    return OTIS_OK;
}

void gaussian_free(Gaussian *work) {
    lapack_free(&work->lapack);
    buffer_free(&work->reals);
}
