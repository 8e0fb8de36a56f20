#include "solvers/entropic/entropic_plan.h"

#include <string.h>

static Plan patch_of(const Sinkhorn *work) {
    const Buffer *patch = &work->rounding.patch;
    return (Plan){patch->size / (int64_t)sizeof(Entry), patch->data};
}

static otis_code visit(Sinkhorn *work, RowVisitor visitor, const Poll *poll, otis_error *error) {
    return gibbs_visit(&work->ascent.dual.gibbs, visitor, poll, error);
}

typedef struct {
    const Sinkhorn *work;
    DensePlan out;
} Dense;

static double *dense_row(DensePlan out, int32_t i) {
    return out.values + (out.rows ? out.rows[i] : i) * out.stride;
}

static void write_row(void *context, int32_t i, const BlockRow *row) {
    const Dense *dense = context;
    const Pass *plan = &dense->work->rounding.plan;
    const int32_t *cols = dense->out.cols;
    double scale = plan->row_scale[i];
    double *restrict out = memset(dense_row(dense->out, i), 0, dense->out.stride * sizeof *out);
    for (int64_t block = 0; block < row->count; block++) {
        int32_t first = row->cols[block];
        const double *values = row->values + block * ROW_BLOCK;
        int32_t count = MIN(ROW_BLOCK, dense->work->problem.cost.cols - first);
        if (!cols && count == ROW_BLOCK) {
            for (int k = 0; k < ROW_BLOCK; k++)
                out[first + k] = scale * values[k] * plan->scaling[first + k];
            continue;
        }
        for (int k = 0; k < count; k++)
            out[cols ? cols[first + k] : first + k] = scale * values[k] * plan->scaling[first + k];
    }
}

otis_code entropic_plan_dense(Sinkhorn *work, DensePlan out, const Poll *poll, otis_error *error) {
    TRY(visit(work, (RowVisitor){write_row, .context = &(Dense){work, out}}, poll, error));
    Plan patch = patch_of(work);
    for (const Entry *entry = patch.entries; entry < patch.entries + patch.count; entry++)
        dense_row(out, entry->row)[out.cols ? out.cols[entry->col] : entry->col] += entry->mass;
    return OTIS_OK;
}

int64_t entropic_plan_count(const Sinkhorn *work) {
    return ROW_BLOCK * work->ascent.dual.gibbs.blocks + total_rows_of(&work->problem) +
           work->problem.cost.cols;
}

/* Rows come in order, on one thread. */
typedef struct {
    const Sinkhorn *work;
    Entry *next;
    Plan patch; /* what is left of it */
} Sparse;

/* Lists the patch's entries of row i before a column, and returns the mass of one at that column.
 */
static double list_patch(Sparse *sparse, int32_t i, int32_t col) {
    Plan *patch = &sparse->patch;
    while (patch->count > 0 && patch->entries->row == i && patch->entries->col <= col) {
        Entry entry = *patch->entries++;
        patch->count--;
        if (entry.col == col)
            return entry.mass;
        *sparse->next++ = entry;
    }
    return 0;
}

static void list_row(void *context, int32_t i, const BlockRow *row) {
    Sparse *sparse = context;
    const Pass *plan = &sparse->work->rounding.plan;
    for (int64_t k = 0; k < (int64_t)row->count * ROW_BLOCK; k++) {
        int32_t j = row->cols[k / ROW_BLOCK] + (int32_t)(k % ROW_BLOCK);
        double mass =
            plan->row_scale[i] * row->values[k] * plan->scaling[j] + list_patch(sparse, i, j);
        if (mass > 0)
            *sparse->next++ = (Entry){i, j, mass};
    }
    list_patch(sparse, i, INT32_MAX);
}

otis_code entropic_plan_sparse(Sinkhorn *work, Buffer *entries, const Poll *poll,
                               otis_error *error) {
    TRY(share_agree(
        work->problem.share,
        buffer_resize(entries, entropic_plan_count(work) * (int64_t)sizeof(Entry), error), error));
    Sparse sparse = {work, entries->data, patch_of(work)};
    TRY(visit(work, (RowVisitor){list_row, &sparse, .in_order = true}, poll, error));
    entries->size = (char *)sparse.next - (char *)entries->data;
    return OTIS_OK;
}

typedef struct {
    const Sinkhorn *work;
    const double *scaled; /* padded, dim x cols: the values times the scaling */
    int64_t dim;
    double *out;
} Product;

static void multiply_row(void *context, int32_t i, const BlockRow *row) {
    const Product *product = context;
    const Sinkhorn *work = product->work;
    for (int64_t k = 0; k < product->dim; k++)
        product->out[i * product->dim + k] =
            work->rounding.plan.row_scale[i] *
            work->ascent.dual.gibbs.kernels->row_dot(
                row, product->scaled + k * padded(work->problem.cost.cols), NULL);
}

otis_code entropic_plan_apply(Sinkhorn *work, const double *values, int64_t dim, double *out,
                              const Poll *poll, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    int32_t cols = work->problem.cost.cols;
    double *scaled;
    TRY(share_agree(
        work->problem.share,
        pool_allocate(&pool, (void *)&scaled, dim * padded(cols), sizeof *scaled, error), error));
    for (int64_t j = 0; j < cols; j++)
        for (int64_t k = 0; k < dim; k++)
            scaled[k * padded(cols) + j] = work->rounding.plan.scaling[j] * values[j * dim + k];
    TRY(visit(work, (RowVisitor){multiply_row, .context = &(Product){work, scaled, dim, out}}, poll,
              error));
    Plan patch = patch_of(work);
    for (const Entry *entry = patch.entries; entry < patch.entries + patch.count; entry++)
        for (int64_t k = 0; k < dim; k++)
            out[entry->row * dim + k] += entry->mass * values[entry->col * dim + k];
    return OTIS_OK;
}
