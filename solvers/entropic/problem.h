/* Entropic transport (Cuturi 2013; Chizat, Peyre, Schmitzer and Vialard 2018):
 *
 *     min <cost, P> + eps KL(P | a b') + a term or a constraint for each marginal of P.
 *
 * The optimum is P_ij = a_i b_j exp((u_i + v_j - cost_ij) / eps), for some potentials u and v. */
#pragma once

#include <stddef.h>

#include "core/error.h"
#include "solvers/transport/cost.h"

typedef enum {
    MARGIN_FIXED,
    MARGIN_BOUNDED, /* at most the weights, with a given total */
    MARGIN_SOFT,    /* rho KL(marginal | weights) */
    MARGIN_FREE     /* for the columns only */
} MarginKind;

/* The rows of one problem, spread over processes that each have all columns. The functions are
 * collective, and leave every process with the same result. */
typedef struct {
    int32_t first_row; /* of this process, which may have none */
    int32_t total_rows;
    void *context;
    void (*sum)(void *context, double *values, int64_t count);
    void (*max)(void *context, double *values, int64_t count);
    otis_code (*agree)(void *context, otis_code code, otis_error *error);
} RowShare;

/* Every array is borrowed. Weights are positive. */
typedef struct {
    Cost cost; /* these two are of this process's rows */
    const double *a;
    const double *b;
    double eps;
    MarginKind row_kind;
    MarginKind col_kind;
    double rho;
    double mass;           /* of the plan, unless the margins are soft */
    const RowShare *share; /* NULL if all rows are here */
} Entropic;

static inline int32_t first_row_of(const Entropic *problem) {
    return problem->share ? problem->share->first_row : 0;
}

static inline int32_t total_rows_of(const Entropic *problem) {
    return problem->share ? problem->share->total_rows : problem->cost.rows;
}

static inline void share_sum(const RowShare *share, double *values, int64_t count) {
    if (share)
        share->sum(share->context, values, count);
}

static inline void share_max(const RowShare *share, double *values, int64_t count) {
    if (share)
        share->max(share->context, values, count);
}

static inline otis_code share_agree(const RowShare *share, otis_code code, otis_error *error) {
    otis_code agreed = share ? share->agree(share->context, code, error) : code;
    return agreed != OTIS_OK ? agreed : code;
}
