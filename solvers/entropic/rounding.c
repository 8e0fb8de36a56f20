#include "solvers/entropic/rounding.h"

#include <math.h>
#include <string.h>

#include "solvers/transport/transport.h"

static otis_code reserve(Rounding *rounding, const Entropic *problem, otis_error *error) {
    int64_t rows = padded(total_rows_of(problem));
    int64_t cols = padded(problem->cost.cols);
    TRY(share_agree(problem->share,
                    scratch_reserve(&rounding->arrays, (void *)&rounding->plan.scaling,
                                    2 * (rows + cols), sizeof(double), error),
                    error));
    rounding->plan.col_sums = rounding->plan.scaling + cols;
    rounding->row_sums = memset(rounding->plan.col_sums + cols, 0, 2 * rows * sizeof(double));
    rounding->row_weights = rounding->row_sums + rows;
    memset(rounding->plan.scaling, 0, 2 * cols * sizeof(double));
    memcpy(rounding->row_weights + first_row_of(problem), problem->a,
           problem->cost.rows * sizeof(double));
    rounding->patch.size = 0;
    rounding->value = 0;
    rounding->took_over = false;
    return OTIS_OK;
}

static void join_rows(Rounding *rounding, const Entropic *problem) {
    share_sum(problem->share, rounding->row_sums, 2 * padded(total_rows_of(problem)));
}

/* Keeps at most this share of the plan. Sets `size` as gibbs_evaluate does. */
static otis_code scale_down(Rounding *rounding, Dual *dual, double kept, const Poll *poll,
                            double *size, otis_error *error) {
    const Entropic *problem = dual->gibbs.problem;
    const Pass *found = &dual->here.pass;
    TRY(reserve(rounding, problem, error));
    bool capped = problem->col_kind == MARGIN_FIXED || problem->col_kind == MARGIN_BOUNDED;
    double mass = 0;
    for (int32_t j = 0; capped && j < dual->cols; j++)
        mass += MIN(found->col_sums[j], problem->b[j]);
    if (problem->col_kind == MARGIN_BOUNDED && mass > problem->mass)
        kept *= problem->mass / mass;
    for (int32_t j = 0; j < dual->cols; j++) {
        double share =
            capped && found->col_sums[j] > problem->b[j] ? problem->b[j] / found->col_sums[j] : 1;
        rounding->plan.scaling[j] = kept * share * found->scaling[j];
        rounding->plan.col_sums[j] = kept * share * found->col_sums[j];
    }
    rounding->plan.row_scale = found->row_scale;
    TRY(gibbs_evaluate(&dual->gibbs, &rounding->plan, rounding->row_sums + first_row_of(problem),
                       &rounding->value, size, poll, error));
    join_rows(rounding, problem);
    return OTIS_OK;
}

/* What each point has left to send or take, and the mass that is missing. */
typedef struct {
    int32_t counts[2];
    const double *weights[2];
    double *sums[2];
    double mass;
} Rooms;

static Rooms rooms_of(const Rounding *rounding, const Entropic *problem) {
    Rooms rooms = {{total_rows_of(problem), problem->cost.cols},
                   {rounding->row_weights, problem->b},
                   .sums = {rounding->row_sums, rounding->plan.col_sums}};
    long double missing = problem->mass;
    for (int32_t j = 0; j < problem->cost.cols; j++)
        missing -= rooms.sums[1][j];
    rooms.mass = (double)missing;
    return rooms;
}

/* Less than this share of a weight is the rounding of a sum. */
static double room_at(const Rooms *rooms, int side, int32_t k) {
    double room = rooms->weights[side][k] - rooms->sums[side][k];
    return room > 1e-15 * rooms->weights[side][k] ? room : 0;
}

/* Takes an entry in the numbers of all processes. A speck on a costly pair is left out, as
 * rounding.
 */
static otis_code add_entry(Rounding *rounding, const Entropic *problem, Entry entry,
                           double dearest_speck, double *cost, otis_error *error) {
    rounding->row_sums[entry.row] += entry.mass;
    rounding->plan.col_sums[entry.col] += entry.mass;
    entry.row -= first_row_of(problem);
    if (entry.row < 0 || entry.row >= problem->cost.rows || entry.mass == 0)
        return OTIS_OK;
    double price = entry.mass * cost_at(&problem->cost, entry.row, entry.col);
    if (entry.mass <= NEGLIGIBLE_MASS * problem->mass && price > dearest_speck)
        return OTIS_OK;
    cost[0] += price;
    cost[1] += fabs(price);
    return buffer_append(&rounding->patch, &entry, sizeof entry, error);
}

static otis_code patch_by_corner(Rounding *rounding, const Entropic *problem, double dearest_speck,
                                 double *cost, otis_error *error) {
    Rooms rooms = rooms_of(rounding, problem);
    bool bounded = problem->row_kind == MARGIN_BOUNDED && problem->col_kind == MARGIN_BOUNDED;
    double missing = bounded ? rooms.mass : INFINITY;
    for (int32_t i = 0, j = 0; i < rooms.counts[0] && j < rooms.counts[1] && missing > 0;) {
        double left[2] = {room_at(&rooms, 0, i), room_at(&rooms, 1, j)};
        Entry entry = {i, j, MIN(missing, MIN(left[0], left[1]))};
        TRY(add_entry(rounding, problem, entry, dearest_speck, cost, error));
        missing -= entry.mass;
        i += left[0] <= left[1];
        j += left[1] < left[0];
    }
    return OTIS_OK;
}

otis_code rounding_try(Rounding *rounding, Dual *dual, double allowed, const Poll *poll,
                       bool *cheap, otis_error *error) {
    const Entropic *problem = dual->gibbs.problem;
    double size;
    TRY(scale_down(rounding, dual, 1, poll, &size, error));
    *cheap = true;
    if (problem->col_kind == MARGIN_SOFT)
        return OTIS_OK;
    if (problem->col_kind == MARGIN_FREE) {
        *cheap = rooms_of(rounding, problem).mass <= NEGLIGIBLE_MASS * 1e3;
        return OTIS_OK;
    }
    double cost[2] = {0};
    double limit = allowed * size;
    double dearest_speck = limit / (total_rows_of(problem) + problem->cost.cols);
    TRY(share_agree(problem->share, patch_by_corner(rounding, problem, dearest_speck, cost, error),
                    error));
    share_sum(problem->share, cost, 2);
    rounding->value += cost[0];
    *cheap = cost[1] <= limit;
    return OTIS_OK;
}

/* The costs of all rows. */
static otis_code gather_cost(const Entropic *problem, Pool *pool, Cost *cost, otis_error *error) {
    const Cost *own = &problem->cost;
    *cost = *own;
    if (!problem->share)
        return OTIS_OK;
    int64_t rows = cost->rows = total_rows_of(problem);
    int64_t first = first_row_of(problem);
    int64_t count = own->stored ? rows * own->cols : padded(rows) * own->depth;
    double *all;
    TRY(share_agree(problem->share, pool_allocate(pool, (void *)&all, count, sizeof *all, error),
                    error));
    for (int64_t i = 0; own->stored && i < own->rows; i++)
        memcpy(all + (first + i) * own->cols, own->stored + i * own->stride,
               own->cols * sizeof *all);
    for (int64_t k = 0; !own->stored && k < own->depth; k++)
        memcpy(all + k * padded(rows) + first, own->x + k * padded(own->rows),
               own->rows * sizeof *all);
    share_sum(problem->share, all, count);
    cost->stride = own->cols;
    *(own->stored ? &cost->stored : &cost->x) = all;
    return OTIS_OK;
}

/* The points of one side that have room, with their shares of it. */
typedef struct {
    int32_t count;
    int32_t *points;
    double *shares;
    double total;
} Open;

static otis_code list_open(const Rooms *rooms, int side, Pool *pool, Open *open,
                           otis_error *error) {
    *open = (Open){0};
    ALLOCATE(pool, open->points, rooms->counts[side], error);
    ALLOCATE(pool, open->shares, rooms->counts[side], error);
    long double total = 0;
    for (int32_t k = 0; k < rooms->counts[side]; k++) {
        open->points[open->count] = k;
        total += open->shares[open->count] = room_at(rooms, side, k);
        open->count += room_at(rooms, side, k) > 0;
    }
    for (int32_t k = 0; k < open->count; k++)
        open->shares[k] = (double)(open->shares[k] / total);
    open->total = (double)total;
    return OTIS_OK;
}

/* Sends the missing mass at least cost, and adds that to cost[0]. */
static otis_code patch_by_simplex(Rounding *rounding, const Entropic *problem, const Cost *all,
                                  double dearest_speck, const Poll *poll, double *cost,
                                  otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    Rooms rooms = rooms_of(rounding, problem);
    Open rows;
    Open cols;
    TRY(list_open(&rooms, 0, &pool, &rows, error));
    TRY(list_open(&rooms, 1, &pool, &cols, error));
    double mass = MIN(rooms.mass, MIN(rows.total, cols.total));
    if (!(mass > 0))
        return OTIS_OK;
    Cost part;
    Solution found;
    TRY(cost_gather(all, rows.points, rows.count, cols.points, cols.count, &pool, &part, error));
    Marginals marginals = {rows.count, cols.count, rows.shares, cols.shares, false};
    bool balanced = problem->row_kind == MARGIN_FIXED && problem->col_kind == MARGIN_FIXED;
    TRY(balanced ? transport_solve(&rounding->simplex, &part, marginals, 0, poll, &found, error)
                 : partial_solve(&rounding->partial, &rounding->simplex, &part,
                                 (PartialMarginals){marginals, rows.total, cols.total, mass}, 0,
                                 poll, &found, error));
    plan_sort(found.plan);
    for (const Entry *entry = found.plan.entries; entry < found.plan.entries + found.plan.count;
         entry++)
        TRY(add_entry(rounding, problem,
                      (Entry){rows.points[entry->row], cols.points[entry->col],
                              entry->mass * (balanced ? mass : 1)},
                      dearest_speck, cost, error));
    return OTIS_OK;
}

static otis_code route(Rounding *rounding, const Entropic *problem, const Cost *all,
                       double dearest_speck, const Poll *poll, otis_error *error) {
    double cost[2] = {0};
    TRY(share_agree(problem->share,
                    patch_by_simplex(rounding, problem, all, dearest_speck, poll, cost, error),
                    error));
    share_sum(problem->share, cost, 1);
    rounding->value += cost[0];
    return OTIS_OK;
}

static otis_code refuse(otis_error *error) {
    return ERROR(error, OTIS_BAD_INPUT, "the inf entries leave no feasible plan");
}

/* The missing mass alone may have no way round the costly pairs. Then the patch takes over a share
 * of the plan too, which grows until it has one. */
otis_code rounding_route(Rounding *rounding, Dual *dual, const Poll *poll, otis_error *error) {
    const Entropic *problem = dual->gibbs.problem;
    if (problem->col_kind == MARGIN_FREE)
        return refuse(error);
    SCOPED(pool_free) Pool pool = {0};
    Cost all;
    TRY(gather_cost(problem, &pool, &all, error));
    double first_share = 10 * dual->here.error + 1e-12;
    double released = 0;
    for (;;) {
        double size;
        TRY(scale_down(rounding, dual, 1 - released, poll, &size, error));
        rounding->took_over = released > first_share;
        double before = rounding->value;
        double limit = 1e3 * size * (released + dual->here.error + NEGLIGIBLE_MASS);
        TRY(route(rounding, problem, &all, 1e3 * size * NEGLIGIBLE_MASS, poll, error));
        if (released == 1 || (released == 0 && size == 0 && rounding->value < INFINITY) ||
            rounding->value - before <= limit)
            return rounding->value < INFINITY ? OTIS_OK : refuse(error);
        released = MIN(1, MAX(30 * released, first_share));
    }
}

otis_code rounding_check_feasible(Rounding *rounding, const Entropic *problem, const Poll *poll,
                                  otis_error *error) {
    const Cost *own = &problem->cost;
    double forbids = 0;
    for (int64_t i = 0; own->stored && i < own->rows; i++)
        for (int32_t j = 0; j < own->cols; j++)
            forbids += own->stored[i * own->stride + j] == INFINITY;
    share_max(problem->share, &forbids, 1);
    if (forbids == 0)
        return OTIS_OK;
    SCOPED(pool_free) Pool pool = {0};
    Cost all;
    TRY(gather_cost(problem, &pool, &all, error));
    TRY(reserve(rounding, problem, error));
    join_rows(rounding, problem);
    TRY(route(rounding, problem, &all, 0, poll, error));
    return rounding->value < INFINITY ? OTIS_OK : refuse(error);
}

void rounding_free(Rounding *rounding) {
    buffer_free(&rounding->patch);
    scratch_free(&rounding->arrays);
    simplex_free(&rounding->simplex);
    partial_free(&rounding->partial);
}
