/* Between points on two grids, a cost that is a sum over the axes has a separable kernel (Solomon
 * and others 2015). A sum over one grid is then a sum along each axis in turn: N^1.5 terms for an
 * image, not N^2. Each is taken in logarithms, so that it holds at any eps. */
#pragma once

#include "core/memory.h"
#include "solvers/transport/cost.h"

enum { GRID_AXES = 3, NO_AXIS = -1 };

/* Side 0 has the rows. {0} is empty. */
typedef struct {
    int axes; /* 0 if the points are not on grids */
    const Cost *cost;
    int32_t sizes[2][GRID_AXES];
    double *ticks[2][GRID_AXES];
    int32_t *cells[2]; /* of each point, in row-major order; a cell may be empty */
    double *layers[2];
    double *costs; /* along the axis in hand */
    double *lines; /* for each thread */
    int threads;
    Pool pool;
} Grid;

/* Borrows `cost`. */
otis_code grid_find(Grid *grid, const Cost *cost, int threads, otis_error *error);

/* Whether it beats a kernel that keeps the entries down to exp(-depth), and is precise enough for
 * this error. */
bool grid_pays(const Grid *grid, double eps, double depth, double goal);

/* For each point x of side `to`, over the points y of the other, sets
 *
 *     out_x = eps log sum_y exp((in_y - cost_xy) / eps),
 *
 * with each term times the cost along `axis`, unless that is NO_AXIS. */
void grid_sum(const Grid *grid, const Kernels *kernels, double eps, int to, int axis,
              const double *in, double *out);

void grid_free(Grid *grid);
