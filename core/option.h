/* Options described by tables. One row drives parsing, help, range checks and the record that a
 * result keeps. */
#pragma once

#include "core/memory.h"

typedef struct {
    int64_t count;
    const double *values;
} RealList;

/* The field is a bool, an int64_t, a double, a RealList ("0,.5,1"), an enum or a const char *. */
typedef enum {
    OPTION_FLAG,
    OPTION_INTEGER,
    OPTION_REAL,
    OPTION_REAL_LIST,
    OPTION_CHOICE,
    OPTION_TEXT
} OptionKind;

/* What an OPTION_TEXT holds. A list has commas between its names, and grows when given again. */
typedef enum { TEXT_PATH, TEXT_NAME, TEXT_LIST } TextKind;

typedef struct {
    const char *name; /* "max-iter"; a result records it as max_iter */
    OptionKind kind;
    size_t offset;    /* of the field in the target */
    const char *help; /* the default is appended from the target's value */
    double min;       /* of a number, inclusive */
    double max;
    union {
        const char *const *choices; /* the enum's names in order, then NULL */
        TextKind text_kind;
    };
} Option;

typedef struct {
    const Option *options; /* ends with {0} */
    void *target;
} OptionGroup;

/* Sets the field from what a user typed. `pool` owns any list or text. */
otis_code option_parse(const Option *option, const char *text, void *target, Pool *pool,
                       otis_error *error);

/* Refuses a field of `target` that is out of its range. */
otis_code options_check(const Option *options, const void *target, otis_error *error);

/* Extends a checksum by the fields of `target`. A path counts only as given or not, since a file
 * is known by its content. */
uint64_t options_checksum(uint64_t checksum, const Option *options, const void *target);

/* Text of a length that suits a message or a line of help. */
typedef struct {
    char text[256];
} OptionText;

/* The field's value as a user would type it; empty for a flag and for a field that is not set. */
OptionText option_value_text(const Option *option, const void *target);

/* The names of a choice, with `separator` between them. */
OptionText option_choices_text(const Option *option, const char *separator);
