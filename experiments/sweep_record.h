/* What a sweep remembers of its steps, in FOLDER/.records: NAME.done, NAME.failed and NAME.lock.
 * A record holds only while the step's files are as they were. */
#pragma once

#include "experiments/headlines.h"

typedef struct {
    const char *folder;
    const char *name;    /* follows from the command, operands and options */
    const char *result;  /* NULL for a command that writes nothing */
    const char **inputs; /* operands, and any other text that may name a file */
    int input_count;
} StepFiles;

/* In order of precedence in the status of a cell. */
typedef enum { STEP_DONE, STEP_NOT_CONVERGED, STEP_PENDING, STEP_FAILED } StepStatus;

typedef struct {
    StepStatus status;
    double seconds;
    const char *message; /* of a failure */
    Headlines headlines;
    /* Written the moment that a step ends, with no headlines or print of the content. Reading a
     * large result for those takes a while, and a kill meanwhile must not cost the step. */
    bool provisional;
} Record;

/* Of a step's inputs, taken before it runs. */
typedef struct {
    uint64_t stamp;
    uint64_t content;
} Prints;

/* Makes the folder, with its parents. */
otis_code records_prepare(const char *folder, otis_error *error);

/* `*lock` is a descriptor, whose closing frees the name, or -1 if another job holds it and `wait`
 * is false. A file system without locks grants every request. */
otis_code records_lock(const char *folder, const char *name, bool wait, int *lock,
                       otis_error *error);

/* The status is STEP_PENDING if no record holds. With the step's lock, a record of files that were
 * only copied or touched is renewed, so that they need not be read through again. */
otis_code record_read(const StepFiles *step, bool locked, Pool *pool, Record *record,
                      otis_error *error);

otis_code step_prints(const StepFiles *step, Prints *prints, otis_error *error);

/* With the step's lock. Refuses to record as done a step whose inputs have changed meanwhile. */
otis_code record_write(const StepFiles *step, Prints before, const Record *record,
                       otis_error *error);

/* Renames a result that is in the way to NAME.old-K.h5. `*kept` is NULL if there is none. */
otis_code step_set_aside(const StepFiles *step, Pool *pool, char **kept, otis_error *error);
