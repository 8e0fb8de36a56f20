/* The grids of a sweep file, spelled out as cells. docs/sweep.md describes the file. */
#pragma once

#include "io/yaml.h"

enum { SWEEP_MOST_CELLS = 10000, SWEEP_MOST_VARIABLES = 100 };

typedef struct {
    const char *name;
    const char *value; /* NULL leaves an option out */
} Variable;

/* One combination of a grid's values. */
typedef struct {
    const Variable *variables; /* the grid's own, and then the defaults */
    int64_t count;
    int64_t own_count;
    const YamlNode *steps; /* a list that is not empty */
} GridCell;

typedef struct {
    const char *output; /* NULL unless the file names it */
    GridCell *cells;
    int64_t count;
    Variable *fixed; /* the assignments that replace an axis of some grid */
    int fixed_count;
} Grids;

/* Each of `assignments` is NAME=VALUE, and replaces all values of a variable. `pool` owns the
 * result. A message about the file starts with the line. */
otis_code grids_read(const YamlNode *root, const char *const *assignments, int assignment_count,
                     Pool *pool, Grids *grids, otis_error *error);

/* A node as the text of one value: a list is joined by commas, and a null is NULL. */
otis_code value_text(const YamlNode *node, Pool *pool, const char **text, otis_error *error);

/* NULL if there is none of that name; else the first. */
const Variable *variable_find(const Variable *variables, int64_t count, const char *name);

/* Replaces $name, ${name} and $$. The text is NULL if it is just one variable that has no value. */
otis_code variables_expand(const Variable *variables, int64_t count, const char *pattern,
                           Pool *pool, const char **text, otis_error *error);
