#include "solvers/regularised/gap.h"

#include <math.h>
#include <string.h>

otis_code gap_begin(Gap *gap, Search *search, otis_error *error) {
    *gap = (Gap){search, .bound = -INFINITY};
    ALLOCATE(&search->work->pool, gap->u, search->rows, error);
    ALLOCATE(&search->work->pool, gap->v, search->stride, error);
    return gap_raise(gap, error);
}

double gap_first_parameter(const Search *search) {
    double eps = search->problem->eps > 0 ? search->problem->eps : search->usual_excess;
    return MIN(MAX(eps, 1e-6 * search->usual_excess), search->largest_excess);
}

bool gap_is_due(Gap *gap) {
    int64_t iterations = gap->search->iterations;
    if (iterations < gap->due && !search_is_spent(gap->search))
        return false;
    gap->due = iterations + 10 + iterations / 16;
    return true;
}

otis_code gap_raise(Gap *gap, otis_error *error) {
    Search *search = gap->search;
    const Entropic *problem = search->problem;
    TRY(search_transform(search, gap->u, gap->v, error));
    long double sum = 0;
    double doubt = 0;
    for (int32_t k = 0; k < search->rows + search->cols; k++) {
        int32_t j = k - search->rows;
        double term = j < 0 ? problem->a[k] * gap->u[k] : problem->b[j] * gap->v[j];
        sum += term;
        doubt += 0x1p-50 * fabs(term);
    }
    if (!(sum - doubt > gap->bound))
        return OTIS_OK;
    gap->bound = (double)sum - doubt;
    gap->doubt = doubt;
    memcpy(search->u, gap->u, search->rows * sizeof *gap->u);
    memcpy(search->v, gap->v, search->cols * sizeof *gap->v);
    return OTIS_OK;
}

/* An optimum of 0 is never reached in proportion, so the value counts as no less than that of
 * moving a thousandth of the lightest row by the least excess. */
otis_code gap_judge(const Gap *gap, SinkhornReport *report, otis_error *error) {
    Search *search = gap->search;
    TRY(search_round(search, report, error));
    if (report->eps == 0)
        report->eps = gap_first_parameter(search);
    double lightest = 1;
    for (int32_t i = 0; i < search->rows; i++)
        lightest = MIN(lightest, search->problem->a[i]);
    double size = MAX(fabs(report->value), 1e-3 * lightest * search->least_excess);
    if (report->value - gap->bound <= search->tol * size + 4 * gap->doubt)
        report->status = OTIS_CONVERGED;
    return OTIS_OK;
}
