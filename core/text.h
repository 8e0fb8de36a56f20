/* Numbers from text, and text in a pool. */
#pragma once

#include "core/memory.h"

/* True if the whole text is one finite decimal number. */
bool text_to_real(const char *text, double *value);

/* True if the whole text is a whole number that fits; "3.0" and "1e3" are. */
bool text_to_integer(const char *text, int64_t *value);

/* True if `real` is a whole number, and too small to have been rounded from another. */
bool real_to_integer(double real, int64_t *value);

bool text_ends_with(const char *text, const char *ending);

/* Like sprintf, into text that `pool` owns. */
otis_code text_format(Pool *pool, char **text, otis_error *error, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Like sprintf at the end of `text`, an array of `capacity` bytes. What does not fit is dropped. */
void text_append(char *text, size_t capacity, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The ending of a noun that follows `count`. */
static inline const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}
