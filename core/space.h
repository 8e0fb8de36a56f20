/* Checks on one space. */
#pragma once

#include "core/error.h"

/* The most points in a space: nodes of a transport problem are counted in 32 bits. */
enum { SPACE_MAX_POINTS = 100 * 1000 * 1000 };

/* Refuses what no solver could use, naming the entry: no points, a value that is not finite, a
 * negative weight or edge length, weights that are all 0, an edge out of range. */
otis_code space_check(const otis_space *space, otis_error *error);
