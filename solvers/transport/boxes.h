/* Lower bounds on the squared distances from rows to runs of columns, so that a scan can pass over
 * most runs. They are tight where both sides are in the order of a k-d tree.
 *
 * With x0 and y0 the centres of the two boxes, the cost splits into terms of one point each:
 *
 *     c(x, y) = c(x, y0) + c(x0, y) - c(x0, y0) - 2 scale <x - x0, y - y0> */
#pragma once

#include "solvers/transport/cost.h"

enum { BOX_ROWS = 64, BOX_COLS = 16 * ROW_CLASSES, BOX_MOST_DEPTH = 4 };

typedef struct {
    double center[BOX_MOST_DEPTH];
    double half[BOX_MOST_DEPTH]; /* of each side */
} Box;

/* Whether these costs have such bounds, and enough columns to gain by them. */
bool boxes_pay(const Cost *cost);

/* Around `count` points from `first` on, of the rows or of the columns. */
Box box_around(const Cost *cost, bool rows, int32_t first, int32_t count);

/* min_j c(x0, y_j) - v_j - c(x0, y0), over the block's columns and less its rounding. */
double box_column_term(const Cost *cost, CostBlock block, const Box *of_rows, const Box *of_cols,
                       const double *v);

/* The least, over the block's rows, of a lower bound on c(x_i, y_j) - v_j - level_i. `level` starts
 * at the block's first row. */
double box_bound(const Cost *cost, CostBlock block, const Box *of_rows, const Box *of_cols,
                 double column_term, const double *level);
