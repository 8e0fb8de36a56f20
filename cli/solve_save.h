/* Writes the result of `solve`. */
#pragma once

#include "cli/command.h"
#include "cli/solve_inputs.h"

/* For rank 0 alone, unless the task is spread: then it is collective, and each rank writes its
 * rows. */
otis_code solve_save(Invocation *invocation, const SolveInputs *inputs, const Task *task,
                     double seconds, SolveFile *result, otis_error *error);
