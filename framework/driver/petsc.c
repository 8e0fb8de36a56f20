#include "framework/driver/petsc_private.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "framework/driver/ranks.h"

/* PETSc's own state belongs to the process, and so does this. */
static struct {
    void *library;
    int ranks; /* that it runs on; 0 if it does not run */
    MPI_Comm world;
    bool in_stage;
    otis_error cause;
} petsc;

void *petsc_symbol(const char *name) {
    return dlsym(petsc.library, name);
}

MPI_Comm petsc_world(void) {
    return petsc.world;
}

void petsc_set_threads(int threads) {
    void (*set_threads)(int) = (void (*)(int))petsc_symbol("openblas_set_num_threads");
    if (set_threads)
        set_threads(threads);
}

/* PETSc calls this where an error arises, and again in each function that passes it on. */
static PetscErrorCode note_cause(MPI_Comm comm, int line, const char *function, const char *file,
                                 PetscErrorCode code, PetscErrorType type, const char *message,
                                 void *context) {
    (void)comm, (void)line, (void)function, (void)file;
    if (type == PETSC_ERROR_INITIAL && message)
        error_write(context, "%.*s", (int)strcspn(message, "\n"), message);
    return code;
}

void petsc_explain(PetscErrorCode code, const char *function, otis_error *error) {
    const char *kind = NULL;
    (void)PETSC_CALL(PetscErrorMessage, code, &kind, NULL);
    const char *cause = *petsc.cause.message ? petsc.cause.message : kind;
    error_write(error, "PETSc failed in %s: %s", function, cause ? cause : "it gives no reason");
    *petsc.cause.message = '\0';
}

static otis_code load(otis_error *error) {
    if (!petsc.library)
        petsc.library = dlopen(PETSC_LIBRARY, RTLD_LAZY | RTLD_NODELETE);
    if (!petsc.library)
        return ERROR(error, OTIS_FAILED, "could not load PETSc: %s", dlerror());
    if (!petsc_symbol("PETSC_COMM_WORLD"))
        return ERROR(error, OTIS_FAILED, "%s is not PETSc", PETSC_LIBRARY);
    petsc_set_threads(1);
    return OTIS_OK;
}

static otis_code initialise(const Team *team, otis_error *error) {
    /* A copy, so that the handler of MPI's errors that PETSc sets is not ours. */
    MPI_Comm_dup(MPI_Comm_f2c(ranks_communicator(team)), &petsc.world);
    *(MPI_Comm *)petsc_symbol("PETSC_COMM_WORLD") = petsc.world;
    PETSC_TRY(error, PetscPushErrorHandler, note_cause, &petsc.cause);
    PETSC_TRY(error, PetscOptionsSetValue, NULL, "-no_signal_handler", "true");
    static char *arguments[] = {"otis", NULL}; /* PETSc keeps them */
    PETSC_TRY(error, PetscInitialize, &(int){1}, &(char **){arguments}, NULL, NULL);
    petsc.ranks = team->size;
    return OTIS_OK;
}

otis_code petsc_start(const Team *team, otis_error *error) {
    if (petsc.ranks >= team->size)
        return OTIS_OK;
    /* An earlier step of a sweep may have started it on one rank. */
    petsc_stop();
    TRY(team_agree(team, load(error), error));
    return team_agree(team, initialise(team, error), error);
}

otis_code petsc_start_if_asked(const Team *team, otis_error *error) {
    double asked = getenv("PETSC_OPTIONS") != NULL;
    team_max(team, &asked, 1);
    return asked > 0 ? petsc_start(team, error) : OTIS_OK;
}

void petsc_stage(const char *name) {
    if (petsc.in_stage)
        (void)PETSC_CALL(PetscLogStagePop, );
    petsc.in_stage = false;
    PetscLogStage stage = -1;
    if (petsc.ranks == 0 || !name || PETSC_CALL(PetscLogStageGetId, name, &stage) != 0)
        return;
    if (stage >= 0 || PETSC_CALL(PetscLogStageRegister, name, &stage) == 0)
        petsc.in_stage = PETSC_CALL(PetscLogStagePush, stage) == 0;
}

void petsc_stop(void) {
    if (petsc.ranks == 0)
        return;
    petsc_stage(NULL);
    otis_error error;
    if (petsc_check(PETSC_CALL(PetscFinalize, ), "PetscFinalize", &error) != OTIS_OK)
        fprintf(stderr, "otis: %s\n", error.message);
    MPI_Comm_free(&petsc.world);
    petsc.ranks = 0;
}
