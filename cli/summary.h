/* Parts of the summaries of the commands that compare spaces. */
#pragma once

#include "cli/command.h"
#include "framework/comparison.h"

/* Much is chosen by what the spaces hold, so this line says what that came to. The `count`
 * comparisons differ only in alpha. */
void say_problem(const Invocation *invocation, const Comparison *comparisons, int64_t count);

/* " in 12.5 s, on 2 ranks of 4 threads", and the end of the line. */
void say_effort(const Invocation *invocation, double seconds);
