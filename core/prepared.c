#include "core/prepared.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/canonical.h"
#include "core/features.h"
#include "core/settings.h"
#include "core/sort.h"
#include "core/structure.h"

/* Squares of values up to this, and their sums, stay finite. */
static const double LARGEST_VALUE = 1e151;

/* Where all values are below this, their squares lose their digits. */
static const double LEAST_SCALE = 1e-152;

static bool is_kept(const otis_space *space, const otis_settings *settings, int64_t point) {
    return !space->weights || space->weights[point] > 0 ||
           (settings->semi_relaxed && settings->eps == 0);
}

Outline prepared_outline(const otis_space *space, const otis_settings *settings, Needs needs) {
    Outline outline = {.feature_dim = needs.features ? features_dim(space, settings) : 0};
    for (int64_t i = 0; i < space->size; i++)
        outline.size += is_kept(space, settings, i);
    if (needs.structure)
        outline.matrices = structure_is_symmetric(space, settings) ? 1 : 2;
    outline.has_moments = needs.moments;
    outline.ranked = needs.structure && needs.ranking;
    return outline;
}

/* Where each array starts, counted in doubles. The weights come first. */
typedef struct {
    int64_t features;
    int64_t structure;
    int64_t transposed;
    int64_t total;
    int64_t reach; /* here the content ends, and what follows from it begins */
    int64_t axes;
    int64_t axis_masses;
    int64_t summary;
    int64_t origin; /* and `along` */
    int64_t ranking;
    int64_t moments;
    int64_t end;
} Layout;

static Layout layout_of(Outline outline) {
    int64_t n = outline.size;
    int64_t stride = padded(n);
    bool structured = outline.matrices > 0;
    Layout at = {.features = stride};
    at.structure = at.features + outline.feature_dim * stride;
    at.transposed = at.structure + (outline.matrices > 1 ? n * stride : 0);
    at.total = at.structure + outline.matrices * n * stride;
    at.reach = at.total + padded(1);
    at.axes = at.reach + (structured ? 2 * stride : 0);
    at.axis_masses = at.axes + (structured ? AXES * stride : 0);
    at.summary = at.axis_masses + (structured ? n * padded(AXES) : 0);
    at.origin = at.summary + (structured ? (int64_t)(sizeof(Summary) / sizeof(double)) : 0);
    at.ranking = at.origin + ((structured ? 3 * n : n) + 1) / 2;
    at.moments = padded(at.ranking + (outline.ranked ? (n * n + 1) / 2 : 0));
    int64_t rank = MIN(n, outline.feature_dim);
    at.end =
        padded(at.moments + (outline.has_moments ? (rank + 1) * outline.feature_dim + rank : 0));
    return at;
}

int64_t prepared_bytes(Outline outline) {
    return layout_of(outline).end * (int64_t)sizeof(double);
}

Prepared prepared_view(Outline outline, const void *bytes) {
    Layout at = layout_of(outline);
    const double *reals = bytes;
    Prepared space = {.size = outline.size,
                      .feature_dim = outline.feature_dim,
                      .uniform = true,
                      .origin = (const int32_t *)(reals + at.origin),
                      .weights = reals,
                      .moments = outline.has_moments ? reals + at.moments : NULL,
                      .total = reals[at.total],
                      .ranking = outline.ranked ? (const int32_t *)(reals + at.ranking) : NULL,
                      .features = reals + at.features,
                      .content = reals,
                      .content_count = at.reach};
    for (int32_t i = 1; i < space.size; i++)
        space.uniform = space.uniform && space.weights[i] == space.weights[0];
    if (outline.matrices > 0) {
        space.structure = reals + at.structure;
        space.transposed = reals + at.transposed;
        space.reach = reals + at.reach;
        space.axes = reals + at.axes;
        space.axis_masses = reals + at.axis_masses;
        space.along = space.origin + space.size;
        space.summary = *(const Summary *)(reals + at.summary);
    }
    return space;
}

int prepared_compare(const Prepared *x, const Prepared *y) {
    if (x->size != y->size)
        return x->size < y->size ? -1 : 1;
    if (x->content_count != y->content_count)
        return x->content_count < y->content_count ? -1 : 1;
    return compare_reals(x->content, y->content, x->content_count);
}

static int compare_entries(const void *left, const void *right, void *row) {
    double x = ((const double *)row)[*(const int32_t *)left];
    double y = ((const double *)row)[*(const int32_t *)right];
    return x != y ? (x > y) - (x < y) : *(const int32_t *)left - *(const int32_t *)right;
}

void prepared_rank(int32_t size, const double *structure, int32_t *ranking) {
    for (int64_t i = 0; i < size; i++, ranking += size) {
        for (int32_t k = 0; k < size; k++)
            ranking[k] = k;
        qsort_r(ranking, size, sizeof *ranking, compare_entries,
                (void *)(structure + i * padded(size)));
    }
}

/* Over the listed points, or the first `count` without a list. */
static double sum_weights(const double *weights, const int32_t *order, int64_t count) {
    long double sum = 0;
    for (int64_t i = 0; weights && i < count; i++)
        sum += weights[order ? order[i] : i];
    return weights ? (double)sum : 1;
}

double prepared_total(const otis_space *space) {
    return sum_weights(space->weights, NULL, space->size);
}

/* The weights of the listed points, scaled to sum to 1. */
static void gather_weights(const Points *points, const int32_t *order, double *weights) {
    double largest = 0;
    for (int32_t i = 0; i < points->count; i++) {
        weights[i] = points->weights ? points->weights[order[i]] : 1;
        largest = MAX(largest, weights[i]);
    }
    long double sum = 0;
    for (int32_t i = 0; i < points->count; i++)
        sum += weights[i] / largest;
    for (int32_t i = 0; i < points->count; i++)
        weights[i] = weights[i] / largest / (double)sum;
}

/* Central points first. The north-west corner plan of two spaces so sorted matches like with like,
 * and is optimal for the structure's part of the gradient at the product plan. Sets `decisive` if
 * the order that the points came in played no part, even through rounding. */
static otis_code sort_by_eccentricity(const Points *points, int32_t *order, bool *decisive,
                                      otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    int32_t n = points->count;
    double *weights;
    ALLOCATE(&pool, weights, 2 * (int64_t)n, error);
    double *reach = weights + n;
    gather_weights(points, order, weights);
    double lowest = 0;
    for (int32_t i = 0; i < n; i++) {
        const double *row = points->structure + order[i] * points->stride;
        double sum = 0;
#pragma omp simd reduction(+ : sum) reduction(min : lowest)
        for (int32_t k = 0; k < n; k++) {
            sum += weights[k] * row[order[k]];
            lowest = MIN(lowest, row[order[k]]);
        }
        reach[i] = sum;
    }
    TRY(sort_by_value(n, reach, order, decisive, error));
    *decisive = *decisive && lowest == 0;
    return OTIS_OK;
}

/* Most spaces of real measurements need no more than their eccentricities. */
static otis_code order_points(const Points *points, int32_t *order, otis_error *error) {
    bool decisive = false;
    if (points->structure)
        TRY(sort_by_eccentricity(points, order, &decisive, error));
    if (decisive)
        return OTIS_OK;
    TRY(canonical_order(points, order, error));
    return points->structure ? sort_by_eccentricity(points, order, &decisive, error) : OTIS_OK;
}

static void gather_structure(const Points *points, const int32_t *order, Layout at, double *reals) {
    int64_t stride = padded(points->count);
    const double *weights = reals;
    double *inward = reals + at.reach + stride;
    double largest = 0;
    for (int32_t i = 0; i < points->count; i++) {
        const double *source = points->structure + order[i] * points->stride;
        double *row = reals + at.structure + i * stride;
        for (int32_t k = 0; k < points->count; k++)
            row[k] = source[order[k]];
        for (int32_t k = 0; at.transposed != at.structure && k < points->count; k++)
            reals[at.transposed + k * stride + i] = row[k];
        double outward = 0;
        double squares = 0;
#pragma omp simd reduction(+ : outward, squares) reduction(max : largest)
        for (int32_t k = 0; k < points->count; k++) {
            double value = row[k];
            outward += weights[k] * value;
            inward[k] += weights[i] * value;
            squares += weights[k] * value * value;
            largest = MAX(largest, fabs(value));
        }
        reals[at.reach + i] = outward;
        ((Summary *)(reals + at.summary))->energy += weights[i] * squares;
    }
    ((Summary *)(reals + at.summary))->largest = largest;
}

/* The energy is the square of the mean, plus the variances of C a and C' a, plus the sum of the
 * squares of all eigenvalues. */
static void summarize(int32_t size, const double *weights, const double *reach, const double *axes,
                      Summary *summary) {
    double mean = 0;
    for (int32_t i = 0; i < size; i++)
        mean += weights[i] * reach[i];
    double variances = 0;
    for (int32_t i = 0; i < size; i++) {
        double outward = reach[i] - mean;
        double inward = reach[padded(size) + i] - mean;
        variances += weights[i] * (outward * outward + inward * inward);
        for (int k = 0; k < AXES; k++)
            summary->tilts[k] += weights[i] * axes[k * padded(size) + i] * (outward + inward) / 2;
    }
    double on_axes = 0;
    for (int k = 0; k < AXES; k++)
        on_axes += summary->eigenvalues[k] * summary->eigenvalues[k];
    summary->reach_spread = sqrt(variances / 2);
    if (on_axes > 0)
        summary->axes_share = on_axes / MAX(on_axes, summary->energy - mean * mean - variances);
}

static otis_code add_axes(int32_t size, Layout at, double *reals, otis_error *error) {
    const double *weights = reals;
    double *axes = reals + at.axes;
    Summary *summary = (Summary *)(reals + at.summary);
    TRY(axes_find(size, weights, reals + at.structure, reals + at.transposed, axes,
                  summary->eigenvalues, error));
    summarize(size, weights, reals + at.reach, axes, summary);
    int32_t *along = (int32_t *)(reals + at.origin) + size;
    for (int32_t i = 0; i < size; i++) {
        along[i] = i;
        for (int k = 0; k < AXES; k++)
            reals[at.axis_masses + i * padded(AXES) + k] = weights[i] * axes[k * padded(size) + i];
    }
    TRY(sort_by_value(size, axes, along, &(bool){0}, error));
    for (int32_t i = 0; i < size; i++)
        along[2 * size - 1 - i] = along[i];
    return OTIS_OK;
}

static otis_code check_magnitude(const double *values, int64_t rows, int64_t cols, const char *what,
                                 otis_error *error) {
    for (int64_t k = 0; k < rows * cols; k++)
        REQUIRE(fabs(values[k]) <= LARGEST_VALUE, error,
                "%s[%lld, %lld] is %g, and the limit is %g: rescale the data", what,
                (long long)(k / cols), (long long)(k % cols), values[k], LARGEST_VALUE);
    return OTIS_OK;
}

static otis_code check_scale(const double *values, int64_t count, const char *what,
                             otis_error *error) {
    double largest = 0;
    for (int64_t k = 0; k < count && largest < LEAST_SCALE; k++)
        largest = MAX(largest, fabs(values[k]));
    REQUIRE(largest == 0 || largest >= LEAST_SCALE, error,
            "all of the %s are below %g in size: rescale the data", what, LEAST_SCALE);
    return OTIS_OK;
}

static otis_code check_for_kl(const double *structure, int64_t size, otis_error *error) {
    for (int64_t k = 0; k < size * size; k++)
        REQUIRE(structure[k] >= 0, error,
                "structure[%lld, %lld] is %g, but --loss kl takes no negative entry",
                (long long)(k / size), (long long)(k % size), structure[k]);
    return OTIS_OK;
}

/* By adjacency alone, all nodes of a regular graph look alike. The number of hops tells more. */
static otis_code add_hint(const otis_space *space, Pool *pool, Points *points, otis_error *error) {
    otis_space graph = {space->size, .edges = space->edges, .edge_count = space->edge_count};
    otis_settings settings = otis_default_settings();
    double *hops;
    ALLOCATE(pool, hops, space->size * space->size, error);
    points->hint = hops;
    return structure_build(&graph, &settings, hops, error);
}

static otis_code build_points(const otis_space *space, const otis_settings *settings,
                              Outline outline, Pool *pool, Points *points, otis_error *error) {
    int64_t n = space->size;
    double *features;
    double *structure = NULL;
    ALLOCATE(pool, features, size_product(n, outline.feature_dim), error);
    if (outline.feature_dim > 0) {
        TRY(features_build(space, settings, features, error));
        TRY(check_magnitude(features, n, outline.feature_dim, "features", error));
        if (settings->cost != OTIS_COST_CITYBLOCK)
            TRY(check_scale(features, n * outline.feature_dim, "features", error));
    }
    if (outline.matrices > 0) {
        ALLOCATE(pool, structure, n * n, error);
        TRY(structure_build(space, settings, structure, error));
        TRY(check_magnitude(structure, n, n, "structure", error));
        if (settings->loss == OTIS_LOSS_SQUARE)
            TRY(check_scale(structure, n * n, "entries of the structure", error));
        if (settings->loss == OTIS_LOSS_KL)
            TRY(check_for_kl(structure, n, error));
    }
    *points =
        (Points){outline.size, space->weights, features, outline.feature_dim, structure, n, NULL};
    return structure && settings->structure == OTIS_STRUCTURE_ADJACENCY && space->edges
               ? add_hint(space, pool, points, error)
               : OTIS_OK;
}

otis_code prepared_build(const otis_space *space, const otis_settings *settings, Outline outline,
                         void *bytes, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    Points points;
    TRY(build_points(space, settings, outline, &pool, &points, error));

    Layout at = layout_of(outline);
    double *reals = bytes;
    int32_t *order = (int32_t *)(reals + at.origin);
    for (int32_t i = 0, kept = 0; i < space->size; i++)
        if (is_kept(space, settings, i))
            order[kept++] = i;
    TRY(order_points(&points, order, error));

    gather_weights(&points, order, reals);
    reals[at.total] =
        settings_keep_weights(settings) ? sum_weights(space->weights, order, outline.size) : 1;
    for (int32_t i = 0; i < outline.size; i++)
        for (int64_t k = 0; k < outline.feature_dim; k++)
            reals[at.features + k * padded(outline.size) + i] =
                points.features[order[i] * outline.feature_dim + k];
    if (!points.structure)
        return OTIS_OK;
    gather_structure(&points, order, at, reals);
    if (outline.ranked)
        prepared_rank(outline.size, reals + at.structure, (int32_t *)(reals + at.ranking));
    return add_axes(outline.size, at, reals, error);
}
