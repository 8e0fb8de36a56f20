/* Where the solution of a task takes the points of its first space. */
#pragma once

#include "framework/task.h"

/* Makes a space of the task's own rows, with the second one's coords, features and labels carried
 * over by the plan; or with the images of the points under a linear map. `pool` owns its arrays. */
otis_code mapping_build(const Task *task, const otis_solution *solution, Pool *pool,
                        otis_space *mapped, otis_error *error);
