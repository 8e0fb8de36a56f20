/* Runs one step of a sweep, unless it is done or another job is at it. */
#pragma once

#include "cli/sweep_plan.h"

typedef enum { TURN_SKIPPED, TURN_RAN, TURN_BUSY, TURN_FAILED } TurnKind;

typedef struct {
    TurnKind kind;
    bool not_converged;
} Turn;

/* Collective. `label` names the cell in what is printed. A failure of the step is reported,
 * recorded and told in `turn`; the code is for a stop, and for a record that cannot be kept. */
otis_code step_take_turn(const Invocation *sweep, const Step *step, const char *label, Turn *turn,
                         otis_error *error);
