/* The potentials pick a few arcs for each node. A few Sinkhorn scalings on these arcs alone improve
 * the potentials, and say how much mass each arc is likely to carry. The arcs are then filled in
 * that order. Each exhausts a row or a column, so together they form a tree. */
#include "solvers/transport/crash.h"

#include <math.h>
#include <string.h>

#include "core/stride.h"

/* Found by trial. The time of a solve varies little for a factor of 2 in any of them. */
enum { SCALINGS = 12, COLUMNS_TRIED = 256, RANKS = 2048 };
static const double EPS_OVER_TYPICAL_COST = 0.18;

typedef struct {
    Basis *basis;
    const Arc *arcs;
    int64_t count;
    double *potential;
    double *kernel; /* by arc */
    double *scale;  /* by node */
    Flow *unsent;
    int32_t slots; /* filled so far */
    Pool pool;
} Crash;

static void crash_free(Crash *crash) {
    pool_free(&crash->pool);
}

static double reduced_cost(const Crash *crash, int64_t k) {
    Arc arc = crash->arcs[k];
    return arc.cost - crash->potential[arc.row_node] - crash->potential[arc.col];
}

/* The median of a sample of the positive reduced costs, or 0 if there are none. */
static double typical_reduced_cost(const Crash *crash) {
    enum { SAMPLE = 101 };
    double sample[SAMPLE];
    int size = 0;
    for (int64_t k = 0; k < crash->count; k += crash->count / SAMPLE + 1) {
        double reduced = reduced_cost(crash, k);
        if (!(reduced > 0 && reduced < INFINITY))
            continue;
        int place = size++;
        for (; place > 0 && sample[place - 1] > reduced; place--)
            sample[place] = sample[place - 1];
        sample[place] = reduced;
    }
    return size > 0 ? sample[size / 2] : 0;
}

/* Scales one side so that the plan scale_i kernel_ij scale_j has its marginal. */
static inline void scale_side(Crash *crash, bool rows, double *sums) {
    const Marginals *marginals = &crash->basis->marginals;
    int32_t first = rows ? marginals->cols : 0;
    int32_t count = rows ? marginals->rows : marginals->cols;
    memset(sums + first, 0, count * sizeof *sums);
    /* Four places in the list at once, since neighbours would wait for each other's sums. */
    int64_t quarter = (crash->count + 3) / 4;
    for (int64_t start = 0; start < quarter; start++) {
        for (int64_t k = start; k < crash->count; k += quarter) {
            Arc arc = crash->arcs[k];
            sums[rows ? arc.row_node : arc.col] +=
                crash->kernel[k] * crash->scale[rows ? arc.col : arc.row_node];
        }
    }
    for (int32_t k = 0; k < count; k++) {
        double scale = (rows ? marginals->a : marginals->b)[k] / sums[first + k];
        crash->scale[first + k] = scale > 1e-100 ? MIN(scale, 1e100) : 1e-100;
    }
}

static otis_code run_sinkhorn(Crash *crash, otis_error *error) {
    int32_t nodes = crash->basis->nodes;
    double *sums;
    ALLOCATE(&crash->pool, sums, nodes, error);
    double eps = EPS_OVER_TYPICAL_COST * typical_reduced_cost(crash);
    for (int64_t k = 0; k < crash->count; k++) {
        double exponent = eps > 0 ? reduced_cost(crash, k) / eps : 0;
        crash->kernel[k] = expf(exponent > 0 ? (float)-MIN(exponent, 60) : 0);
    }
    for (int32_t node = 0; node < nodes; node++)
        crash->scale[node] = 1;
    for (int iteration = 0; iteration < SCALINGS; iteration++) {
        scale_side(crash, false, sums);
        scale_side(crash, true, sums);
    }
    for (int32_t node = 0; node < nodes; node++)
        crash->potential[node] += eps * log(crash->scale[node]);
    return OTIS_OK;
}

static inline void fill_arc(Crash *crash, int32_t row_node, int32_t col) {
    Flow flow = MIN(crash->unsent[row_node], crash->unsent[col]);
    if (flow == 0)
        return;
    Basis *basis = crash->basis;
    basis->row[crash->slots] = row_node - basis->marginals.cols;
    basis->col[crash->slots] = col;
    basis->flow[crash->slots++] = flow;
    crash->unsent[row_node] -= flow;
    crash->unsent[col] -= flow;
}

/* 0 for a mass of 1, and 32 more for each halving. */
static int32_t rank_of(const Crash *crash, int64_t k) {
    Arc arc = crash->arcs[k];
    double mass = crash->scale[arc.row_node] * crash->kernel[k] * crash->scale[arc.col];
    int64_t bits;
    memcpy(&bits, &mass, sizeof bits);
    int64_t rank = (int64_t)1023 * 32 - (bits >> 47);
    return (int32_t)MIN(MAX(rank, 0), RANKS - 1);
}

static otis_code fill_likely_arcs(Crash *crash, otis_error *error) {
    int64_t *order;
    int64_t places[RANKS + 1] = {0};
    ALLOCATE(&crash->pool, order, crash->count, error);
    for (int64_t k = 0; k < crash->count; k++)
        places[rank_of(crash, k) + 1]++;
    for (int rank = 0; rank < RANKS; rank++)
        places[rank + 1] += places[rank];
    for (int64_t k = 0; k < crash->count; k++)
        order[places[rank_of(crash, k)]++] = k;
    for (int64_t k = 0; k < crash->count; k++)
        fill_arc(crash, crash->arcs[order[k]].row_node, crash->arcs[order[k]].col);
    return OTIS_OK;
}

/* The first open column from `col` on, going round. A full one points further. */
static int32_t next_open(int32_t *skip, int32_t col) {
    while (skip[col] != col)
        col = skip[col] = skip[skip[col]];
    return col;
}

/* Each row that has mass left takes the best of some columns that have room: those around one of
 * its arcs, which are near it if the points are in the order of a k-d tree. Rows in that order
 * would push the shortfall ahead of them, to be carried all the way back. */
static otis_code fill_the_rest(Crash *crash, const Cost *cost, otis_error *error) {
    int32_t *skip;
    int32_t *anchor;
    int32_t cols = cost->cols;
    ALLOCATE(&crash->pool, skip, cols, error);
    ALLOCATE(&crash->pool, anchor, crash->basis->nodes, error);
    int64_t open = 0;
    for (int32_t j = 0; j < cols; j++) {
        skip[j] = crash->unsent[j] > 0 ? j : (j + 1) % cols;
        open += crash->unsent[j] > 0;
    }
    for (int64_t k = 0; k < crash->count; k++)
        anchor[crash->arcs[k].row_node] = crash->arcs[k].col;
    Stride rows = stride_through(cost->rows);
    for (int32_t seen = 0; seen < cost->rows; seen++) {
        int32_t i = (int32_t)stride_next(&rows);
        while (crash->unsent[cols + i] > 0 && open > 0) {
            int64_t tried = MIN(COLUMNS_TRIED, open);
            int32_t col = next_open(
                skip, (int32_t)((anchor[cols + i] + cols - tried * cols / open / 2) % cols));
            int32_t best = col;
            for (double lowest = INFINITY; tried > 0; tried--) {
                double price = cost_at(cost, i, col) - crash->potential[col];
                best = price < lowest ? col : best;
                lowest = MIN(price, lowest);
                col = next_open(skip, col + 1 < cols ? col + 1 : 0);
            }
            fill_arc(crash, cols + i, best);
            if (crash->unsent[best] == 0) {
                skip[best] = (best + 1) % cols;
                open--;
            }
        }
    }
    return OTIS_OK;
}

/* The c-transform: to the columns from the rows that have a potential, and back to all rows. */
static otis_code complete_potentials(const Cost *cost, Scan *scan, double *potential,
                                     otis_error *error) {
    memset(potential, 0, cost->cols * sizeof *potential);
    TRY(scan_run(scan, cost, potential, SCAN_ALL, error));
    scan_tighten(scan, cost, false, potential);
    memset(potential + cost->cols, 0, cost->rows * sizeof *potential);
    TRY(scan_run(scan, cost, potential, SCAN_BEST_OF_ROWS, error));
    scan_tighten(scan, cost, true, potential);
    return OTIS_OK;
}

otis_code crash_start(Basis *basis, const Cost *cost, Scan *scan, double *potential, Buffer *arcs,
                      otis_error *error) {
    TRY(complete_potentials(cost, scan, potential, error));
    TRY(scan_run(scan, cost, potential, SCAN_BEST_OF_ROWS, error));
    arcs->size = 0;
    TRY(scan_list(scan, cost, ROW_CLASSES, COL_CLASSES, INFINITY, arcs, error));

    SCOPED(crash_free)
    Crash crash = {basis, arcs->data, arcs->size / (int64_t)sizeof(Arc), .potential = potential};
    ALLOCATE(&crash.pool, crash.kernel, crash.count, error);
    ALLOCATE(&crash.pool, crash.scale, basis->nodes, error);
    ALLOCATE(&crash.pool, crash.unsent, basis->nodes, error);
    memcpy(crash.unsent, basis->supply, basis->nodes * sizeof *crash.unsent);
    TRY(run_sinkhorn(&crash, error));
    TRY(fill_likely_arcs(&crash, error));
    basis->hung = false;
    return fill_the_rest(&crash, cost, error);
}
