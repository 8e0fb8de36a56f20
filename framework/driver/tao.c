#include "framework/driver/tao.h"

#include <petsctao.h>
#include <string.h>

#include "framework/driver/petsc_private.h"

typedef struct {
    const Smooth *function;
    otis_error *error;
    otis_code code; /* the function's, which never passes through PETSc */
    bool enough;
    Tao tao;
    Vec x;
} Descent;

static void descent_free(Descent *descent) {
    if (descent->tao)
        (void)PETSC_CALL(TaoDestroy, &descent->tao);
    if (descent->x)
        (void)PETSC_CALL(VecDestroy, &descent->x);
}

/* TAO looks for an end only between line searches. So a function that has had enough is replaced by
 * a flat one, far below, which a line search accepts at once. */
static PetscErrorCode evaluate(Tao tao, Vec x, PetscReal *value, Vec gradient, void *context) {
    (void)tao;
    Descent *descent = context;
    const Smooth *function = descent->function;
    const PetscScalar *at = NULL;
    PetscScalar *slopes = NULL;
    PetscErrorCode code = PETSC_CALL(VecGetArrayRead, x, &at);
    code = code ? code : PETSC_CALL(VecGetArray, gradient, &slopes);
    if (code)
        return code;
    if (!descent->enough)
        descent->code = function->evaluate(function->context, at, value, slopes, &descent->enough,
                                           descent->error);
    descent->enough = descent->enough || descent->code != OTIS_OK;
    if (descent->enough) {
        *value = -1e30;
        memset(slopes, 0, function->size * sizeof *slopes);
    }
    code = PETSC_CALL(VecRestoreArray, gradient, &slopes);
    return code ? code : PETSC_CALL(VecRestoreArrayRead, x, &at);
}

/* It takes the place of TAO's own test, with its tolerances and its limits on iterations. */
static PetscErrorCode test_end(Tao tao, void *context) {
    const Descent *descent = context;
    return descent->enough ? PETSC_CALL(TaoSetConvergedReason, tao, TAO_CONVERGED_USER) : 0;
}

static otis_code set_up(Descent *descent, otis_error *error) {
    PETSC_TRY(error, VecCreateSeq, PETSC_COMM_SELF, descent->function->size, &descent->x);
    PETSC_TRY(error, VecSet, descent->x, 0);
    PETSC_TRY(error, TaoCreate, PETSC_COMM_SELF, &descent->tao);
    Tao tao = descent->tao;
    PETSC_TRY(error, TaoSetType, tao, TAOLMVM);
    PETSC_TRY(error, TaoSetSolution, tao, descent->x);
    PETSC_TRY(error, TaoSetObjectiveAndGradient, tao, NULL, evaluate, descent);
    PETSC_TRY(error, TaoSetConvergenceTest, tao, test_end, descent);
    PETSC_TRY(error, PetscOptionsSetValue, NULL, "-tao_lmvm_mat_lmvm_hist_size", "30");
    PETSC_TRY(error, PetscOptionsSetValue, NULL, "-tao_lmvm_mat_lmvm_scale_type", "scalar");
    PETSC_TRY(error, TaoSetFromOptions, tao);
    return OTIS_OK;
}

static otis_code minimize(const Smooth *function, otis_error *error) {
    TRY(petsc_start(&(Team){.size = 1}, error));
    SCOPED(descent_free) Descent descent = {function, .error = error};
    TRY(set_up(&descent, error));
    PETSC_TRY(error, TaoSolve, descent.tao);
    return descent.code;
}

const Minimizer TAO_MINIMIZER = {minimize};
