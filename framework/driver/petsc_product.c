/* C P D' goes by panels J of its columns: T = P D_J', and then (C')' T. For the first PETSc gathers
 * D_J on every rank, and for the second it sums n x |J| matrices over them, so panels are narrow.
 */
#include "framework/driver/petsc_product.h"

#include <inttypes.h>

#include "framework/driver/petsc_private.h"
#include "framework/driver/ranks.h"

enum { TILE = 32, PANEL = 256 };

otis_code petsc_product_check(int64_t own_rows, int64_t size, otis_error *error) {
    REQUIRE(MAX(own_rows, PANEL) * size <= INT32_MAX, error,
            "a rank would hold %" PRId64 " x %" PRId64
            " entries of a matrix, and PETSc counts to %d: use more ranks",
            own_rows, size, INT32_MAX);
    return OTIS_OK;
}

double petsc_product_bytes(int64_t own_rows, int64_t rows, int64_t cols) {
    return (double)(own_rows + 4 * (int64_t)PANEL) * (double)(rows + cols) * sizeof(double);
}

/* out_ji = kept out_ji + scale in_ij. Our matrices are by rows, and PETSc's by columns. */
static void turn(const double *in, int64_t in_stride, int32_t rows, int32_t cols, double scale,
                 bool kept, double *out, int64_t out_stride) {
    for (int64_t top = 0; top < rows; top += TILE)
        for (int64_t j = 0; j < cols; j++)
            for (int64_t i = top; i < MIN(rows, top + TILE); i++)
                out[j * out_stride + i] =
                    (kept ? out[j * out_stride + i] : 0) + scale * in[i * in_stride + j];
}

static void release(Mat *matrix) {
    (void)PETSC_CALL(MatDestroy, matrix);
}

/* How one axis of a matrix is divided among the ranks. */
typedef struct {
    int32_t own;
    int32_t all;
} Axis;

static Axis axis_of(const Structure *structure) {
    return (Axis){structure->count, structure->size};
}

static otis_code to_petsc(const double *values, Axis rows, Axis cols, Mat *matrix,
                          otis_error *error) {
    PETSC_TRY(error, MatCreateDense, petsc_world(), rows.own, cols.own, rows.all, cols.all, NULL,
              matrix);
    PetscInt stride;
    double *array;
    PETSC_TRY(error, MatDenseGetLDA, *matrix, &stride);
    PETSC_TRY(error, MatDenseGetArrayWrite, *matrix, &array);
    turn(values, padded(cols.all), rows.own, cols.all, 1, false, array, stride);
    PETSC_TRY(error, MatDenseRestoreArrayWrite, *matrix, &array);
    PETSC_TRY(error, MatAssemblyBegin, *matrix, MAT_FINAL_ASSEMBLY);
    PETSC_TRY(error, MatAssemblyEnd, *matrix, MAT_FINAL_ASSEMBLY);
    return OTIS_OK;
}

/* One of C P D' and C' P D. */
typedef struct {
    const EntropicGromov *problem;
    Mat plan;
    Mat left;            /* the transpose of the first factor */
    const double *right; /* this rank's rows of the transpose of the last */
    double scale;
    bool adds; /* to what `out` holds */
    double *out;
} Summand;

static void summand_free(Summand *summand) {
    release(&summand->plan);
    release(&summand->left);
}

static otis_code multiply_panel(const Summand *summand, int32_t first, otis_error *error) {
    const Structure *y = &summand->problem->y;
    int32_t width = MIN(PANEL, y->size - first);
    int32_t begin = MIN(MAX(first - y->first, 0), y->count);
    int32_t end = MIN(MAX(first + width - y->first, 0), y->count);
    SCOPED(release) Mat panel = NULL;
    SCOPED(release) Mat half = NULL;
    SCOPED(release) Mat product = NULL;
    TRY(to_petsc(summand->right + begin * padded(y->size), (Axis){end - begin, width}, axis_of(y),
                 &panel, error));
    PETSC_TRY(error, MatMatTransposeMult, summand->plan, panel, MAT_INITIAL_MATRIX, PETSC_DEFAULT,
              &half);
    PETSC_TRY(error, MatTransposeMatMult, summand->left, half, MAT_INITIAL_MATRIX, PETSC_DEFAULT,
              &product);
    PetscInt stride;
    const double *array;
    PETSC_TRY(error, MatDenseGetLDA, product, &stride);
    PETSC_TRY(error, MatDenseGetArrayRead, product, &array);
    turn(array, stride, width, summand->problem->x.count, summand->scale, summand->adds,
         summand->out + first, padded(y->size));
    PETSC_TRY(error, MatDenseRestoreArrayRead, product, &array);
    return OTIS_OK;
}

/* If one rank fails inside PETSc, the others wait there for ever. */
static void insist(otis_code code, const otis_error *error) {
    if (code != OTIS_OK)
        ranks_abort(error);
}

static otis_code add_up(const PetscProduct *product, const double *plan, double scale, double *out,
                        const Poll *poll, otis_error *error) {
    const Structure *x = &product->problem->x;
    const Structure *y = &product->problem->y;
    int terms = x->symmetric && y->symmetric ? 1 : 2;
    SCOPED(summand_free)
    Summand summand = {product->problem, .scale = 2 * scale / terms, .out = out};
    insist(to_petsc(plan, axis_of(x), axis_of(y), &summand.plan, error), error);
    for (int term = 0; term < terms; term++) {
        release(&summand.left);
        insist(to_petsc(term ? x->matrix : x->transposed, axis_of(x), axis_of(x), &summand.left,
                        error),
               error);
        summand.right = term ? y->transposed : y->matrix;
        summand.adds = term > 0;
        for (int32_t first = 0; first < y->size; first += PANEL) {
            TRY(team_agree(product->team, poll_caller(poll, error), error));
            insist(multiply_panel(&summand, first, error), error);
        }
    }
    return OTIS_OK;
}

static otis_code multiply(void *context, const double *plan, double scale, double *out,
                          const Poll *poll, otis_error *error) {
    const PetscProduct *product = context;
    petsc_stage("GW product");
    petsc_set_threads(product->team->threads);
    otis_code code = add_up(product, plan, scale, out, poll, error);
    petsc_set_threads(1);
    petsc_stage("Solve");
    return code;
}

CrossProduct petsc_product(PetscProduct *product) {
    return (CrossProduct){multiply, product};
}
