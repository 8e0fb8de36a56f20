#include "experiments/sweep_grid.h"

#include <string.h>

#include "core/text.h"

enum { MOST_NAME_BYTES = 63, MOST_VALUE_BYTES = 1 << 16 };

static const char *const FILE_KEYS[] = {"output", "defaults", "grid", "labels", "steps", NULL};

/* Columns of the table, and the variables that a sweep sets. */
static const char *const RESERVED[] = {"cell",   "status",      "seconds", "message",
                                       "result", "result_name", "steps",   NULL};

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

static size_t name_length(const char *text) {
    if (*text >= '0' && *text <= '9')
        return 0;
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
}

/* What a $ begins. The name is "$" for $$, and empty if it is malformed. */
typedef struct {
    char name[MOST_NAME_BYTES + 1];
    const char *end;
} Reference;

static Reference reference_at(const char *dollar) {
    if (dollar[1] == '$')
        return (Reference){"$", dollar + 2};
    bool braced = dollar[1] == '{';
    const char *name = dollar + 1 + braced;
    size_t length = name_length(name);
    Reference reference = {"", name + length};
    if (length > MOST_NAME_BYTES || (braced && name[length] != '}'))
        return reference;
    memcpy(reference.name, name, length);
    reference.end += braced;
    return reference;
}

const Variable *variable_find(const Variable *variables, int64_t count, const char *name) {
    for (int64_t k = 0; k < count; k++)
        if (strcmp(variables[k].name, name) == 0)
            return variables + k;
    return NULL;
}

static otis_code add_text(Buffer *value, const char *text, size_t length, otis_error *error) {
    REQUIRE(value->size + length <= MOST_VALUE_BYTES, error,
            "a value is over the limit of %d bytes", MOST_VALUE_BYTES);
    return length > 0 ? buffer_append(value, text, (int64_t)length, error) : OTIS_OK;
}

static otis_code keep_text(const Buffer *value, Pool *pool, const char **text, otis_error *error) {
    return text_format(pool, (char **)text, error, "%.*s", (int)value->size,
                       value->size > 0 ? (const char *)value->data : "");
}

otis_code variables_expand(const Variable *variables, int64_t count, const char *pattern,
                           Pool *pool, const char **text, otis_error *error) {
    SCOPED(buffer_free) Buffer value = {0};
    const char *rest = pattern;
    *text = NULL;
    for (const char *dollar = strchr(rest, '$'); dollar; dollar = strchr(rest, '$')) {
        Reference reference = reference_at(dollar);
        REQUIRE(*reference.name, error, "'%s' has a $ with no name; a dollar sign is $$", pattern);
        const Variable *variable = *reference.name == '$'
                                       ? &(Variable){"$", "$"}
                                       : variable_find(variables, count, reference.name);
        REQUIRE(variable, error, "$%s is set by no grid, default or earlier step", reference.name);
        if (!variable->value && dollar == pattern && !*reference.end)
            return OTIS_OK;
        REQUIRE(variable->value, error, "$%s has no value, and '%s' needs one", variable->name,
                pattern);
        TRY(add_text(&value, rest, dollar - rest, error));
        TRY(add_text(&value, variable->value, strlen(variable->value), error));
        rest = reference.end;
    }
    TRY(add_text(&value, rest, strlen(rest), error));
    return keep_text(&value, pool, text, error);
}

otis_code value_text(const YamlNode *node, Pool *pool, const char **text, otis_error *error) {
    *text = NULL;
    if (node->kind == NODE_NULL)
        return OTIS_OK;
    SCOPED(buffer_free) Buffer value = {0};
    YamlNode list = yaml_as_list(node);
    REQUIRE_AT(list.count > 0, node->line, error, "the list is empty");
    for (int64_t k = 0; k < list.count; k++) {
        const YamlNode *item = list.items + k;
        REQUIRE_AT(item->kind == NODE_TEXT, item->line, error,
                   "one value or a list of values belongs here; a variable is written $name");
        TRY(add_text(&value, ",", k > 0, error));
        TRY(error_within(add_text(&value, item->text, strlen(item->text), error), error, "line %d",
                         item->line));
    }
    return keep_text(&value, pool, text, error);
}

static bool mentions(const YamlNode *node, const char *name) {
    for (const char *dollar = node->text ? strchr(node->text, '$') : NULL; dollar;) {
        Reference reference = reference_at(dollar);
        if (strcmp(reference.name, name) == 0)
            return true;
        dollar = strchr(reference.end, '$');
    }
    for (int64_t k = 0; k < node->count; k++)
        if (mentions(node->items + k, name))
            return true;
    return false;
}

typedef struct {
    const char *name;
    const char **values;
    int64_t count;
} Axis;

typedef struct {
    const YamlNode *root;
    YamlNode defaults;
    Axis default_axes[SWEEP_MOST_VARIABLES]; /* of one value each */
    YamlNode grids;
    Variable *assigned;
    int assigned_count;
    Pool *pool;
} Reading;

static bool is_label(const Reading *reading, const char *name) {
    const YamlNode *node = yaml_find(reading->root, "labels");
    YamlNode labels = node ? yaml_as_list(node) : (YamlNode){0};
    for (int64_t k = 0; k < labels.count; k++)
        if (labels.items[k].text && strcmp(labels.items[k].text, name) == 0)
            return true;
    return false;
}

/* A variable that nothing in `users` mentions is a typo, or is taken for an option. */
static otis_code check_variable(const Reading *reading, const YamlNode *node, const YamlNode *users,
                                otis_error *error) {
    const char *name = node->key;
    REQUIRE_AT(*name && name_length(name) == strlen(name) && strlen(name) <= MOST_NAME_BYTES,
               node->line, error,
               "'%s' cannot name a variable: use up to %d letters, digits and _, with no digit "
               "first",
               name, MOST_NAME_BYTES);
    REQUIRE_AT(!is_among(name, RESERVED), node->line, error,
               "'%s' cannot name a variable, as the sweep uses it", name);
    REQUIRE_AT(mentions(users, name) || is_label(reading, name), node->line, error,
               "no step uses $%s; if it is only for the table, list it under 'labels'", name);
    return OTIS_OK;
}

static otis_code read_axis(const Reading *reading, const YamlNode *node, YamlNode values,
                           Axis *axis, otis_error *error) {
    const Variable *assigned = variable_find(reading->assigned, reading->assigned_count, node->key);
    *axis = (Axis){node->key, .count = assigned ? 1 : values.count};
    REQUIRE_AT(values.count > 0, node->line, error, "'%s' has no values", node->key);
    ALLOCATE(reading->pool, axis->values, values.count, error);
    for (int64_t k = 0; k < values.count; k++)
        TRY(value_text(values.items + k, reading->pool, axis->values + k, error));
    if (assigned)
        axis->values[0] = assigned->value;
    return OTIS_OK;
}

static otis_code find_steps(const Reading *reading, const YamlNode *grid, const YamlNode **steps,
                            otis_error *error) {
    *steps = yaml_find(grid, "steps");
    if (!*steps)
        *steps = yaml_find(reading->root, "steps");
    REQUIRE_AT(*steps, grid->line, error, "there are no 'steps' to run");
    REQUIRE_AT((*steps)->kind == NODE_LIST && (*steps)->count > 0, (*steps)->line, error,
               "'steps' must be a list, with a - before each command");
    return OTIS_OK;
}

/* Fills `axes`, and the counts and steps of `cell`. */
static otis_code read_axes(const Reading *reading, const YamlNode *grid, Axis *axes, GridCell *cell,
                           otis_error *error) {
    REQUIRE_AT(grid->kind == NODE_MAP, grid->line, error, "a grid holds lines of name: [values]");
    REQUIRE_AT(grid->count + reading->defaults.count <= SWEEP_MOST_VARIABLES, grid->line, error,
               "the grid is over the limit of %d variables", SWEEP_MOST_VARIABLES);
    TRY(find_steps(reading, grid, &cell->steps, error));
    for (const YamlNode *node = grid->items; node < grid->items + grid->count; node++) {
        if (strcmp(node->key, "steps") == 0)
            continue;
        TRY(check_variable(reading, node, cell->steps, error));
        TRY(read_axis(reading, node, yaml_as_list(node), axes + cell->count++, error));
    }
    cell->own_count = cell->count;
    for (int64_t k = 0; k < reading->defaults.count; k++)
        if (!yaml_find(grid, reading->default_axes[k].name))
            axes[cell->count++] = reading->default_axes[k];
    return OTIS_OK;
}

/* The last axis varies fastest. */
static otis_code add_cells(const Reading *reading, const YamlNode *grid, Grids *grids,
                           otis_error *error) {
    Axis axes[SWEEP_MOST_VARIABLES] = {0};
    GridCell cell = {0};
    TRY(read_axes(reading, grid, axes, &cell, error));
    int64_t count = 1;
    for (int64_t k = 0; k < cell.count; k++)
        count = size_product(count, axes[k].count);
    REQUIRE_AT(count <= SWEEP_MOST_CELLS - grids->count, grid->line, error,
               "this grid takes the sweep over the limit of %d cells", SWEEP_MOST_CELLS);
    for (int64_t number = 0; number < count; number++) {
        Variable *variables;
        ALLOCATE(reading->pool, variables, cell.count, error);
        for (int64_t k = cell.count - 1, rest = number; k >= 0; rest /= axes[k--].count)
            variables[k] = (Variable){axes[k].name, axes[k].values[rest % axes[k].count]};
        cell.variables = variables;
        grids->cells[grids->count++] = cell;
    }
    return OTIS_OK;
}

static bool is_axis(const Reading *reading, const char *name) {
    for (int64_t k = 0; k < reading->grids.count; k++)
        if (yaml_find(reading->grids.items + k, name))
            return true;
    return false;
}

static otis_code read_assignment(const Reading *reading, const char *text, Variable *variable,
                                 otis_error *error) {
    const char *equals = strchr(text, '=');
    REQUIRE(equals, error, "'%s' is not NAME=VALUE; a sweep runs one file", text);
    variable->value = equals[1] ? equals + 1 : NULL;
    TRY(text_format(reading->pool, (char **)&variable->name, error, "%.*s", (int)(equals - text),
                    text));
    bool known = yaml_find(&reading->defaults, variable->name) || is_axis(reading, variable->name);
    REQUIRE(known && !is_among(variable->name, RESERVED), error, "has no variable '%s' to set",
            variable->name);
    return OTIS_OK;
}

static otis_code read_sections(Reading *reading, Grids *grids, otis_error *error) {
    static const YamlNode ONE_CELL = {NODE_MAP, .line = 1, .items = &ONE_CELL};
    const YamlNode *root = reading->root;
    REQUIRE_AT(root->kind == NODE_MAP, root->line, error,
               "a sweep file holds 'grid:' and 'steps:', and this one %s",
               root->kind == NODE_NULL ? "is empty" : "has no keys");
    for (int64_t k = 0; k < root->count; k++)
        REQUIRE_AT(is_among(root->items[k].key, FILE_KEYS), root->items[k].line, error,
                   "'%s' is not one of output, defaults, grid, labels and steps",
                   root->items[k].key);
    const YamlNode *output = yaml_find(root, "output");
    REQUIRE_AT(!output || (output->text && *output->text && !strchr(output->text, '$')),
               output->line, error, "'output' must name one folder, with no variable");
    grids->output = output ? output->text : NULL;
    const YamlNode *grid = yaml_find(root, "grid");
    reading->grids = yaml_as_list(grid ? grid : &ONE_CELL);
    REQUIRE_AT(reading->grids.count > 0, reading->grids.line, error, "'grid' is empty");
    const YamlNode *defaults = yaml_find(root, "defaults");
    reading->defaults = defaults ? *defaults : ONE_CELL;
    return OTIS_OK;
}

static otis_code read_defaults(Reading *reading, otis_error *error) {
    const YamlNode *defaults = &reading->defaults;
    REQUIRE_AT(defaults->kind == NODE_MAP && defaults->count <= SWEEP_MOST_VARIABLES,
               defaults->line, error, "'defaults' holds up to %d lines of name: value",
               SWEEP_MOST_VARIABLES);
    for (int64_t k = 0; k < defaults->count; k++) {
        const YamlNode *node = defaults->items + k;
        TRY(check_variable(reading, node, reading->root, error));
        TRY(read_axis(reading, node, (YamlNode){.count = 1, .items = node},
                      reading->default_axes + k, error));
    }
    return OTIS_OK;
}

otis_code grids_read(const YamlNode *root, const char *const *assignments, int assignment_count,
                     Pool *pool, Grids *grids, otis_error *error) {
    Reading reading = {.root = root, .assigned_count = assignment_count, .pool = pool};
    *grids = (Grids){0};
    TRY(read_sections(&reading, grids, error));
    ALLOCATE(pool, reading.assigned, assignment_count, error);
    /* Backwards, so that the last assignment to a name is the one that is found. */
    for (int k = 0; k < assignment_count; k++)
        TRY(read_assignment(&reading, assignments[assignment_count - 1 - k], reading.assigned + k,
                            error));
    ALLOCATE(pool, grids->fixed, assignment_count, error);
    for (int k = assignment_count - 1; k >= 0; k--)
        if (is_axis(&reading, reading.assigned[k].name))
            grids->fixed[grids->fixed_count++] = reading.assigned[k];
    ALLOCATE(pool, grids->cells, SWEEP_MOST_CELLS, error);
    TRY(read_defaults(&reading, error));
    for (int64_t k = 0; k < reading.grids.count; k++)
        TRY(add_cells(&reading, reading.grids.items + k, grids, error));
    return OTIS_OK;
}
