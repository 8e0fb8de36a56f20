/* C P D' is C (D P')'. PETSc makes a product A B' of dense matrices by passing the blocks of B
 * round a ring of the ranks, so that none ever holds a whole matrix. */
#include "framework/driver/petsc_product.h"

#include <inttypes.h>

#include "framework/driver/petsc_private.h"
#include "framework/driver/ranks.h"

enum { TILE = 32 };

otis_code petsc_product_check(int64_t own_rows, int64_t size, otis_error *error) {
    REQUIRE(own_rows * size <= INT32_MAX, error,
            "a rank would hold %" PRId64 " x %" PRId64
            " entries of a matrix, and PETSc counts to %d: use more ranks",
            own_rows, size, INT32_MAX);
    return OTIS_OK;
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

/* Its rows are spread as those of `rows`, and its columns as the rows of `cols`. */
static otis_code to_petsc(const double *values, const Structure *rows, const Structure *cols,
                          Mat *matrix, otis_error *error) {
    PETSC_TRY(error, MatCreateDense, petsc_world(), rows->count, cols->count, rows->size,
              cols->size, NULL, matrix);
    PetscInt stride;
    double *array;
    PETSC_TRY(error, MatDenseGetLDA, *matrix, &stride);
    PETSC_TRY(error, MatDenseGetArrayWrite, *matrix, &array);
    turn(values, padded(cols->size), rows->count, cols->size, 1, false, array, stride);
    PETSC_TRY(error, MatDenseRestoreArrayWrite, *matrix, &array);
    PETSC_TRY(error, MatAssemblyBegin, *matrix, MAT_FINAL_ASSEMBLY);
    PETSC_TRY(error, MatAssemblyEnd, *matrix, MAT_FINAL_ASSEMBLY);
    return OTIS_OK;
}

/* Replaces `right` by S right', where `values` are the rows of the square S. */
static otis_code multiply_turned(const double *values, const Structure *structure, Mat *right,
                                 otis_error *error) {
    SCOPED(release) Mat left = NULL;
    SCOPED(release) Mat factor = *right;
    *right = NULL;
    TRY(to_petsc(values, structure, structure, &left, error));
    PETSC_TRY(error, MatMatTransposeMult, left, factor, MAT_INITIAL_MATRIX, PETSC_DEFAULT, right);
    PETSC_TRY(error, MatProductClear, *right); /* or it would hold on to its factors */
    return OTIS_OK;
}

/* Term 0 is C P D', and term 1 is C' P D, which is added to it. */
static otis_code add_term(const EntropicGromov *problem, int term, const double *plan, double scale,
                          double *out, otis_error *error) {
    const Structure *x = &problem->x;
    const Structure *y = &problem->y;
    SCOPED(release) Mat product = NULL;
    TRY(to_petsc(plan, x, y, &product, error));
    TRY(multiply_turned(term ? y->transposed : y->matrix, y, &product, error));
    TRY(multiply_turned(term ? x->transposed : x->matrix, x, &product, error));
    PetscInt stride;
    const double *array;
    PETSC_TRY(error, MatDenseGetLDA, product, &stride);
    PETSC_TRY(error, MatDenseGetArrayRead, product, &array);
    turn(array, stride, y->size, x->count, scale, term > 0, out, padded(y->size));
    PETSC_TRY(error, MatDenseRestoreArrayRead, product, &array);
    return OTIS_OK;
}

static otis_code multiply(void *context, const double *plan, double scale, double *out,
                          const Poll *poll, otis_error *error) {
    const PetscProduct *product = context;
    const EntropicGromov *problem = product->problem;
    int terms = problem->x.symmetric && problem->y.symmetric ? 1 : 2;
    for (int term = 0; term < terms; term++) {
        TRY(team_agree(product->team, poll_caller(poll, error), error));
        petsc_stage("GW product");
        petsc_set_threads(product->team->threads);
        otis_code code = add_term(problem, term, plan, 2 * scale / terms, out, error);
        petsc_set_threads(1);
        petsc_stage("Solve");
        if (code != OTIS_OK)
            ranks_abort(error); /* the others wait inside PETSc */
    }
    return OTIS_OK;
}

CrossProduct petsc_product(PetscProduct *product) {
    return (CrossProduct){multiply, product};
}
