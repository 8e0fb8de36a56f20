#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_write(otis_error *error, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

otis_code error_within(otis_code code, otis_error *error, const char *place_format, ...) {
    if (code == OTIS_OK || !error)
        return code;
    otis_error cause = *error;
    otis_error place;
    va_list arguments;
    va_start(arguments, place_format);
    vsnprintf(place.message, sizeof place.message, place_format, arguments);
    va_end(arguments);
    return ERROR(error, code, "%s: %s", place.message, cause.message);
}
