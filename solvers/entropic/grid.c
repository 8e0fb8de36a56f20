#include "solvers/entropic/grid.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "core/sort.h"

/* A grid may have so many cells for each point, as an image with empty pixels does. */
enum { FEWEST_POINTS = 256, MOST_CELLS_PER_POINT = 8, MOST_TICKS = 4096, LINE_ARRAYS = 4 };

/* Terms this far below the largest of their sum are left out. */
static const double SUM_DEPTH = 45;

static int32_t count_points(const Grid *grid, int side) {
    return side == 0 ? grid->cost->rows : grid->cost->cols;
}

static int64_t count_cells(const Grid *grid, int side) {
    int64_t cells = 1;
    for (int axis = 0; axis < grid->axes; axis++)
        cells *= grid->sizes[side][axis];
    return cells;
}

static const double *places_of(const Grid *grid, int side, int axis) {
    return (side == 0 ? grid->cost->x : grid->cost->y) + axis * padded(count_points(grid, side));
}

/* Sets `few` unless there are too many for a grid. */
static otis_code find_ticks(Grid *grid, int side, int axis, bool *few, otis_error *error) {
    int32_t count = count_points(grid, side);
    double *ticks;
    ALLOCATE(&grid->pool, ticks, count, error);
    memcpy(ticks, places_of(grid, side, axis), count * sizeof *ticks);
    qsort(ticks, count, sizeof *ticks, order_reals);
    int32_t size = 1;
    for (int32_t k = 1; k < count; k++)
        if (ticks[k] != ticks[size - 1])
            ticks[size++] = ticks[k];
    grid->ticks[side][axis] = ticks;
    grid->sizes[side][axis] = size;
    *few = size <= MIN(MOST_TICKS, count / 2);
    return OTIS_OK;
}

/* Sets `fits` if no two points share a cell. */
static otis_code find_cells(Grid *grid, int side, bool *fits, otis_error *error) {
    bool *taken;
    ALLOCATE(&grid->pool, taken, count_cells(grid, side), error);
    ALLOCATE(&grid->pool, grid->cells[side], count_points(grid, side), error);
    for (int32_t k = 0; *fits && k < count_points(grid, side); k++) {
        int64_t cell = 0;
        for (int axis = 0; axis < grid->axes; axis++) {
            const double *ticks = grid->ticks[side][axis];
            int32_t size = grid->sizes[side][axis];
            const double *tick =
                bsearch(places_of(grid, side, axis) + k, ticks, size, sizeof *ticks, order_reals);
            cell = cell * size + (tick - ticks);
        }
        *fits = !taken[cell];
        taken[cell] = true;
        grid->cells[side][k] = (int32_t)cell;
    }
    return OTIS_OK;
}

static otis_code find_side(Grid *grid, int side, bool *fits, otis_error *error) {
    for (int axis = 0; *fits && axis < grid->axes; axis++)
        TRY(find_ticks(grid, side, axis, fits, error));
    *fits = *fits && count_cells(grid, side) <=
                         MIN((int64_t)MOST_CELLS_PER_POINT * count_points(grid, side), INT32_MAX);
    return *fits ? find_cells(grid, side, fits, error) : OTIS_OK;
}

static int64_t longest_axis(const Grid *grid) {
    int32_t longest = 0;
    for (int axis = 0; axis < grid->axes; axis++)
        longest = MAX(longest, MAX(grid->sizes[0][axis], grid->sizes[1][axis]));
    return padded(longest);
}

static int64_t largest_layer(const Grid *grid) {
    int64_t cells = 1;
    for (int axis = 0; axis < grid->axes; axis++)
        cells *= MAX(grid->sizes[0][axis], grid->sizes[1][axis]);
    return cells;
}

otis_code grid_find(Grid *grid, const Cost *cost, int threads, otis_error *error) {
    grid_free(grid);
    bool fits = !cost->stored && (cost->term == TERM_SQUARED || cost->term == TERM_ABSOLUTE) &&
                cost->scale > 0 && cost->depth >= 2 && cost->depth <= GRID_AXES &&
                MIN(cost->rows, cost->cols) >= FEWEST_POINTS;
    *grid = (Grid){fits ? (int)cost->depth : 0, cost, .threads = threads};
    for (int side = 0; fits && side < 2; side++)
        TRY(find_side(grid, side, &fits, error));
    if (!fits || largest_layer(grid) > 4 * (count_cells(grid, 0) + count_cells(grid, 1))) {
        grid_free(grid);
        return OTIS_OK;
    }
    int64_t longest = longest_axis(grid);
    for (int k = 0; k < 2; k++)
        ALLOCATE(&grid->pool, grid->layers[k], largest_layer(grid), error);
    ALLOCATE(&grid->pool, grid->costs, longest * longest, error);
    ALLOCATE(&grid->pool, grid->lines, (int64_t)threads * LINE_ARRAYS * longest, error);
    return OTIS_OK;
}

static double cost_along(const Grid *grid, double distance) {
    return grid->cost->scale *
           (grid->cost->term == TERM_SQUARED ? distance * distance : fabs(distance));
}

/* A sparse kernel also allows Newton steps, so it is preferred until its rows are a few times as
 * long as the axes, or it would not fit. The rounding of a sum here goes with its largest cost. */
bool grid_pays(const Grid *grid, double eps, double depth, double goal) {
    if (grid->axes == 0)
        return false;
    double kept = 1;
    double terms = 0;
    double dearest = 0;
    for (int axis = 0; axis < grid->axes; axis++) {
        const double *x = grid->ticks[0][axis];
        const double *y = grid->ticks[1][axis];
        int32_t size = grid->sizes[1][axis];
        int32_t near = 0;
        for (int32_t k = 0; k < size; k++)
            near += cost_along(grid, y[k] - y[size / 2]) < eps * depth;
        kept *= near;
        terms += size;
        dearest += cost_along(grid, MAX(y[size - 1] - x[0], x[grid->sizes[0][axis] - 1] - y[0]));
    }
    return eps * goal > 1e-14 * dearest && (kept > 2 * terms || kept * grid->cost->rows > 1e8);
}

static void fill_costs(const Grid *grid, double eps, int to, int axis, bool weighted) {
    int32_t size = grid->sizes[1 - to][axis];
    for (int64_t x = 0; x < grid->sizes[to][axis]; x++) {
        for (int32_t y = 0; y < size; y++) {
            double cost = cost_along(grid, grid->ticks[to][axis][x] - grid->ticks[1 - to][axis][y]);
            grid->costs[x * padded(size) + y] = weighted ? cost - eps * log(cost) : cost;
        }
    }
}

/* One line of a layer, for each of `count` ticks. The results lie `stride` apart. */
static void sum_line(const Grid *grid, const Kernels *kernels, double eps, const double *in,
                     int32_t size, int32_t count, double *out, int64_t stride, int thread) {
    int64_t longest = longest_axis(grid);
    double *level = grid->lines + (int64_t)thread * LINE_ARRAYS * longest;
    double *ones = level + longest;
    BlockRow row = {.values = ones + longest, .cols = (int32_t *)(ones + 2 * longest)};
    for (int32_t y = 0; y < padded(size); y++) {
        level[y] = y < size ? in[y] : NAN;
        ones[y] = 1;
    }
    RowExponents exponents = {size, .level = level, .log_target = ones, .inverse_eps = 1 / eps,
                              .depth = SUM_DEPTH};
    for (int64_t x = 0; x < count; x++) {
        exponents.cost = grid->costs + x * padded(size);
        exponents.peak = kernels->row_peak(exponents.cost, level, size);
        kernels->row_build(&exponents, &row);
        out[x * stride] = exponents.peak + eps * log(kernels->row_dot(&row, ones, NULL));
    }
}

/* Each step sums along the last axis and puts the new one first, so that they end in order. */
void grid_sum(const Grid *grid, const Kernels *kernels, double eps, int to, int axis,
              const double *in, double *out) {
    int64_t cells = count_cells(grid, 1 - to);
    double *layer = grid->layers[0];
    for (int64_t cell = 0; cell < cells; cell++)
        layer[cell] = -INFINITY;
    for (int32_t y = 0; y < count_points(grid, 1 - to); y++)
        layer[grid->cells[1 - to][y]] = in[y];
    for (int last = grid->axes - 1; last >= 0; last--) {
        int32_t size = grid->sizes[1 - to][last];
        int32_t count = grid->sizes[to][last];
        int64_t lines = cells / size;
        double *next = grid->layers[layer == grid->layers[0]];
        fill_costs(grid, eps, to, last, last == axis);
#pragma omp parallel for num_threads(grid->threads) schedule(dynamic, 8) if (grid->threads > 1)
        for (int64_t line = 0; line < lines; line++)
            sum_line(grid, kernels, eps, layer + line * size, size, count, next + line, lines,
                     grid->threads > 1 ? omp_get_thread_num() : 0);
        cells = lines * count;
        layer = next;
    }
    for (int32_t x = 0; x < count_points(grid, to); x++)
        out[x] = layer[grid->cells[to][x]];
}

void grid_free(Grid *grid) {
    pool_free(&grid->pool);
    *grid = (Grid){0};
}
