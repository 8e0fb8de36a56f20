#include "framework/structure_rows.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/structure.h"

typedef struct {
    const Team *team;
    const Task *task;
    const otis_space *space;
    Subset points;
    Subset own;
    StructureRows *rows;
    double *matrix;
    double *transposed;
} Builder;

static otis_code allocate(const Builder *builder, Pool *pool, double **array, int64_t count,
                          otis_error *error) {
    return team_agree(builder->team,
                      pool_allocate(pool, (void *)array, count, sizeof **array, error), error);
}

static int64_t room_of(const StructureRows *rows) {
    return (int64_t)rows->side * rows->side;
}

/* They are the costs between the coordinates of the space and themselves. */
static otis_code from_coords(const Builder *builder, otis_structure kind, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    Task of_coords = *builder->task;
    of_coords.comparison.settings = (otis_settings){.use = OTIS_USE_COORDS};
    Cost cost;
    TRY(task_cost(&of_coords, builder->own, builder->points, &pool, &cost, error));
    cost.term = kind == OTIS_STRUCTURE_INNER       ? TERM_PRODUCT
                : kind == OTIS_STRUCTURE_EUCLIDEAN ? TERM_SQUARED_THEN_ROOT
                                                   : TERM_SQUARED;
    cost_fill(builder->team->kernels, &cost, 0, cost.rows, builder->matrix);
    int64_t stride = padded(cost.cols);
    for (int64_t i = 0; i < padded(cost.rows); i++) {
        int64_t used = i < cost.rows ? cost.cols : 0;
        memset(builder->matrix + i * stride + used, 0, (stride - used) * sizeof(double));
    }
    return OTIS_OK;
}

/* Takes what this rank needs from the whole row of point number k. */
static void take_row(const Builder *builder, int32_t k, const double *row) {
    int64_t stride = padded(builder->points.count);
    int64_t place = k - builder->rows->structure.first;
    for (int32_t l = 0; place >= 0 && place < builder->own.count && l < builder->points.count; l++)
        builder->matrix[place * stride + l] = row[builder->points.points[l]];
    for (int32_t i = 0; i < builder->own.count; i++)
        builder->transposed[i * stride + k] = row[builder->own.points[i]];
}

static void from_whole(const Builder *builder, const double *whole) {
    for (int32_t k = 0; k < builder->points.count; k++)
        take_row(builder, k, whole + builder->points.points[k] * builder->space->size);
}

/* Each row is shown to all ranks, which take their entries of the transpose from it. */
static otis_code from_portions(const Builder *builder, otis_error *error) {
    const Team *team = builder->team;
    int64_t size = builder->space->size;
    SCOPED(pool_free) Pool pool = {0};
    double *row;
    TRY(allocate(builder, &pool, &row, size, error));
    for (int32_t rank = 0, k = 0; rank < team->size; rank++) {
        RowRange held = portion_rows((Portion){rank, team->size}, size);
        for (; k < builder->points.count && builder->points.points[k] < held.first + held.count;
             k++) {
            if (rank == team->rank)
                memcpy(row,
                       builder->space->structure + (builder->points.points[k] - held.first) * size,
                       size * sizeof *row);
            team_broadcast(team, row, size * (int64_t)sizeof *row, rank);
            take_row(builder, k, row);
        }
    }
    return OTIS_OK;
}

static otis_code from_graph(const Builder *builder, otis_error *error) {
    const otis_space *space = builder->space;
    SCOPED(node_block_free) NodeBlock block = {0};
    TRY(team_allocate_block(builder->team, size_product(space->size * space->size, sizeof(double)),
                            &block, error));
    double *whole = (double *)block.bytes;
    otis_code code = block.place == 0
                         ? structure_build(space, &builder->task->comparison.settings, whole, error)
                         : OTIS_OK;
    TRY(team_agree(builder->team, code, error));
    from_whole(builder, whole);
    return OTIS_OK;
}

/* Lets go of the transpose if that is the matrix itself. */
static void settle_symmetry(const Builder *builder) {
    StructureRows *rows = builder->rows;
    double differs = 0;
    for (int64_t k = 0; k < room_of(rows); k++)
        differs += builder->matrix[k] != builder->transposed[k];
    team_max(builder->team, &differs, 1);
    if (differs == 0) {
        pool_free(rows->pools + 1);
        return;
    }
    rows->structure.transposed = builder->transposed;
    rows->structure.symmetric = false;
}

static otis_code fill(Builder *builder, otis_error *error) {
    otis_structure kind;
    structure_resolve(builder->space, builder->task->comparison.settings.structure, &kind);
    if (kind == OTIS_STRUCTURE_EUCLIDEAN || kind == OTIS_STRUCTURE_SQEUCLIDEAN ||
        kind == OTIS_STRUCTURE_INNER)
        return team_agree(builder->team, from_coords(builder, kind, error), error);
    TRY(allocate(builder, builder->rows->pools + 1, &builder->transposed, room_of(builder->rows),
                 error));
    if (kind != OTIS_STRUCTURE_DEFAULT)
        TRY(from_graph(builder, error));
    else if (builder->task->structure_in_portions[builder->points.side])
        TRY(from_portions(builder, error));
    else
        from_whole(builder, builder->space->structure);
    settle_symmetry(builder);
    return OTIS_OK;
}

static otis_code check_entries(const Builder *builder, otis_error *error) {
    bool kl = builder->task->comparison.settings.loss == OTIS_LOSS_KL;
    for (int32_t i = 0; i < builder->own.count; i++) {
        for (int32_t k = 0; k < builder->points.count; k++) {
            double entry = builder->matrix[i * padded(builder->points.count) + k];
            REQUIRE(entry >= 0 || !kl, error,
                    "structure[%" PRId32 ", %" PRId32
                    "] is %g, but --loss kl takes no negative entry",
                    builder->own.points[i], builder->points.points[k], entry);
            builder->rows->largest = MAX(builder->rows->largest, fabs(entry));
        }
    }
    return OTIS_OK;
}

otis_code structure_rows_build(const Team *team, const Task *task, Subset points, Subset own,
                               StructureRows *rows, otis_error *error) {
    Builder builder = {team, task, task_space(task, points.side), points, own, .rows = rows};
    double cells = (double)padded(own.count) * (double)padded(points.count);
    rows->side = (int32_t)padded((int64_t)ceil(sqrt(cells)));
    TRY(allocate(&builder, rows->pools, &builder.matrix, room_of(rows), error));
    rows->structure = (Structure){points.count,   (int32_t)(own.points - points.points),
                                  own.count,      builder.matrix,
                                  builder.matrix, .symmetric = true};
    TRY(fill(&builder, error));
    otis_code code = team_agree(team, check_entries(&builder, error), error);
    team_max(team, &rows->largest, 1);
    return comparison_blame(&task->comparison, points.side, code, error);
}

void structure_rows_free(StructureRows *rows) {
    pool_free(rows->pools);
    pool_free(rows->pools + 1);
}
