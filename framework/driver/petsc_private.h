/* How the files of the PETSc adapter call it, after petsc_start. A call by any other way does not
 * link. PETSC_COMM_SELF is MPI_COMM_SELF, and may be used. */
#pragma once

#include <petscmat.h>

#include "framework/driver/petsc.h"

/* A function or variable of PETSc or of a library that it needs; NULL if there is none. */
void *petsc_symbol(const char *name);

/* An expression: calls a function of PETSc, with its types checked, and yields PETSc's code. */
#define PETSC_CALL(function, ...)                                                                  \
    (petsc_symbol(#function) ? ((__typeof__(&(function)))petsc_symbol(#function))(__VA_ARGS__)     \
                             : PETSC_ERR_SUP)

/* Writes the message for a call that failed, with its first cause. */
void petsc_explain(PetscErrorCode code, const char *function, otis_error *error);

/* Turns PETSc's code into ours. */
static inline otis_code petsc_check(PetscErrorCode code, const char *function, otis_error *error) {
    if (code == 0)
        return OTIS_OK;
    petsc_explain(code, function, error);
    return OTIS_FAILED;
}

/* Returns the error of a call that failed: PETSC_TRY(error, VecSet, x, 0). */
#define PETSC_TRY(error, function, ...)                                                            \
    TRY(petsc_check(PETSC_CALL(function, __VA_ARGS__), #function, error))

/* The ranks that PETSc was started on. */
MPI_Comm petsc_world(void);

/* For the BLAS under PETSc, if that is OpenBLAS. It starts with one. */
void petsc_set_threads(int threads);
