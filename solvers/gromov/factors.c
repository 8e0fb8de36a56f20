#include "solvers/gromov/factors.h"

static void add_squares(const Prepared *space, double *out) {
    for (int64_t k = 0; k < space->size * padded(space->size); k++)
        out[k] =
            space->structure[k] * space->structure[k] + space->transposed[k] * space->transposed[k];
}

static double entropy(double c, double log_unit) {
    return c > 0 ? c * (log(c) - log_unit - 1) : 0;
}

/* Logarithms are of the entries over the largest, so that they stay small in any units. */
static void build_kl(const Prepared *x, const Prepared *y, Loss loss, double *of_rows,
                     double *of_cols, double *crossed) {
    double log_unit = log(MAX(MAX(x->summary.largest, y->summary.largest), loss.zero));
    for (int64_t k = 0; k < x->size * padded(x->size); k++) {
        double outward = entropy(x->structure[k], log_unit);
        of_rows[k] =
            outward +
            (x->transposed == x->structure ? outward : entropy(x->transposed[k], log_unit));
    }
    int64_t cells = y->size * padded(y->size);
    for (int64_t k = 0; k < cells; k++) {
        of_cols[k] = y->structure[k] + y->transposed[k];
        crossed[k] = (log(y->structure[k] > 0 ? y->structure[k] : loss.zero) - log_unit) / 2;
        crossed[cells + k] =
            y->transposed == y->structure
                ? crossed[k]
                : (log(y->transposed[k] > 0 ? y->transposed[k] : loss.zero) - log_unit) / 2;
    }
}

otis_code factors_build(Buffer *buffer, const Prepared *x, const Prepared *y, Loss loss,
                        Factors *factors, otis_error *error) {
    int64_t x_cells = x->size * padded(x->size);
    int64_t y_cells = y->size * padded(y->size);
    bool kl = loss.kind == OTIS_LOSS_KL;
    double *of_rows;
    TRY(padded_reserve(buffer, x_cells + (kl ? 3 : 1) * y_cells, &of_rows, error));
    double *of_cols = of_rows + x_cells;
    if (kl) {
        build_kl(x, y, loss, of_rows, of_cols, of_cols + y_cells);
        *factors = (Factors){of_rows, of_cols, {of_cols + y_cells, of_cols + 2 * y_cells}};
    } else {
        add_squares(x, of_rows);
        add_squares(y, of_cols);
        *factors = (Factors){of_rows, of_cols, {y->structure, y->transposed}};
    }
    return OTIS_OK;
}
