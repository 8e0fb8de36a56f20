#include "core/option.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/hash.h"
#include "core/text.h"

/* A bound of this size only says that the field's type is the limit. */
static const double UNBOUNDED = 9e18;

static int choice_count(const Option *option) {
    int count = 0;
    while (option->choices[count])
        count++;
    return count;
}

OptionText option_choices_text(const Option *option, const char *separator) {
    OptionText list = {""};
    for (int k = 0; option->choices[k]; k++)
        text_append(list.text, sizeof list.text, "%s%s", k ? separator : "", option->choices[k]);
    return list;
}

OptionText option_value_text(const Option *option, const void *target) {
    const void *field = (const char *)target + option->offset;
    OptionText value = {""};
    switch (option->kind) {
    case OPTION_FLAG:
        break;
    case OPTION_INTEGER:
        text_append(value.text, sizeof value.text, "%" PRId64, *(const int64_t *)field);
        break;
    case OPTION_REAL:
        text_append(value.text, sizeof value.text, "%.15g", *(const double *)field);
        break;
    case OPTION_REAL_LIST: {
        const RealList *list = field;
        for (int64_t k = 0; k < list->count; k++)
            text_append(value.text, sizeof value.text, "%s%.15g", k ? "," : "", list->values[k]);
        break;
    }
    case OPTION_CHOICE: {
        int choice = *(const int *)field;
        if (choice >= 0 && choice < choice_count(option))
            text_append(value.text, sizeof value.text, "%s", option->choices[choice]);
        else
            text_append(value.text, sizeof value.text, "%d", choice);
        break;
    }
    case OPTION_TEXT:
        if (*(const char *const *)field)
            text_append(value.text, sizeof value.text, "%s", *(const char *const *)field);
        break;
    }
    return value;
}

static OptionText range_text(const Option *option) {
    OptionText range = {""};
    if (option->max < UNBOUNDED)
        text_append(range.text, sizeof range.text, " from %.15g to %.15g", option->min,
                    option->max);
    else if (option->min > -UNBOUNDED)
        text_append(range.text, sizeof range.text, " of at least %.15g", option->min);
    return range;
}

static otis_code refuse(const Option *option, const char *value, otis_error *error) {
    if (option->kind == OPTION_CHOICE)
        return ERROR(error, OTIS_BAD_INPUT, "--%s must be one of %s, not '%s'", option->name,
                     option_choices_text(option, ", ").text, value);
    const char *noun = option->kind == OPTION_INTEGER ? "a whole number"
                       : option->kind == OPTION_REAL  ? "a finite number"
                                                      : "one or more comma-separated numbers";
    return ERROR(error, OTIS_BAD_INPUT, "--%s must be %s%s, not '%s'", option->name, noun,
                 range_text(option).text, value);
}

static bool in_range(const Option *option, double value) {
    return isfinite(value) && value >= option->min && value <= option->max;
}

static bool is_valid(const Option *option, const void *field) {
    switch (option->kind) {
    case OPTION_INTEGER:
        return in_range(option, (double)*(const int64_t *)field);
    case OPTION_REAL:
        return in_range(option, *(const double *)field);
    case OPTION_REAL_LIST: {
        const RealList *list = field;
        for (int64_t k = 0; k < list->count; k++)
            if (!in_range(option, list->values[k]))
                return false;
        return true;
    }
    case OPTION_CHOICE:
        return *(const int *)field >= 0 && *(const int *)field < choice_count(option);
    default:
        return true;
    }
}

/* An item that is no number becomes NaN, which no range admits. */
static otis_code parse_list(const char *text, Pool *pool, RealList *list, otis_error *error) {
    char *rest;
    double *values;
    TRY(text_format(pool, &rest, error, "%s", text));
    ALLOCATE(pool, values, (int64_t)strlen(text) + 1, error);
    *list = (RealList){.values = values};
    for (; rest; list->count++) {
        const char *item = strsep(&rest, ",");
        if (!text_to_real(item + strspn(item, " "), &values[list->count]))
            values[list->count] = NAN;
    }
    return OTIS_OK;
}

/* One past the last choice if there is none of that name. */
static int find_choice(const Option *option, const char *name) {
    int choice = 0;
    while (option->choices[choice] && strcmp(option->choices[choice], name) != 0)
        choice++;
    return choice;
}

static otis_code parse_text(const Option *option, const char *text, Pool *pool, char **field,
                            otis_error *error) {
    if (option->text_kind == TEXT_LIST && *field)
        return text_format(pool, field, error, "%s,%s", *field, text);
    return text_format(pool, field, error, "%s", text);
}

otis_code option_parse(const Option *option, const char *text, void *target, Pool *pool,
                       otis_error *error) {
    void *field = (char *)target + option->offset;
    bool parsed = true;
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)field = true;
        break;
    case OPTION_INTEGER:
        parsed = text_to_integer(text, field);
        break;
    case OPTION_REAL:
        parsed = text_to_real(text, field);
        break;
    case OPTION_REAL_LIST:
        TRY(parse_list(text, pool, field, error));
        break;
    case OPTION_CHOICE:
        *(int *)field = find_choice(option, text);
        break;
    case OPTION_TEXT:
        TRY(parse_text(option, text, pool, field, error));
        break;
    }
    return parsed && is_valid(option, field) ? OTIS_OK : refuse(option, text, error);
}

otis_code options_check(const Option *options, const void *target, otis_error *error) {
    for (const Option *option = options; option->name; option++)
        if (!is_valid(option, (const char *)target + option->offset))
            return refuse(option, option_value_text(option, target).text, error);
    return OTIS_OK;
}

static uint64_t add_field(uint64_t checksum, const Option *option, const void *field) {
    const RealList *list = field;
    const char *const *text = field;
    switch (option->kind) {
    case OPTION_FLAG:
        return hash_bytes(checksum, field, sizeof(bool));
    case OPTION_CHOICE:
        return hash_bytes(checksum, field, sizeof(int));
    case OPTION_REAL_LIST:
        return hash_bytes(checksum, list->values, list->count * (int64_t)sizeof(double));
    case OPTION_TEXT:
        if (option->text_kind == TEXT_PATH)
            return hash_next(checksum, *text != NULL);
        return hash_bytes(checksum, *text, *text ? (int64_t)strlen(*text) : 0);
    default:
        return hash_bytes(checksum, field, sizeof(int64_t));
    }
}

uint64_t options_checksum(uint64_t checksum, const Option *options, const void *target) {
    for (const Option *option = options; option->name; option++)
        checksum = add_field(checksum, option, (const char *)target + option->offset);
    return checksum;
}
