/* The settings of a comparison as options. The driver parses and records them through this table,
 * and the library checks them by it. `alpha` is apart, as the driver takes a list of them. */
#pragma once

#include "core/option.h"

extern const Option SETTINGS_OPTIONS[];

/* Names by value, ending with NULL. */
extern const char *const USE_NAMES[];
extern const char *const COST_NAMES[];
extern const char *const STRUCTURE_NAMES[];
extern const char *const LOSS_NAMES[];

/* Whether the weights count as they are, and are not scaled to sum to 1. */
static inline bool settings_keep_weights(const otis_settings *settings) {
    return settings->mass > 0 || settings->rho > 0;
}
