#include "framework/driver/audit_gaussian.h"

#include <float.h>
#include <math.h>

#include "core/memory.h"

typedef long double Real;

enum { MOST_SWEEPS = 60 };

/* Of the points less `origin`. */
static void find_moments(WeightedPoints space, int64_t dim, const double *origin, Real *mean,
                         Real *covariance) {
    for (int64_t i = 0; i < space.size; i++)
        for (int64_t k = 0; k < dim; k++)
            mean[k] += space.weights[i] * ((Real)space.points[i * dim + k] - origin[k]);
    for (int64_t i = 0; i < space.size; i++) {
        const double *point = space.points + i * dim;
        for (int64_t k = 0; k < dim; k++)
            for (int64_t l = 0; l < dim; l++)
                covariance[k * dim + l] += space.weights[i] *
                                           ((Real)point[k] - origin[k] - mean[k]) *
                                           ((Real)point[l] - origin[l] - mean[l]);
    }
}

static void rotate(Real *x, Real *y, int64_t count, int64_t stride, Real cosine, Real sine) {
    for (int64_t k = 0; k < count * stride; k += stride) {
        Real kept = x[k];
        x[k] = cosine * kept - sine * y[k];
        y[k] = sine * kept + cosine * y[k];
    }
}

static Real trace_of(const Real *matrix, int64_t dim) {
    Real sum = 0;
    for (int64_t k = 0; k < dim; k++)
        sum += matrix[k * dim + k];
    return sum;
}

/* Rotates a symmetric matrix until it is diagonal, and `other`, unless NULL, along with it. */
static otis_code diagonalize(Real *matrix, Real *other, int64_t dim, const Poll *poll,
                             otis_error *error) {
    Real negligible = LDBL_EPSILON * trace_of(matrix, dim) / (Real)dim;
    bool turned = true;
    for (int sweep = 0; turned && sweep < MOST_SWEEPS; sweep++) {
        turned = false;
        for (int64_t k = 0; k < dim; k++) {
            for (int64_t l = k + 1; l < dim; l++) {
                if (fabsl(matrix[k * dim + l]) <= negligible)
                    continue;
                Real angle =
                    atanl(2 * matrix[k * dim + l] / (matrix[l * dim + l] - matrix[k * dim + k])) /
                    2;
                for (Real *each = matrix; each; each = each == matrix ? other : NULL) {
                    rotate(each + k * dim, each + l * dim, dim, 1, cosl(angle), sinl(angle));
                    rotate(each + k, each + l, dim, dim, cosl(angle), sinl(angle));
                }
                matrix[k * dim + l] = matrix[l * dim + k] = 0;
                turned = true;
            }
            TRY(poll_caller(poll, error));
        }
    }
    return OTIS_OK;
}

static Real root_of_diagonal(const Real *matrix, int64_t dim, int64_t k) {
    return sqrtl(fmaxl(matrix[k * dim + k], 0));
}

otis_code audit_gaussian(WeightedPoints x, WeightedPoints y, int64_t dim, const Poll *poll,
                         double *value, double *doubt, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    Real *means;
    Real *first;
    ALLOCATE(&pool, means, 2 * dim, error);
    ALLOCATE(&pool, first, size_product(2 * dim, dim), error);
    Real *second = first + dim * dim;
    find_moments(x, dim, x.points, means, first);
    find_moments(y, dim, x.points, means + dim, second);
    Real traces = trace_of(first, dim) + trace_of(second, dim);

    /* Along the axes of S0, its root is diagonal. */
    TRY(diagonalize(first, second, dim, poll, error));
    for (int64_t k = 0; k < dim; k++)
        for (int64_t l = 0; l < dim; l++)
            second[k * dim + l] *=
                root_of_diagonal(first, dim, k) * root_of_diagonal(first, dim, l);
    TRY(diagonalize(second, NULL, dim, poll, error));
    Real sum = traces;
    for (int64_t k = 0; k < dim; k++)
        sum += (means[k] - means[dim + k]) * (means[k] - means[dim + k]) -
               2 * root_of_diagonal(second, dim, k);
    *value = (double)fmaxl(sum, 0);
    *doubt = (double)(4 * (Real)dim * sqrtl(LDBL_EPSILON) * traces);
    return OTIS_OK;
}
