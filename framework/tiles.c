#include "framework/tiles.h"

#include <math.h>
#include <stdlib.h>

/* A job is cut into about this many tiles, within bounds on their cost: a tile must be worth a
 * message, and must not keep the other workers waiting at the end. */
static const double TILES_WANTED = 600;
static const double LEAST_TILE_COST = 600;
static const double MOST_TILE_COST = 250e3;

/* Every rank holds the list of tiles, and each costs the file system some requests, so beyond this
 * number they grow instead. */
static const double MOST_TILES = 150e3;

/* The bands in this last share of a list are narrower, so that small tiles fill the end of a job.
 */
static const double NARROW_SHARE = 0.1;
static const double NARROW_WIDTH = 0.25;

/* Below that number, a tile has up to so many rows and columns. The rows of a result are built from
 * whole tiles, a few rows at a time. */
static const double LONGEST_SIDE = 128;

static int compare_largest_first(const void *left, const void *right, void *spaces) {
    int64_t x = *(const int64_t *)left;
    int64_t y = *(const int64_t *)right;
    int comparison = prepared_compare((const Prepared *)spaces + y, (const Prepared *)spaces + x);
    return comparison ? comparison : (x > y) - (x < y);
}

static otis_code find_kinds(const Dataset *dataset, int64_t base, int64_t count, Pool *pool,
                            Kinds *kinds, otis_error *error) {
    ALLOCATE(pool, kinds->first, count + 1, error);
    ALLOCATE(pool, kinds->members, count, error);
    for (int64_t k = 0; k < count; k++)
        kinds->members[k] = base + k;
    qsort_r(kinds->members, count, sizeof *kinds->members, compare_largest_first, dataset->spaces);
    for (int64_t k = 0; k < count; k++)
        if (k == 0 || prepared_compare(dataset->spaces + kinds->members[k - 1],
                                       dataset->spaces + kinds->members[k]) != 0)
            kinds->first[kinds->count++] = k;
    kinds->first[kinds->count] = count;
    return OTIS_OK;
}

/* How much longer a pair takes than a single descent with fixed marginals. */
static double effort_of(const Comparison *comparison) {
    const otis_settings *settings = &comparison->settings;
    if (is_regularised(settings))
        return settings->alpha > 0 ? 100 * (double)MAX(1, settings->starts) : 10;
    if (comparison->metric->kind != METRIC_FUSED || settings->alpha == 0)
        return 1;
    double usual = settings->mass > 0 || settings->semi_relaxed ? 30 : 1;
    return MAX(usual, (double)settings->starts);
}

/* A pair takes about the product of the loads of its spaces, in microseconds. */
static double load_of(const Tiling *tiling, const Kinds *kinds, int64_t kind) {
    double size = tiling->dataset->spaces[kind_leader(kinds, kind)].size;
    return (0.5 + 0.04 * pow(size, 1.2)) * sqrt(effort_of(tiling->comparison));
}

static double total_load(const Tiling *tiling, const Kinds *kinds) {
    double load = 0;
    for (int64_t kind = 0; kind < kinds->count; kind++)
        load += load_of(tiling, kinds, kind);
    return load;
}

/* A band has at most this load, or a single kind. */
static otis_code cut_bands(Tiling *tiling, const Kinds *kinds, double most, double longest,
                           Bands *bands, otis_error *error) {
    *bands = (Bands){0};
    ALLOCATE(&tiling->pool, bands->first, kinds->count + 1, error);
    ALLOCATE(&tiling->pool, bands->load, kinds->count, error);
    double total = total_load(tiling, kinds);
    double left = total;
    for (int64_t kind = 0; kind < kinds->count; kind++) {
        double load = load_of(tiling, kinds, kind);
        double width = left < NARROW_SHARE * total ? NARROW_WIDTH : 1;
        left -= load;
        if (kind == 0 || bands->load[bands->count - 1] + load > width * most ||
            (double)(kind - bands->first[bands->count - 1]) >= width * longest)
            bands->first[bands->count++] = kind;
        bands->load[bands->count - 1] += load;
    }
    bands->first[bands->count] = kinds->count;
    return OTIS_OK;
}

static int compare_costliest_first(const void *left, const void *right) {
    const Tile *x = left;
    const Tile *y = right;
    if (x->cost != y->cost)
        return x->cost > y->cost ? -1 : 1;
    if (x->row_begin != y->row_begin)
        return x->row_begin < y->row_begin ? -1 : 1;
    return (x->col_begin > y->col_begin) - (x->col_begin < y->col_begin);
}

static otis_code cross_bands(Tiling *tiling, Bands rows, Bands cols, otis_error *error) {
    int64_t count = tiling->square ? rows.count * (rows.count + 1) / 2 : rows.count * cols.count;
    ALLOCATE(&tiling->pool, tiling->tiles, count, error);
    for (int64_t i = 0; i < rows.count; i++) {
        for (int64_t j = tiling->square ? i : 0; j < cols.count; j++) {
            double cost = rows.load[i] * cols.load[j];
            if (tiling->square && i == j)
                cost *= (1 - 1.0 / (double)(rows.first[i + 1] - rows.first[i])) / 2;
            tiling->tiles[tiling->count++] =
                (Tile){rows.first[i], rows.first[i + 1], cols.first[j], cols.first[j + 1], cost};
            tiling->cost += cost;
        }
    }
    qsort(tiling->tiles, count, sizeof *tiling->tiles, compare_costliest_first);
    return OTIS_OK;
}

otis_code tiling_build(const Comparison *comparison, const Dataset *dataset, Tiling *tiling,
                       otis_error *error) {
    Pool *pool = &tiling->pool;
    tiling->comparison = comparison;
    tiling->dataset = dataset;
    tiling->square = comparison_is_mirrored(comparison);
    TRY(find_kinds(dataset, 0, comparison->first.count, pool, &tiling->rows, error));
    if (!comparison->second.spaces)
        tiling->cols = tiling->rows;
    else
        TRY(find_kinds(dataset, comparison->first.count, comparison->second.count, pool,
                       &tiling->cols, error));

    double row_load = total_load(tiling, &tiling->rows);
    double col_load = total_load(tiling, &tiling->cols);
    double tile_cost = row_load * col_load / (tiling->square ? 2 : 1) / TILES_WANTED;
    tile_cost = MIN(MAX(tile_cost, LEAST_TILE_COST),
                    MAX(MOST_TILE_COST, tile_cost * TILES_WANTED / MOST_TILES));
    double pairs = (double)tiling->rows.count * (double)tiling->cols.count;
    double longest = MAX(LONGEST_SIDE, sqrt(pairs / (tiling->square ? 2 : 1) / MOST_TILES));

    /* Tiles are square, unless a short list leaves them narrow. */
    double side = sqrt(tile_cost);
    Bands cols;
    TRY(cut_bands(tiling, &tiling->rows, tile_cost / MIN(side, col_load), longest,
                  &tiling->row_bands, error));
    TRY(cut_bands(tiling, &tiling->cols, tile_cost / MIN(side, row_load), longest, &cols, error));
    return cross_bands(tiling, tiling->row_bands, cols, error);
}

void tiling_free(Tiling *tiling) {
    pool_free(&tiling->pool);
    *tiling = (Tiling){0};
}
