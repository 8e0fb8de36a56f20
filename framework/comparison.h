/* What is to be compared, and how: one list of spaces or two, and settings that suit them. */
#pragma once

#include "framework/metrics.h"

/* The relative Frank-Wolfe gap for a `tol` of NAN. */
static const double USUAL_GAP = 1e-6;

/* Borrowed spaces. */
typedef struct {
    const otis_space *spaces;
    int64_t count;
    const char *name; /* in messages */
} SpaceList;

/* Spaces are numbered through the first list and on through the second. */
typedef struct {
    SpaceList first;
    SpaceList second; /* `spaces` is NULL to compare the first list with itself */
    const Metric *metric;
    otis_settings settings; /* with `alpha` and `use` as they apply */
} Comparison;

/* Checks the settings, and that every space has what they need. The spaces have passed
 * space_check. */
otis_code comparison_init(Comparison *comparison, SpaceList first, SpaceList second,
                          const otis_settings *settings, otis_error *error);

/* Its first half, for costs that do not come from the spaces: it reads only their weights. */
otis_code comparison_init_weights(Comparison *comparison, SpaceList first, SpaceList second,
                                  const otis_settings *settings, otis_error *error);

static inline int64_t comparison_spaces(const Comparison *comparison) {
    return comparison->first.count + comparison->second.count;
}

/* Whether the pairs i < j of one list give the whole result. Else every ordered pair is solved. */
static inline bool comparison_is_mirrored(const Comparison *comparison) {
    return !comparison->second.spaces && metric_is_symmetric(&comparison->settings);
}

/* Of the result. */
static inline int64_t comparison_cols(const Comparison *comparison) {
    return comparison->second.spaces ? comparison->second.count : comparison->first.count;
}

/* The number of the space in column 0. */
static inline int64_t comparison_col_base(const Comparison *comparison) {
    return comparison->second.spaces ? comparison->first.count : 0;
}

const otis_space *comparison_space(const Comparison *comparison, int64_t number);

/* Puts the list and the place of a space before the message of an error. Returns `code`. */
otis_code comparison_blame(const Comparison *comparison, int64_t number, otis_code code,
                           otis_error *error);
