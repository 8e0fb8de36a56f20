/* A point's profile is its costs to a few points of the other side, less their mean. Profiles serve
 * as coordinates, also where there is only a matrix, and a k-d tree on them makes the groups. */
#include "solvers/transport/coarse.h"

#include <math.h>

enum { LANDMARKS = 8, GROUP = 4, FEWEST_TO_GROUP = 64 };

typedef struct {
    float at[LANDMARKS];
    int32_t point;
} Profile;

static double cost_to_landmark(const Cost *cost, bool rows, int32_t point, int landmark) {
    double place = (landmark + 0.5) * 0.6180339887498949;
    int32_t other = (int32_t)((place - (int)place) * (rows ? cost->cols : cost->rows));
    double value = rows ? cost_at(cost, point, other) : cost_at(cost, other, point);
    return isinf(value) ? 0 : value;
}

static otis_code find_profiles(const Cost *cost, bool rows, Profile *profiles, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    int32_t count = rows ? cost->rows : cost->cols;
    double(*costs)[LANDMARKS];
    ALLOCATE(&pool, costs, count, error);
    double unit = 0x1p-1000;
    for (int32_t point = 0; point < count; point++) {
        double mean = 0;
        for (int k = 0; k < LANDMARKS; k++)
            mean += (costs[point][k] = cost_to_landmark(cost, rows, point, k)) / LANDMARKS;
        for (int k = 0; k < LANDMARKS; k++) {
            costs[point][k] -= mean;
            unit = MAX(unit, fabs(costs[point][k]));
        }
    }
    for (int32_t point = 0; point < count; point++) {
        profiles[point].point = point;
        for (int k = 0; k < LANDMARKS; k++)
            profiles[point].at[k] = (float)(costs[point][k] / unit);
    }
    return OTIS_OK;
}

static int widest_axis(const Profile *profiles, int32_t count) {
    float sums[LANDMARKS] = {0};
    float squares[LANDMARKS] = {0};
    for (int32_t i = 0; i < count; i++) {
#pragma omp simd
        for (int k = 0; k < LANDMARKS; k++) {
            float offset = profiles[i].at[k] - profiles[0].at[k];
            sums[k] += offset;
            squares[k] += offset * offset;
        }
    }
    int widest = 0;
    for (int k = 0; k < LANDMARKS; k++) {
        squares[k] -= sums[k] * sums[k] / (float)count;
        widest = squares[k] > squares[widest] ? k : widest;
    }
    return widest;
}

/* Hoare's selection: the `wanted` lowest along the axis come first. */
static void put_lowest_first(Profile *profiles, int32_t count, int axis, int32_t wanted) {
    for (int32_t low = 0, high = count - 1; low < high;) {
        float pivot = profiles[wanted].at[axis];
        int32_t i = low;
        int32_t j = high;
        while (i <= j) {
            while (profiles[i].at[axis] < pivot)
                i++;
            while (profiles[j].at[axis] > pivot)
                j--;
            if (i <= j) {
                Profile kept = profiles[i];
                profiles[i++] = profiles[j];
                profiles[j--] = kept;
            }
        }
        low = j < wanted ? i : low;
        high = wanted < i ? j : high;
    }
}

/* Cuts at powers of two, so that every aligned run of such a length is a cell. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the count
static void sort_into_cells(Profile *profiles, int32_t count) {
    if (count <= GROUP)
        return;
    int32_t first = 1 << (31 - __builtin_clz(count - 1));
    put_lowest_first(profiles, count, widest_axis(profiles, count), first);
    sort_into_cells(profiles, first);
    sort_into_cells(profiles + first, count - first);
}

static otis_code sorted_profiles(const Cost *cost, bool rows, Pool *pool, Profile **profiles,
                                 otis_error *error) {
    int32_t count = rows ? cost->rows : cost->cols;
    ALLOCATE(pool, *profiles, count, error);
    TRY(find_profiles(cost, rows, *profiles, error));
    sort_into_cells(*profiles, count);
    return OTIS_OK;
}

otis_code coarse_order(const Cost *cost, bool rows, int32_t *order, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    Profile *profiles;
    TRY(sorted_profiles(cost, rows, &pool, &profiles, error));
    for (int32_t k = 0; k < (rows ? cost->rows : cost->cols); k++)
        order[k] = profiles[k].point;
    return OTIS_OK;
}

/* The member nearest to the weighted mean. */
static int32_t central_member(const Profile *members, int32_t count, const double *weights) {
    int32_t central = 0;
    double least = INFINITY;
    for (int32_t i = 0; i < count; i++) {
        double spread = 0;
        for (int32_t other = 0; other < count; other++) {
            float squares = 0;
#pragma omp simd reduction(+ : squares)
            for (int k = 0; k < LANDMARKS; k++)
                squares += (members[i].at[k] - members[other].at[k]) *
                           (members[i].at[k] - members[other].at[k]);
            spread += weights[members[other].point] * squares;
        }
        central = spread < least ? i : central;
        least = MIN(least, spread);
    }
    return members[central].point;
}

typedef struct {
    int32_t count;
    int32_t *points;
    double *weights;
} Side;

static otis_code coarsen_side(const Cost *cost, bool rows, const double *weights, Pool *pool,
                              Side *side, otis_error *error) {
    int32_t count = rows ? cost->rows : cost->cols;
    int32_t group = count < FEWEST_TO_GROUP ? 1 : GROUP;
    side->count = (count + group - 1) / group;
    ALLOCATE(pool, side->points, side->count, error);
    ALLOCATE(pool, side->weights, side->count, error);
    SCOPED(pool_free) Pool scratch = {0};
    Profile *profiles;
    TRY(sorted_profiles(cost, rows, &scratch, &profiles, error));
    for (int32_t first = 0; first < count; first += group)
        side->points[first / group] =
            central_member(profiles + first, MIN(group, count - first), weights);
    for (int32_t k = 0; k < count; k++)
        side->weights[k / group] += weights[profiles[k].point];
    return OTIS_OK;
}

otis_code coarse_build(const Cost *cost, Marginals marginals, Pool *pool, Coarse *coarse,
                       otis_error *error) {
    Side rows;
    Side cols;
    TRY(coarsen_side(cost, true, marginals.a, pool, &rows, error));
    TRY(coarsen_side(cost, false, marginals.b, pool, &cols, error));
    bool stays_uniform = marginals.uniform && rows.weights[0] == rows.weights[rows.count - 1] &&
                         cols.weights[0] == cols.weights[cols.count - 1];
    coarse->marginals =
        (Marginals){rows.count, cols.count, rows.weights, cols.weights, stays_uniform};
    coarse->rows = rows.points;
    return cost_gather(cost, rows.points, rows.count, cols.points, cols.count, pool, &coarse->cost,
                       error);
}
