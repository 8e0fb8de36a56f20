#include "framework/c_transform.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A unit of work is BLOCK_ROWS rows, whose costs are made FILL_ROWS at a time. */
enum { BLOCK_ROWS = 64, FILL_ROWS = 8, LANES = 8 };

typedef struct {
    const Kernels *kernels;
    const Cost *cost;
    const double *v;
    const otis_settings *settings;
    double *costs; /* FILL_ROWS padded rows for each thread */
    double *out;
    int64_t rows_done;
} Sweep;

static double least_difference(const double *costs, const double *v, int32_t count) {
    double least[LANES];
    for (int lane = 0; lane < LANES; lane++)
        least[lane] = INFINITY;
    int32_t j = 0;
    for (; j + LANES <= count; j += LANES) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++)
            least[lane] = MIN(least[lane], costs[j + lane] - v[j + lane]);
    }
    for (; j < count; j++)
        least[0] = MIN(least[0], costs[j] - v[j]);
    for (int lane = 1; lane < LANES; lane++)
        least[0] = MIN(least[0], least[lane]);
    return least[0];
}

static otis_code sweep_block(void *context, int64_t unit, int thread, const Poll *poll,
                             Buffer *output, otis_error *error) {
    const Sweep *sweep = context;
    const Cost *cost = sweep->cost;
    double *costs = sweep->costs + padded(cost->cols) * FILL_ROWS * thread;
    int32_t end = (int32_t)MIN((unit + 1) * BLOCK_ROWS, cost->rows);
    for (int32_t first = (int32_t)unit * BLOCK_ROWS; first < end; first += FILL_ROWS) {
        int32_t count = MIN(FILL_ROWS, end - first);
        cost_fill(sweep->kernels, cost, first, count, costs);
        for (int32_t i = 0; i < count; i++) {
            double least = least_difference(costs + i * padded(cost->cols), sweep->v, cost->cols);
            TRY(buffer_append(output, &least, sizeof least, error));
        }
        TRY(poll_caller(poll, error));
    }
    return OTIS_OK;
}

static otis_code collect_block(void *context, int64_t unit, const Buffer *output,
                               otis_error *error) {
    (void)error;
    Sweep *sweep = context;
    memcpy(sweep->out + unit * BLOCK_ROWS, output->data, output->size);
    sweep->rows_done += output->size / (int64_t)sizeof(double);
    return OTIS_OK;
}

static bool report_progress(void *context) {
    const Sweep *sweep = context;
    return settings_go_on(sweep->settings, (double)sweep->rows_done / sweep->cost->rows);
}

typedef struct {
    double place;
    int32_t point;
} Stop;

/* Both sides in increasing order. */
typedef struct {
    const Cost *cost;
    const double *v;
    Stop *rows;
    Stop *cols;
    double *out;
} Line;

static int compare_stops(const void *left, const void *right) {
    double x = ((const Stop *)left)->place;
    double y = ((const Stop *)right)->place;
    return (x > y) - (x < y);
}

static otis_code sort_stops(const double *places, int32_t count, Pool *pool, Stop **stops,
                            otis_error *error) {
    ALLOCATE(pool, *stops, count, error);
    for (int32_t k = 0; k < count; k++)
        (*stops)[k] = (Stop){places[k], k};
    qsort(*stops, count, sizeof **stops, compare_stops);
    return OTIS_OK;
}

/* A convex cost of the distance is a Monge matrix: the best column never moves back as the row
 * advances. So the middle row's best one splits the search of rows `begin` to `end` - 1. The extra
 * precision keeps the rounding of a far row from misleading the near ones. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the rows
static void search_line(const Line *line, int32_t begin, int32_t end, int32_t low, int32_t high) {
    if (begin == end)
        return;
    int32_t middle = begin + (end - begin) / 2;
    int32_t best = low;
    long double least = INFINITY;
    for (int32_t j = low; j <= high; j++) {
        long double apart = fabsl((long double)line->rows[middle].place - line->cols[j].place);
        long double cost = line->cost->term == TERM_SQUARED ? apart * apart : apart;
        long double difference = line->cost->scale * cost - line->v[line->cols[j].point];
        if (difference < least) {
            least = difference;
            best = j;
        }
    }
    line->out[line->rows[middle].point] = (double)least;
    search_line(line, begin, middle, low, best);
    search_line(line, middle + 1, end, best, high);
}

static otis_code transform_on_line(Line *line, Pool *pool, otis_error *error) {
    const Cost *cost = line->cost;
    TRY(sort_stops(cost->x, cost->rows, pool, &line->rows, error));
    TRY(sort_stops(cost->y, cost->cols, pool, &line->cols, error));
    search_line(line, 0, cost->rows, 0, cost->cols - 1);
    return OTIS_OK;
}

otis_code c_transform(const Team *team, const Cost *cost, const double *v,
                      const otis_settings *settings, double *out, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    if (cost_is_on_line(cost)) {
        Line line = {cost, v, .out = out};
        return team_agree(team, team->rank == 0 ? transform_on_line(&line, &pool, error) : OTIS_OK,
                          error);
    }
    Sweep sweep = {team->kernels, cost, v, settings, .out = out};
    Job job = {round_up(cost->rows, BLOCK_ROWS) / BLOCK_ROWS, &sweep, sweep_block, collect_block,
               .tick = report_progress};
    int64_t room = padded(cost->cols) * FILL_ROWS * MIN(team->threads, job.units);
    TRY(team_agree(team, pool_allocate(&pool, (void *)&sweep.costs, room, sizeof(double), error),
                   error));
    return team_map(team, &job, error);
}
