/* A sweep file as cells of steps, each of which the command's own parser has accepted. */
#pragma once

#include "cli/command.h"
#include "experiments/sweep_grid.h"
#include "experiments/sweep_record.h"

enum { SWEEP_MOST_STEPS = 20 };

typedef struct {
    const Command *command;
    const char **argv; /* the command, "--" and the operands */
    int argc;
    Setting *settings;
    int setting_count;
    const char *subject; /* the data set that it comes from, as part of a file's name */
    uint64_t key;        /* steps that do the same have the same */
    StepFiles files;
} Step;

typedef struct {
    GridCell grid;
    Step *steps;
    int step_count;
} Cell;

typedef struct {
    const char *folder;
    const char *table; /* its path */
    Cell *cells;
    int64_t count;
} Sweep;

/* Collective. Reads the file and the assignments among the operands of `invocation`, whose pool
 * owns the result. `folder` overrides that of the file, unless it is NULL. */
otis_code sweep_plan(Invocation *invocation, const char *folder, Sweep *sweep, otis_error *error);

/* The rest of a path that starts with this folder, from the slash on; else NULL. */
const char *path_within(const char *folder, const char *path);

/* How a step is run within the sweep's invocation. */
Invocation step_invocation(const Step *step, const Invocation *sweep);
