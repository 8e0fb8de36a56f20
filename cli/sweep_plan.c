#include "cli/sweep_plan.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/hash.h"
#include "core/text.h"
#include "framework/metrics.h"

/* Each variable and each word of a step is counted at what it takes in memory. */
enum { WORD_BYTES = 256, MOST_PLAN_MEGABYTES = 256 };

typedef struct {
    Invocation *invocation;
    Pool *pool;
    const char *folder;
    int64_t bytes;

    /* Of the cell at hand: its variables, then a place for each result by its command's name. */
    Variable variables[SWEEP_MOST_VARIABLES + SWEEP_MOST_STEPS + 2];
    int64_t variable_count;
    int64_t grid_count;
    const Cell *cell;
} Planner;

Invocation step_invocation(const Step *step, const Invocation *sweep) {
    return (Invocation){.command = step->command,
                        .argc = step->argc,
                        .argv = step->argv,
                        .team = sweep->team,
                        .settings = step->settings,
                        .setting_count = step->setting_count,
                        .output = step->files.result,
                        .quiet = sweep->quiet,
                        .checkpoint_every = sweep->checkpoint_every};
}

/* A variable of the user's may have the name of a command, and then wins. */
static void set_variable(Planner *planner, const char *name, const char *value) {
    const Variable *found = variable_find(planner->variables, planner->variable_count, name);
    int64_t place = found ? found - planner->variables : planner->variable_count++;
    if (place >= planner->grid_count)
        planner->variables[place] = (Variable){name, value};
}

static otis_code count_word(Planner *planner, const char *word, int line, otis_error *error) {
    planner->bytes += WORD_BYTES + (word ? (int64_t)strlen(word) : 0);
    REQUIRE_AT(planner->bytes <= (int64_t)MOST_PLAN_MEGABYTES << 20, line, error,
               "the cells together are over the limit of %d MB", MOST_PLAN_MEGABYTES);
    return OTIS_OK;
}

static otis_code expand(Planner *planner, const YamlNode *node, const char **text,
                        otis_error *error) {
    SCOPED(pool_free) Pool scratch = {0};
    const char *pattern;
    TRY(value_text(node, &scratch, &pattern, error));
    REQUIRE_AT(pattern, node->line, error, "'%s' has no value", node->key ? node->key : "-");
    TRY(error_within(variables_expand(planner->variables, planner->variable_count, pattern,
                                      planner->pool, text, error),
                     error, "line %d", node->line));
    return count_word(planner, *text, node->line, error);
}

static otis_code read_operands(Planner *planner, const YamlNode *node, Step *step,
                               otis_error *error) {
    REQUIRE_AT(
        node->kind != NODE_MAP, node->line, error,
        "only operands follow '%s:'; options line up under the command, each on its own line",
        step->command->name);
    YamlNode operands = node->kind == NODE_NULL ? (YamlNode){0} : yaml_as_list(node);
    ALLOCATE(planner->pool, step->argv, operands.count + 3, error);
    step->argv[step->argc++] = step->command->name;
    step->argv[step->argc++] = "--";
    for (int64_t k = 0; k < operands.count; k++) {
        TRY(expand(planner, operands.items + k, step->argv + step->argc, error));
        step->argc += step->argv[step->argc] != NULL;
    }
    const Variable *result = variable_find(planner->variables, planner->variable_count, "result");
    if (operands.count == 0 && step->command->min_operands > 0 && result)
        step->argv[step->argc++] = result->value;
    return OTIS_OK;
}

static otis_code read_settings(Planner *planner, const YamlNode *node, Step *step,
                               otis_error *error) {
    ALLOCATE(planner->pool, step->settings, node->count, error);
    for (int64_t k = 1; k < node->count; k++) {
        Setting *setting = step->settings + step->setting_count++;
        *setting = (Setting){.name = node->items[k].key, .line = node->items[k].line};
        TRY(expand(planner, node->items + k, &setting->value, error));
    }
    return OTIS_OK;
}

static const Setting *find_text(const Step *step, const char *option) {
    for (int k = 0; k < step->setting_count; k++)
        if (step->settings[k].is_text && strcmp(step->settings[k].option, option) == 0)
            return step->settings + k;
    return NULL;
}

/* A metric is free text to the parser, and would be looked up only when its turn came. */
static otis_code check_metric(const Step *step, int line, otis_error *error) {
    const Setting *given = find_text(step, "metric");
    bool needed = step->command == &PAIRWISE_COMMAND ||
                  (step->command == &SOLVE_COMMAND && !find_text(step, "cost-matrix"));
    if (!given && !needed)
        return OTIS_OK;
    const Metric *metric;
    return error_within(metric_find(given ? given->value : NULL, &metric, error), error, "line %d",
                        given ? given->line : line);
}

static otis_code check_step(const Planner *planner, const Step *step, int line, otis_error *error) {
    Team alone = team_local(planner->invocation->team);
    Invocation trial = step_invocation(step, planner->invocation);
    trial.team = &alone;
    trial.only_parse = true;
    otis_code code = step->command->run(&trial, error);
    pool_free(&trial.pool);
    TRY(error_within(code, error, "line %d", trial.refused ? trial.refused->line : line));
    return check_metric(step, line, error);
}

/* The earlier step of the cell whose result this is, if any. */
static const Step *maker_of(const Planner *planner, const char *text) {
    for (int k = 0; k < planner->cell->step_count; k++) {
        const Step *step = planner->cell->steps + k;
        if (step->files.result && strcmp(step->files.result, text) == 0)
            return step;
    }
    return NULL;
}

static uint64_t hash_text(uint64_t seed, const char *text) {
    return hash_bytes(seed, text, (int64_t)strlen(text));
}

const char *path_within(const char *folder, const char *path) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length : NULL;
}

/* Without the sweep's folder, so that results have the same names in any. */
static uint64_t hash_word(const Planner *planner, uint64_t seed, const char *word) {
    const char *rest = path_within(planner->folder, word);
    return rest ? hash_text(seed + 1, rest) : hash_text(seed, word);
}

/* Options are summed, as their order means nothing. */
static uint64_t key_of(const Planner *planner, const Step *step) {
    uint64_t key = 0;
    for (int k = 0; k < step->argc; k++)
        key = hash_word(planner, key, step->argv[k]);
    for (int k = 0; k < step->setting_count; k++) {
        const Setting *setting = step->settings + k;
        if (setting->checksum != 0)
            key += hash_text(setting->is_text ? hash_word(planner, 0, setting->value)
                                              : setting->checksum,
                             setting->option);
    }
    return key;
}

/* Leaves only characters that any shell and file system take. */
static void make_plain(char *name) {
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
}

/* The last part of the first operand. */
static otis_code find_subject(const Planner *planner, Step *step, otis_error *error) {
    const char *operand = step->argc > 2 ? step->argv[2] : "";
    const Step *maker = maker_of(planner, operand);
    if (maker) {
        step->subject = maker->subject;
        return OTIS_OK;
    }
    const char *end = operand + strlen(operand);
    while (end > operand && end[-1] == '/')
        end--;
    const char *slash = memrchr(operand, '/', end - operand);
    const char *start = slash ? slash + 1 : operand;
    char *subject;
    TRY(text_format(planner->pool, &subject, error, "%.*s%s", (int)MIN(end - start, 40), start,
                    end > start ? "-" : ""));
    make_plain(subject);
    step->subject = subject;
    return OTIS_OK;
}

static int compare_settings(const void *left, const void *right) {
    return strcmp(((const Setting *)left)->option, ((const Setting *)right)->option);
}

static otis_code name_files(Planner *planner, Step *step, otis_error *error) {
    StepFiles *files = &step->files;
    files->folder = planner->folder;
    qsort(step->settings, step->setting_count, sizeof *step->settings, compare_settings);
    ALLOCATE(planner->pool, files->inputs, step->argc + step->setting_count, error);
    for (int k = 2; k < step->argc; k++)
        files->inputs[files->input_count++] = step->argv[k];
    for (int k = 0; k < step->setting_count; k++)
        if (step->settings[k].is_text && step->settings + k != find_text(step, "metric"))
            files->inputs[files->input_count++] = step->settings[k].value;

    step->key = key_of(planner, step);
    TRY(find_subject(planner, step, error));
    TRY(text_format(planner->pool, (char **)&files->name, error, "%s-%s%s", step->command->name,
                    step->subject, checksum_text(step->key).text));
    if (!step->command->writes)
        return OTIS_OK;
    TRY(text_format(planner->pool, (char **)&files->result, error, "%s/%s.h5", files->folder,
                    files->name));
    set_variable(planner, "result", files->result);
    set_variable(planner, "result_name", basename(files->result));
    set_variable(planner, step->command->name, files->result);
    return OTIS_OK;
}

/* A step is the name of a command, or a map of that name to the operands, and then of options. */
static otis_code read_step(Planner *planner, const YamlNode *node, Step *step, otis_error *error) {
    bool is_map = node->kind == NODE_MAP && node->count > 0;
    const char *name = is_map ? node->items[0].key : node->text;
    step->command = name ? command_find(name) : NULL;
    REQUIRE_AT(step->command, node->line, error,
               "'%s' is not a command; a step starts like '- pairwise: DATA', with its options "
               "in line below",
               name ? name : "");
    REQUIRE_AT(step->command != &SWEEP_COMMAND, node->line, error, "a step cannot be a sweep");
    TRY(read_operands(planner, is_map ? node->items : &(YamlNode){0}, step, error));
    TRY(read_settings(planner, node, step, error));
    TRY(check_step(planner, step, node->line, error));
    return name_files(planner, step, error);
}

static otis_code read_cell(Planner *planner, Cell *cell, otis_error *error) {
    const YamlNode *steps = cell->grid.steps;
    REQUIRE_AT(steps->count <= SWEEP_MOST_STEPS, steps->line, error,
               "a cell is over the limit of %d steps", SWEEP_MOST_STEPS);
    for (int64_t k = 0; k < cell->grid.count; k++)
        TRY(count_word(planner, cell->grid.variables[k].value, steps->line, error));
    planner->cell = cell;
    planner->variable_count = planner->grid_count = cell->grid.count;
    memcpy(planner->variables, cell->grid.variables, cell->grid.count * sizeof(Variable));
    ALLOCATE(planner->pool, cell->steps, steps->count, error);
    for (; cell->step_count < steps->count; cell->step_count++)
        TRY(read_step(planner, steps->items + cell->step_count, cell->steps + cell->step_count,
                      error));
    return OTIS_OK;
}

static otis_code choose_folder(const char *given, const char *path, Pool *pool, const char **folder,
                               otis_error *error) {
    if (!given) {
        const char *name = basename(path);
        const char *dot = strrchr(name, '.');
        return text_format(pool, (char **)folder, error, "%.*s-results",
                           (int)(dot ? dot - name : (int64_t)strlen(name)), name);
    }
    int length = (int)strlen(given);
    while (length > 1 && given[length - 1] == '/')
        length--;
    return text_format(pool, (char **)folder, error, "%.*s", length, given);
}

/* A run on part of the grid has a table of its own, and so leaves the whole one. */
static otis_code name_table(const Grids *grids, Pool *pool, Sweep *sweep, otis_error *error) {
    char name[200] = "table";
    for (int k = 0; k < grids->fixed_count; k++)
        text_append(name, sizeof name, "-%s-%s", grids->fixed[k].name,
                    grids->fixed[k].value ? grids->fixed[k].value : "");
    make_plain(name);
    return text_format(pool, (char **)&sweep->table, error, "%s/%s.csv", sweep->folder, name);
}

static otis_code plan_here(Invocation *invocation, const Buffer *bytes, const char *folder,
                           Sweep *sweep, otis_error *error) {
    Pool *pool = &invocation->pool;
    YamlNode *root;
    Grids grids;
    ALLOCATE(pool, root, 1, error);
    TRY(yaml_to_tree(bytes, pool, root, error));
    TRY(grids_read(root, invocation->operands + 1, invocation->operand_count - 1, pool, &grids,
                   error));
    TRY(choose_folder(folder ? folder : grids.output, invocation->operands[0], pool, &sweep->folder,
                      error));
    TRY(name_table(&grids, pool, sweep, error));
    Planner planner = {invocation, pool, .folder = sweep->folder};
    ALLOCATE(pool, sweep->cells, grids.count, error);
    for (sweep->count = 0; sweep->count < grids.count; sweep->count++) {
        sweep->cells[sweep->count].grid = grids.cells[sweep->count];
        TRY(read_cell(&planner, sweep->cells + sweep->count, error));
    }
    return OTIS_OK;
}

otis_code sweep_plan(Invocation *invocation, const char *folder, Sweep *sweep, otis_error *error) {
    const Team *team = invocation->team;
    const char *path = invocation->operands[0];
    REQUIRE(!folder || *folder, error, "the name of the output is empty");
    SCOPED(buffer_free) Buffer bytes = {0};
    TRY(team_agree(team, team->rank == 0 ? yaml_load(path, &bytes, error) : OTIS_OK, error));
    TRY(team_share(team, &bytes, error));
    otis_code code = plan_here(invocation, &bytes, folder, sweep, error);
    return team_agree(team, error_within(code, error, "%s", path), error);
}
