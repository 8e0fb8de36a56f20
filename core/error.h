/* Errors: a code is returned, and the message goes to the caller's otis_error. */
#pragma once

#include "include/otis.h"

/* Writes the message, unless `error` is NULL. */
void error_write(otis_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts "PLACE: " before the message if `code` is an error. Returns `code`. */
otis_code error_within(otis_code code, otis_error *error, const char *place_format, ...)
    __attribute__((format(printf, 3, 4)));

/* An expression: writes the message and yields `code`. */
#define ERROR(error, code, ...) (error_write(error, __VA_ARGS__), (code))

/* Returns OTIS_BAD_INPUT, with the message, unless the condition holds. */
#define REQUIRE(condition, error, ...)                                                             \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return ERROR(error, OTIS_BAD_INPUT, __VA_ARGS__);                                      \
    } while (0)

/* Returns the code of a call that failed. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        otis_code try_code = (call);                                                               \
        if (try_code != OTIS_OK)                                                                   \
            return try_code;                                                                       \
    } while (0)
