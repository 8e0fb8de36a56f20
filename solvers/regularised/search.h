/* What the methods other than Sinkhorn share. They take fixed margins of mass 1, on one process,
 * and leave their plan in Sinkhorn's workspace. */
#pragma once

#include "solvers/entropic/regularised.h"

typedef struct Search {
    Regularised *work; /* its pool owns the arrays */
    const Entropic *problem;
    const Poll *poll;
    const Kernels *kernels;
    int32_t rows;
    int32_t cols;
    int64_t stride; /* of a matrix */
    uint64_t seed;
    double tol;
    int64_t last_iteration;

    /* The excess of a pair is cost_ij - u_i - v_j, for the potentials that search_begin leaves. */
    double least_excess; /* above 0 */
    double usual_excess;
    double largest_excess; /* below INFINITY */
    double base_size;      /* sum_i a_i |min_j cost_ij| */

    double *u;
    double *v;
    double error; /* of the marginals, in L1 */
    int64_t iterations;

    double *costs; /* a group of rows */
    int32_t first_row;
} Search;

/* Sets u to the least cost of each row, and v to the least of what that leaves of each column.
 * Refuses a problem whose forbidden pairs leave no plan. */
otis_code search_begin(Search *search, Regularised *work, const Entropic *problem,
                       const otis_settings *settings, const Poll *poll, otis_error *error);

static inline bool search_is_spent(const Search *search) {
    return search->iterations >= search->last_iteration;
}

static inline Dual *search_dual(const Search *search) {
    return &search->work->sinkhorn.ascent.dual;
}

/* Resets the dual, with v as its potentials. */
otis_code search_place_dual(const Search *search, otis_error *error);

/* Points `row` at the costs of row i, and polls. Rows of one ROW_GROUP are computed together. */
otis_code search_row(Search *search, int32_t i, const double **row, otis_error *error);

/* So many zeroed matrices, end to end. */
otis_code search_matrices(Search *search, int count, double **matrices, otis_error *error);

/* Sets u_i = min_j cost_ij - v_j, and then v_j = min_i cost_ij - u_i. */
otis_code search_transform(Search *search, double *u, double *v, otis_error *error);

/* Turns a padded x into exp(x - peak), or 0 where that is negligible. Returns the sum. */
double search_exponentials(const Search *search, double *x, int64_t count, double peak);

/* Makes a dense plan, whose rows have their weights, the dual's. Overwrites it. */
otis_code search_adopt(Search *search, double *plan, otis_error *error);

/* Makes the dual's plan feasible. The report has no regulariser, and has not converged. */
otis_code search_round(Search *search, SinkhornReport *report, otis_error *error);
