/* A result that is in place, though its run was killed before it ended. The result records the
 * run's fingerprint, whose mark is then still in the checkpoint's folder. */
#pragma once

#include "cli/command.h"

/* Whether the file at `path` is such a result, of any run. */
bool placed_exists(const char *path);

/* On rank 0, with the invocation's fingerprint set. Sets `adopted` and `not_converged` if the
 * output is such a result of this very run. Any other is refused, unless a sweep makes way. */
otis_code placed_adopt(Invocation *invocation, otis_error *error);

/* Ends the run whose result is at `path`, if it has not ended. */
void placed_end(const char *path);
