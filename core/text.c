#include "core/text.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A decimal of up to 15 digits is a quotient of two exact doubles, so one division rounds it as
 * strtod does (Clinger, 1990), several times sooner. Data files hold little else. */
static bool short_decimal_to_real(const char *text, double *value) {
    static const double POWERS[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    bool negative = *text == '-';
    const char *point = NULL;
    int64_t mantissa = 0;
    int digits = 0;
    for (text += negative; *text; text++) {
        if (*text == '.' && !point)
            point = text;
        else if (*text >= '0' && *text <= '9' && ++digits < COUNT_OF(POWERS))
            mantissa = 10 * mantissa + (*text - '0');
        else
            return false;
    }
    double magnitude = (double)mantissa / POWERS[point ? text - point - 1 : 0];
    *value = negative ? -magnitude : magnitude;
    return digits > 0;
}

bool text_to_real(const char *text, double *value) {
    if (short_decimal_to_real(text, value))
        return true;
    /* strtod alone would also take leading blanks and hexadecimal. */
    if (text[strspn(text, "0123456789+-.eE")] != '\0')
        return false;
    char *end;
    *value = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*value);
}

bool text_to_integer(const char *text, int64_t *value) {
    double real;
    if (!text_to_real(text, &real))
        return false;
    if (real_to_integer(real, value))
        return true;
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return *end == '\0' && errno == 0;
}

bool real_to_integer(double real, int64_t *value) {
    if (!(fabs(real) < 0x1p53))
        return false;
    *value = (int64_t)real;
    return (double)*value == real;
}

bool text_ends_with(const char *text, const char *ending) {
    size_t length = strlen(text);
    return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

otis_code text_format(Pool *pool, char **text, otis_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    ALLOCATE(pool, *text, (int64_t)length + 1, error);
    va_start(arguments, format);
    vsnprintf(*text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return OTIS_OK;
}

void text_append(char *text, size_t capacity, const char *format, ...) {
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, capacity - length, format, arguments);
    va_end(arguments);
}
