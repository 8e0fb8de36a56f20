#include "core/partition.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/hash.h"
#include "core/sort.h"

static int compare_points(const void *left, const void *right, void *context) {
    const Points *points = context;
    int32_t x = *(const int32_t *)left;
    int32_t y = *(const int32_t *)right;
    int64_t dim = points->feature_dim;
    int comparison = compare_reals(points->features + x * dim, points->features + y * dim, dim);
    if (comparison == 0 && points->weights)
        comparison = compare_reals(points->weights + x, points->weights + y, 1);
    return comparison;
}

void points_sort(const Points *points, int32_t *list) {
    qsort_r(list, points->count, sizeof *list, compare_points, (void *)points);
}

/* The leading 40 bits of value / unit: what a change of units, or other rounding, leaves alone. */
static uint64_t leading_bits(double value, double unit) {
    double ratio = value / unit + 0.0;
    uint64_t bits;
    memcpy(&bits, &ratio, sizeof bits);
    return (bits + (1U << 11)) >> 12;
}

static void add_codes(const Points *points, const double *matrix, const int32_t *sorted,
                      uint32_t *codes) {
    int64_t n = points->count;
    double unit = 0x1p-1022;
    for (int32_t i = 0; i < n; i++)
        for (int32_t k = 0; k < n; k++)
            unit = MAX(unit, fabs(matrix[sorted[i] * points->stride + sorted[k]]));
    for (int32_t i = 0; i < n; i++) {
        for (int32_t k = 0; k <= i; k++) {
            uint64_t out = leading_bits(matrix[sorted[i] * points->stride + sorted[k]], unit);
            uint64_t in = leading_bits(matrix[sorted[k] * points->stride + sorted[i]], unit);
            uint32_t code = (uint32_t)hash_next(out + (i == k), in);
            if (k < i)
                codes[k * n + i] =
                    3 * codes[k * n + i] + (out == in ? code : (uint32_t)hash_next(in, out));
            codes[i * n + k] = 3 * codes[i * n + k] + code;
        }
    }
}

otis_code partition_allocate(Partition *partition, int32_t size, Pool *pool, otis_error *error) {
    ALLOCATE(pool, partition->order, 3 * (int64_t)size, error);
    partition->cell = partition->order + size;
    partition->end = partition->cell + size;
    return OTIS_OK;
}

otis_code partition_start(const Points *points, const int32_t *sorted, Pool *pool,
                          Partition *partition, Refiner *refiner, otis_error *error) {
    int32_t n = points->count;
    *refiner = (Refiner){.size = n, .splitter_count = n};
    ALLOCATE(pool, refiner->codes, (int64_t)n * n, error);
    ALLOCATE(pool, refiner->sums, n, error);
    ALLOCATE(pool, refiner->keys, n, error);
    ALLOCATE(pool, refiner->splitters, n, error);
    TRY(partition_allocate(partition, n, pool, error));
    int32_t cell = 0;
    bool distinct = true;
    for (int32_t k = 0; k < n; k++) {
        if (compare_points(sorted + cell, sorted + k, (void *)points) != 0)
            cell = k;
        distinct = distinct && cell == k;
        partition->order[k] = refiner->splitters[k] = k;
        partition->cell[k] = cell;
        partition->end[cell] = k + 1;
    }
    if (distinct) {
        refiner->splitter_count = 0;
        return OTIS_OK;
    }
    add_codes(points, points->structure, sorted, refiner->codes);
    if (points->hint)
        add_codes(points, points->hint, sorted, refiner->codes);
    return OTIS_OK;
}

/* Cuts a cell wherever the upper halves of its sorted keys differ. All pieces but the largest
 * become splitters: what a point sees in that one follows from the rest (Hopcroft's rule). */
static void cut_cell(Partition *partition, Refiner *refiner, int32_t begin, int32_t end) {
    const uint64_t *keys = refiner->keys;
    int32_t piece = begin;
    int32_t largest = begin;
    for (int32_t k = begin; k < end; k++) {
        if (keys[k] >> 32 != keys[piece] >> 32) {
            piece = k;
            partition->trace = hash_next(partition->trace, keys[k] >> 32 << 32 | (uint32_t)k);
        }
        partition->order[k] = (int32_t)(uint32_t)keys[k];
        partition->cell[partition->order[k]] = piece;
        partition->end[piece] = k + 1;
        if (k + 1 - piece > partition->end[largest] - largest)
            largest = piece;
    }
    for (int32_t k = begin; k < end; k++)
        if (partition->cell[partition->order[k]] != largest)
            refiner->splitters[refiner->splitter_count++] = partition->order[k];
}

static void split_by_sums(Partition *partition, Refiner *refiner, int32_t begin, int32_t end) {
    bool alike = true;
    for (int32_t k = begin; k < end; k++) {
        int32_t point = partition->order[k];
        refiner->keys[k] = (uint64_t)refiner->sums[point] << 32 | (uint32_t)point;
        alike = alike && refiner->sums[point] == refiner->sums[partition->order[begin]];
    }
    if (alike)
        return;
    sort_keys(refiner->keys + begin, end - begin);
    cut_cell(partition, refiner, begin, end);
}

/* Each point sums a hash of (code, cell) over the splitters, and cells split by those sums. */
static void refine(Partition *partition, Refiner *refiner) {
    int64_t n = refiner->size;
    uint32_t *restrict sums = refiner->sums;
    while (refiner->splitter_count > 0) {
        memset(sums, 0, n * sizeof *sums);
        for (int32_t k = 0; k < refiner->splitter_count; k++) {
            int32_t splitter = refiner->splitters[k];
            uint32_t factor = (uint32_t)hash_next(0, partition->cell[splitter]) | 1;
            const uint32_t *codes = refiner->codes + splitter * n;
            for (int32_t point = 0; point < n; point++)
                sums[point] += codes[point] * factor;
        }
        refiner->work += (refiner->splitter_count + 4) * n;
        refiner->splitter_count = 0;
        for (int32_t begin = 0, end; begin < n; begin = end) {
            end = partition->end[begin];
            if (end - begin > 1)
                split_by_sums(partition, refiner, begin, end);
        }
    }
}

/* Whether swapping two points, and nothing else, keeps the structure. */
static bool are_twins(Refiner *refiner, int32_t x, int32_t y) {
    int64_t n = refiner->size;
    const uint32_t *of_x = refiner->codes + x * n;
    const uint32_t *of_y = refiner->codes + y * n;
    refiner->work += n;
    for (int32_t k = 0; k < n; k++)
        if (of_x[k] != of_y[k == x ? y : k == y ? x : k])
            return false;
    return true;
}

/* Any order of twins is as good as another, and nothing else is told apart by it. */
static bool separate_twins(Partition *partition, Refiner *refiner, int32_t begin) {
    int32_t end = partition->end[begin];
    for (int32_t k = begin + 1; k < end; k++)
        if (!are_twins(refiner, partition->order[begin], partition->order[k]))
            return false;
    for (int32_t k = begin; k < end; k++) {
        partition->cell[partition->order[k]] = k;
        partition->end[k] = k + 1;
    }
    return true;
}

int32_t partition_settle(Partition *partition, Refiner *refiner) {
    refine(partition, refiner);
    int32_t cell = 0;
    while (cell < refiner->size && separate_twins(partition, refiner, cell))
        cell++;
    partition->trace = hash_next(partition->trace, cell);
    return cell;
}

void partition_single_out(const Partition *partition, int32_t point, Partition *child,
                          Refiner *refiner) {
    memcpy(child->order, partition->order, 3 * sizeof *child->order * refiner->size);
    child->trace = partition->trace;
    int32_t begin = partition->cell[point];
    int32_t end = partition->end[begin];
    int32_t next = begin;
    refiner->keys[next++] = (uint32_t)point;
    for (int32_t k = begin; k < end; k++)
        if (partition->order[k] != point)
            refiner->keys[next++] = (uint64_t)1 << 32 | (uint32_t)partition->order[k];
    cut_cell(child, refiner, begin, end);
}
