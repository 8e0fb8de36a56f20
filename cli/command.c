/* The adapter for popt, and what all commands do alike. */
#include "cli/command.h"

#include <popt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/placed.h"
#include "core/text.h"
#include "framework/driver/ranks.h"
#include "io/operand.h"

typedef struct {
    const char *output;
    bool overwrite;
    int64_t threads;
    bool quiet;
    bool help;
} CommonOptions;

static const Option OUTPUT_OPTIONS[] = {
    {"output", OPTION_TEXT, offsetof(CommonOptions, output), .help = "the HDF5 file to write"},
    {"overwrite", OPTION_FLAG, offsetof(CommonOptions, overwrite),
     .help = "replace the output if it exists"},
    {0},
};

static const Option RUN_OPTIONS[] = {
    {"threads", OPTION_INTEGER, offsetof(CommonOptions, threads),
     .help = "threads of each rank; 0 is every core that it may use", .max = 4096},
    {"quiet", OPTION_FLAG, offsetof(CommonOptions, quiet), .help = "print no summary or progress"},
    {"help", OPTION_FLAG, offsetof(CommonOptions, help), .help = "show this help"},
    {0},
};

static const Option RESUME_OPTIONS[] = {
    {"checkpoint-every", OPTION_REAL, offsetof(Invocation, checkpoint_every),
     .help = "seconds between syncs of the checkpoint to the disk", .min = 0.01, .max = 1e9},
    {"time-limit", OPTION_REAL, offsetof(Invocation, time_limit),
     .help = "stop after so many seconds, with a checkpoint and status 75; 0 is never", .max = 1e9},
    {0},
};

typedef struct {
    const Option *option;
    void *target;
    const Setting *setting; /* that has named it */
} Binding;

/* popt reports row k of its table as k + 1, and bindings[k] says where the value goes. */
typedef struct {
    struct poptOption *table;
    Binding *bindings;
    int count;
    int own_count; /* the first rows, which are the command's own */
    poptContext context;
    Pool pool;
} Parser;

static void parser_free(Parser *parser) {
    if (parser->context)
        poptFreeContext(parser->context);
    pool_free(&parser->pool);
}

static char short_name(const Option *option) {
    if (strcmp(option->name, "output") == 0)
        return 'o';
    return strcmp(option->name, "help") == 0 ? 'h' : '\0';
}

static otis_code describe_option(const Option *option, const void *target, Pool *pool, char **help,
                                 otis_error *error) {
    TRY(text_format(pool, help, error, "%s", option->help));
    if (option->kind == OPTION_CHOICE)
        TRY(text_format(pool, help, error, "%s [%s]", *help,
                        option_choices_text(option, ", ").text));
    OptionText value = option_value_text(option, target);
    if (*value.text && strcmp(value.text, "nan") != 0)
        TRY(text_format(pool, help, error, "%s (default: %s)", *help, value.text));
    return OTIS_OK;
}

static otis_code add_group(Parser *parser, OptionGroup group, otis_error *error) {
    static const char *const PLACEHOLDERS[] = {
        [OPTION_INTEGER] = "N",   [OPTION_REAL] = "X",    [OPTION_REAL_LIST] = "X[,X...]",
        [OPTION_CHOICE] = "NAME", [OPTION_TEXT] = "NAME",
    };
    for (const Option *option = group.options; option->name; option++) {
        char *help;
        TRY(describe_option(option, group.target, &parser->pool, &help, error));
        int row = parser->count++;
        parser->bindings[row] = (Binding){option, .target = group.target};
        parser->table[row] = (struct poptOption){
            .longName = option->name,
            .shortName = short_name(option),
            .argInfo = option->kind == OPTION_FLAG ? POPT_ARG_NONE : POPT_ARG_STRING,
            .val = row + 1,
            .descrip = help,
            .argDescrip = PLACEHOLDERS[option->kind],
        };
    }
    return OTIS_OK;
}

static otis_code build_table(Parser *parser, Invocation *invocation, const OptionGroup *groups,
                             int group_count, CommonOptions *common, otis_error *error) {
    const Command *command = invocation->command;
    int64_t rows = COUNT_OF(OUTPUT_OPTIONS) + COUNT_OF(RUN_OPTIONS) + COUNT_OF(RESUME_OPTIONS);
    for (int k = 0; k < group_count; k++)
        for (const Option *option = groups[k].options; option->name; option++)
            rows++;
    ALLOCATE(&parser->pool, parser->table, rows, error);
    ALLOCATE(&parser->pool, parser->bindings, rows, error);
    for (int k = 0; k < group_count; k++)
        TRY(add_group(parser, groups[k], error));
    parser->own_count = parser->count;
    if (command->writes)
        TRY(add_group(parser, (OptionGroup){OUTPUT_OPTIONS, common}, error));
    if (command->resumable)
        TRY(add_group(parser, (OptionGroup){RESUME_OPTIONS, invocation}, error));
    return add_group(parser, (OptionGroup){RUN_OPTIONS, common}, error);
}

/* popt begins its help with argv[0], which is made "otis COMMAND" for that. */
static otis_code open_context(Parser *parser, const Invocation *invocation, otis_error *error) {
    const char **argv;
    char *program;
    ALLOCATE(&parser->pool, argv, invocation->argc + 1, error);
    memcpy((void *)argv, (const void *)invocation->argv, invocation->argc * sizeof *argv);
    TRY(text_format(&parser->pool, &program, error, "otis %s", invocation->command->name));
    argv[0] = program;
    parser->context = poptGetContext(NULL, invocation->argc, argv, parser->table, 0);
    return parser->context ? OTIS_OK : ERROR(error, OTIS_FAILED, "out of memory");
}

static otis_code read_options(Parser *parser, Invocation *invocation, const CommonOptions *common,
                              otis_error *error) {
    while (!common->help) {
        int found = poptGetNextOpt(parser->context);
        if (found == -1)
            break;
        REQUIRE(found > 0, error, "%s: %s; see 'otis %s --help'", poptBadOption(parser->context, 0),
                poptStrerror(found), invocation->command->name);
        Binding binding = parser->bindings[found - 1];
        char *text = poptGetOptArg(parser->context);
        otis_code code =
            option_parse(binding.option, text, binding.target, &invocation->pool, error);
        free(text);
        TRY(code);
    }
    return OTIS_OK;
}

/* A file may also spell it --max-iter or max_iter. */
static Binding *find_binding(const Parser *parser, const char *name) {
    OptionText spelled = {""};
    text_append(spelled.text, sizeof spelled.text, "%s", name + strspn(name, "-"));
    for (char *at = strchr(spelled.text, '_'); at; at = strchr(at, '_'))
        *at = '-';
    for (int row = 0; row < parser->count; row++) {
        const struct poptOption *entry = parser->table + row;
        if (strcmp(spelled.text, entry->longName) == 0 ||
            (entry->shortName && strcmp(spelled.text, (char[]){entry->shortName, '\0'}) == 0))
            return parser->bindings + row;
    }
    return NULL;
}

static otis_code parse_flag(const Binding *binding, const char *text, otis_error *error) {
    static const char *const WORDS[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    int word = 0;
    while (word < COUNT_OF(WORDS) && strcasecmp(text, WORDS[word]) != 0)
        word++;
    REQUIRE(word < COUNT_OF(WORDS), error, "--%s must be yes or no, not '%s'",
            binding->option->name, text);
    return word % 2 ? option_parse(binding->option, NULL, binding->target, NULL, error) : OTIS_OK;
}

static otis_code read_setting(Parser *parser, Invocation *invocation, Setting *setting,
                              otis_error *error) {
    const char *command = invocation->command->name;
    Binding *binding = find_binding(parser, setting->name);
    REQUIRE(binding, error, "%s has no option '%s'; see 'otis %s --help'", command, setting->name,
            command);
    const Option alone[] = {*binding->option, {0}};
    bool is_own = binding < parser->bindings + parser->own_count;
    REQUIRE(is_own || strcmp(alone->name, "threads") == 0 || strcmp(alone->name, "quiet") == 0,
            error, "--%s is not for a step: the sweep sets it", alone->name);
    REQUIRE(!binding->setting, error, "--%s is given twice", alone->name);
    binding->setting = setting;
    setting->option = alone->name;
    if (!setting->value)
        return OTIS_OK;
    uint64_t before = options_checksum(0, alone, binding->target);
    TRY(alone->kind == OPTION_FLAG
            ? parse_flag(binding, setting->value, error)
            : option_parse(alone, setting->value, binding->target, &invocation->pool, error));
    uint64_t after = options_checksum(0, alone, binding->target);
    setting->checksum = is_own && after != before ? after : 0;
    setting->is_text = alone->kind == OPTION_TEXT;
    return OTIS_OK;
}

static otis_code read_settings(Parser *parser, Invocation *invocation, otis_error *error) {
    for (int k = 0; k < invocation->setting_count; k++) {
        invocation->refused = invocation->settings + k;
        TRY(read_setting(parser, invocation, invocation->settings + k, error));
    }
    invocation->refused = NULL;
    return OTIS_OK;
}

static otis_code read_operands(Parser *parser, Invocation *invocation, otis_error *error) {
    const Command *command = invocation->command;
    ALLOCATE(&invocation->pool, invocation->operands, invocation->argc, error);
    while (poptPeekArg(parser->context)) {
        char *operand;
        TRY(text_format(&invocation->pool, &operand, error, "%s", poptGetArg(parser->context)));
        REQUIRE(invocation->operand_count < command->max_operands, error,
                "%s takes %s, so '%s' is one too many; see 'otis %s --help'", command->name,
                command->operands, operand, command->name);
        invocation->operands[invocation->operand_count++] = operand;
    }
    REQUIRE(invocation->operand_count >= command->min_operands, error,
            "%s needs %s; see 'otis %s --help'", command->name, command->operands, command->name);
    return OTIS_OK;
}

static otis_code print_help(Parser *parser, const Command *command, otis_error *error) {
    char *usage;
    TRY(text_format(&parser->pool, &usage, error, "%s%s [OPTION...]\n%s\n", command->operands,
                    command->writes ? " -o OUT.h5" : "", command->summary));
    poptSetOtherOptionHelp(parser->context, usage);
    poptPrintHelp(parser->context, stdout, 0);
    printf("\nExample:\n  %s\n", command->example);
    return OTIS_OK;
}

otis_code command_spare_input(const Invocation *invocation, const char *operand,
                              otis_error *error) {
    REQUIRE(!operand_reads_file(operand, invocation->output), error,
            "%s: is also an input, and would be lost; name another output", invocation->output);
    return OTIS_OK;
}

static otis_code check_output(const Invocation *invocation, otis_error *error) {
    const Command *command = invocation->command;
    REQUIRE(invocation->output, error, "%s needs an output: add -o OUT.h5", command->name);
    for (int k = 0; k < invocation->operand_count; k++) {
        const char *operand = invocation->operands[k];
        bool harmless = command->keeps_inputs && operand_is_whole(operand) &&
                        !text_ends_with(invocation->output, ".txt");
        if (!harmless)
            TRY(command_spare_input(invocation, operand, error));
    }
    /* Whether it is this run's own shows only once the input is read. */
    if (command->resumable && !invocation->overwrite && placed_exists(invocation->output))
        return OTIS_OK;
    return hdf5_check_output(invocation->output, invocation->overwrite, error);
}

static otis_code parse_here(Invocation *invocation, const OptionGroup *groups, int group_count,
                            otis_error *error) {
    const Command *command = invocation->command;
    bool first_rank = invocation->team->rank == 0;
    CommonOptions common = {invocation->output, .quiet = invocation->quiet};
    SCOPED(parser_free) Parser parser = {0};
    TRY(build_table(&parser, invocation, groups, group_count, &common, error));
    TRY(open_context(&parser, invocation, error));
    TRY(read_options(&parser, invocation, &common, error));
    TRY(read_settings(&parser, invocation, error));
    invocation->helped = common.help || invocation->only_parse;
    if (common.help)
        return first_rank ? print_help(&parser, command, error) : OTIS_OK;

    TRY(read_operands(&parser, invocation, error));
    for (int k = 0; k < group_count; k++)
        invocation->options_checksum =
            options_checksum(invocation->options_checksum, groups[k].options, groups[k].target);
    invocation->output = common.output;
    invocation->overwrite = common.overwrite;
    invocation->quiet = common.quiet;
    if (common.threads > 0)
        invocation->team->threads = (int)common.threads;
    bool checks = command->writes && first_rank && !invocation->only_parse;
    return checks ? check_output(invocation, error) : OTIS_OK;
}

otis_code command_parse(Invocation *invocation, const OptionGroup *groups, int group_count,
                        otis_error *error) {
    otis_code code = parse_here(invocation, groups, group_count, error);
    return invocation->command->distributed ? team_agree(invocation->team, code, error) : code;
}

void command_say(const Invocation *invocation, const char *format, ...) {
    if (invocation->quiet || invocation->team->rank != 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
}

otis_code command_record(const Invocation *invocation, Hdf5File *file, const char *format,
                         double seconds, otis_error *error) {
    const Team *team = invocation->team;
    TRY(hdf5_write_text(file, "format", format, error));
    TRY(hdf5_write_integer(file, "version", FILE_VERSION, error));
    TRY(hdf5_write_text(file, "command", invocation->command->name, error));
    TRY(hdf5_write_text(file, "otis_version", OTIS_VERSION, error));
    TRY(hdf5_write_text(file, "hdf5_version", hdf5_version(), error));
    TRY(hdf5_write_text(file, "mpi_version", ranks_mpi_version(), error));
    TRY(hdf5_write_text(file, "instruction_set", team->kernels->name, error));
    TRY(hdf5_write_integer(file, "ranks", team->size, error));
    TRY(hdf5_write_integer(file, "threads", team->threads, error));
    if (invocation->command->resumable) {
        TRY(hdf5_write_real(file, "resumed_fraction", command_resumed_fraction(invocation), error));
        TRY(hdf5_write_integer(file, "fingerprint", (int64_t)invocation->fingerprint, error));
    }
    return hdf5_write_real(file, "seconds", seconds, error);
}
