#include "core/text.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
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

/* Moves `*text` past "12.345", and appends its digits to `*mantissa`. Returns how many follow the
 * point, or -1 if there are none at all or more than 19 that count. */
static int64_t take_digits(const char **text, uint64_t *mantissa) {
    const char *point = NULL;
    const char *at = *text;
    for (;; at++) {
        if (*at == '.' && !point)
            point = at;
        else if (*at < '0' || *at > '9')
            break;
        else if (*mantissa >= 1000000000000000000)
            return -1;
        else
            *mantissa = 10 * *mantissa + (*at - '0');
    }
    bool has_digits = at - *text > (point != NULL);
    *text = at;
    return !has_digits ? -1 : point ? at - point - 1 : 0;
}

/* The same for the 17 to 19 digits that keep every bit, in a long double of 64 bits or more. To
 * round twice does harm only where the first result lies midway between two doubles. */
static bool long_decimal_to_real(const char *text, double *value) {
    static const long double POWERS[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                         1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                         1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                         1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    bool negative = *text == '-';
    text += negative;
    uint64_t mantissa = 0;
    int64_t places = take_digits(&text, &mantissa);
    if (places < 0 || (LDBL_MANT_DIG != 64 && LDBL_MANT_DIG != 113))
        return false;
    if (text[0] == 'e' && (text[1] == '+' || text[1] == '-') && isdigit((uint8_t)text[2]) &&
        isdigit((uint8_t)text[3])) {
        int exponent = 10 * (text[2] - '0') + (text[3] - '0');
        places += text[1] == '-' ? exponent : -exponent;
        text += strlen("e+00");
    }
    if (*text || places < 0 || places >= COUNT_OF(POWERS))
        return false;
    long double wide = (long double)mantissa / POWERS[places];
    double magnitude = (double)wide;
    long double beyond = 2 * wide - magnitude;
    *value = negative ? -magnitude : magnitude;
    return wide == magnitude || (double)beyond != beyond;
}

bool text_to_real(const char *text, double *value) {
    if (short_decimal_to_real(text, value) || long_decimal_to_real(text, value))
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
