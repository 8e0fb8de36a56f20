/* The inputs of one problem: two spaces or a cost matrix, and any weights. */
#pragma once

#include "cli/inputs.h"
#include "framework/task.h"
#include "io/solve_file.h"

/* Set `operands` and `spread`, and zero the rest. */
typedef struct {
    const char *operands[ROLES]; /* borrowed; NULL for one that is not given */
    bool spread;                 /* each rank takes its portion of the rows */
    Portion portion;
    ChecksumText checksums[ROLES];
    otis_space spaces[2]; /* with the weights in place */
    const double *cost;
    bool structure_in_portions[2];
    Inputs collections[2];
    Pool pool;
} SolveInputs;

/* --cost-matrix, --weights-a and --weights-b, whose target is a SolveInputs. */
extern const Option SOLVE_INPUT_OPTIONS[];

/* Collective: rank 0 reads all but ROLE_INIT, and every rank gets them. Only rank 0's operands name
 * files; the others' are just NULL or not. A cost matrix is for a team of one rank, unless it
 * is spread. */
otis_code solve_inputs_read(const Team *team, MatrixRole as, SolveInputs *inputs,
                            otis_error *error);

otis_code solve_inputs_task(const SolveInputs *inputs, const otis_settings *settings,
                            otis_extras extras, Task *task, otis_error *error);

/* Keeps the operands, which may be read again. */
void solve_inputs_free(SolveInputs *inputs);
