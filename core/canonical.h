/* An order of the points of a space that does not depend on how they were numbered. */
#pragma once

#include "core/partition.h"

/* Sorts `order`, which lists `count` points. Renumbered copies of a space come out alike, unless
 * the search runs out of its budget, which takes a highly regular structure with few symmetries.
 * Multiplying the features or the structure by a positive number keeps the order. */
otis_code canonical_order(const Points *points, int32_t *order, otis_error *error);
