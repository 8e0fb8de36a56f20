/* A pass over all the reduced costs cost_ij - u_i - v_j, in memory that is linear in the points. It
 * notes the cheapest arcs of each row and column. */
#pragma once

#include "solvers/transport/cost.h"

/* Columns are nodes 0 to cols - 1 and rows follow, as in a basis. */
typedef struct {
    int32_t row_node;
    int32_t col;
    double cost;
} Arc;

/* A workspace. Set the first two and zero the rest. */
typedef struct {
    const Kernels *kernels;
    int threads;
    int64_t width;   /* the columns, in whole groups */
    double *row_low; /* as the kernel leaves them */
    double *col_low;
    Scratch memory;
    Scratch boxes;
} Scan;

/* The arcs that a scan must not pass over. */
typedef enum {
    SCAN_ALL,
    SCAN_BEST_OF_ROWS, /* the columns then get the best of the arcs seen */
    SCAN_NEGATIVE
} ScanKind;

/* `potential` is by node. SCAN_ALL passes over the rows where it is NaN. */
otis_code scan_run(Scan *scan, const Cost *cost, const double *potential, ScanKind kind,
                   otis_error *error);

/* The lowest reduced cost seen, to seven digits. */
double scan_lowest(const Scan *scan, const Cost *cost);

/* Appends up to `per_row` of the cheapest arcs of each row and `per_col` of each column, as far as
 * their reduced costs are below `limit`. */
otis_code scan_list(const Scan *scan, const Cost *cost, int per_row, int per_col, double limit,
                    Buffer *arcs, otis_error *error);

/* Sets the potential of each row, or each column, so that its cheapest arc is tight. */
void scan_tighten(const Scan *scan, const Cost *cost, bool rows, double *potential);

void scan_free(Scan *scan);
