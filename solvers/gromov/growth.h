/* A first plan for a problem with a free marginal, grown from one entry. Each further entry is the
 * one that goes best with those before it. */
#pragma once

#include "core/poll.h"
#include "core/random.h"
#include "solvers/gromov/gradient.h"

/* The first entry is drawn at random, and so are ties. With `by_regret`, the rows that would lose
 * most by their second choice go first, else those that lose least. `plan` has room for rows + cols
 * entries. Overwrites the gradient. */
otis_code growth_plan(Buffer *scratch, Gradient *gradient, const Problem *problem, bool by_regret,
                      Random *random, const Poll *poll, Plan *plan, otis_error *error);
