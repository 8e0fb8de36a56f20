#include "solvers/transport/transport.h"

otis_code transport_solve(Simplex *simplex, const Cost *cost, Marginals marginals,
                          int64_t max_pivots, const Poll *poll, Solution *solution,
                          otis_error *error) {
    TRY(simplex_reset(simplex, marginals, error));
    if (max_pivots > 0)
        simplex->pivots_left = max_pivots;
    SCOPED(pool_free) Pool pool = {0};
    double *matrix;
    ALLOCATE(&pool, matrix, padded(cost->rows) * padded(cost->cols), error);
    cost_fill(simplex->kernels, cost, 0, cost->rows, matrix);
    simplex_start_corner(simplex, NULL, NULL);
    return simplex_solve(simplex, matrix, poll, solution, error);
}

double transport_bytes(int64_t rows, int64_t cols) {
    return (double)padded(rows) * (double)padded(cols) * sizeof(double);
}
