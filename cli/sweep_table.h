/* The table of a sweep: a row for each cell of every shard, made from the records. */
#pragma once

#include "cli/sweep_plan.h"

/* What the records say of a cell, up to its first step that is not done. */
typedef struct {
    StepStatus status;
    double seconds;
    const char *result; /* the last that is done */
    const char *message;
    Variable *headlines;
    int64_t headline_count;
} Outcome;

extern const char *const STATUS_NAMES[];

otis_code cell_outcome(const Cell *cell, Pool *pool, Outcome *outcome, otis_error *error);

/* Writes the table, and adds each cell to `counts`, by its StepStatus. */
otis_code sweep_table_write(const Sweep *sweep, int64_t *counts, otis_error *error);
