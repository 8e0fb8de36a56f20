/* The Gibbs kernel with potentials absorbed: K_ij = exp((level_j - cost_ij - peak_i) / eps), where
 * the peak makes the largest entry of each row 1. Blocks of entries that are all negligible are
 * left out (Schmitzer 2019). What remains is stored if it fits, and else computed again at each
 * use.
 *
 * A plan is row_scale_i K_ij scaling_j. The functions that return a code are collective. */
#pragma once

#include "core/memory.h"
#include "core/poll.h"
#include "solvers/entropic/grid.h"
#include "solvers/entropic/problem.h"

/* Rows go in groups of so many, as cost_fill wants. */
enum { ROW_GROUP = 8 };

/* A workspace. Set `kernels` and `threads`, and zero the rest. */
typedef struct {
    const Kernels *kernels;
    int threads; /* 0 is 1 */
    const Entropic *problem;

    /* Set these before gibbs_build. An entry is negligible below exp(-depth) times the lesser of
     * its row's mass and its column's target. */
    double eps;
    double depth;
    double goal; /* for the error; 0 rules out the grid */
    double *level;
    double *log_target;

    Grid grid;
    bool on_grid; /* passes go by its separable kernel, and the peak makes each row sum to 1 */
    bool stored;
    int64_t blocks; /* over all processes */
    double *peak;
    BlockRow *rows;
    double *of_rows; /* these two are scratch, for the grid */
    double *of_cols;

    int chunk_count; /* runs of rows, whose sums are added in order whatever the threads */
    struct GibbsChunk *chunks;
    Scratch arrays;
    Scratch store;
} Gibbs;

otis_code gibbs_reset(Gibbs *gibbs, const Entropic *problem, otis_error *error);

/* The plan whose rows are the best for a scaling of the columns. The arrays are the caller's. */
typedef struct {
    double *scaling;   /* padded with 0 */
    double *row_scale; /* the rest is written */
    double *row_sums;
    double *col_sums; /* padded */
    double objective; /* the rows' part of the dual, over eps, less a constant of the kernel */
    double mass;
    double dropped; /* a bound on the mass of the entries that were left out */
} Pass;

enum { PASS_TOTALS = 8 };

/* Makes the kernel, and a pass with a scaling of 1. */
otis_code gibbs_build(Gibbs *gibbs, Pass *pass, const Poll *poll, otis_error *error);

otis_code gibbs_pass(Gibbs *gibbs, Pass *pass, const Poll *poll, otis_error *error);

/* Writes the row sums of a plan, and sets `value` to <cost, P> and `size` to <|cost|, P>, or about
 * that. */
otis_code gibbs_evaluate(Gibbs *gibbs, const Pass *plan, double *row_sums, double *value,
                         double *size, const Poll *poll, otis_error *error);

/* Writes for each column the logarithm of its largest entry in the plan, also one that is left out
 * or underflows. The scaling is 1. */
otis_code gibbs_column_peaks(Gibbs *gibbs, const Pass *plan, double *peaks, const Poll *poll,
                             otis_error *error);

/* Takes row i of a plan, as blocks of K. */
typedef struct {
    void (*take)(void *context, int32_t i, const BlockRow *row);
    void *context;
    bool in_order; /* or else on several threads at once */
} RowVisitor;

otis_code gibbs_visit(Gibbs *gibbs, RowVisitor visitor, const Poll *poll, otis_error *error);

void gibbs_free(Gibbs *gibbs);

/* The most that a kernel takes. */
double gibbs_bytes(int64_t rows, int64_t cols);
