/* otis generate: a random data set in classes. */
#include "experiments/generate.h"

#include <string.h>

#include "cli/save_collection.h"
#include "core/clock.h"
#include "io/option_attributes.h"

typedef struct {
    const char *name;
    const char *alias;
    otis_code (*generate)(const GenerateSettings *settings, Collection *collection,
                          otis_error *error);
    const Option *own_options; /* may be NULL */
} Kind;

static const Kind KINDS[] = {
    {"sbm", "graphs", generate_block_models, BLOCK_MODEL_OPTIONS},
    {"clouds", "points", generate_clouds, NULL},
};

static const Kind *find_kind(const char *name) {
    for (int k = 0; k < COUNT_OF(KINDS); k++)
        if (strcmp(name, KINDS[k].name) == 0 || strcmp(name, KINDS[k].alias) == 0)
            return &KINDS[k];
    return NULL;
}

static otis_code run_generate(Invocation *invocation, otis_error *error) {
    GenerateSettings settings = GENERATE_DEFAULTS;
    OptionGroup groups[] = {{GENERATE_OPTIONS, &settings}, {BLOCK_MODEL_OPTIONS, &settings}};
    TRY(command_parse(invocation, groups, COUNT_OF(groups), error));
    if (invocation->helped)
        return OTIS_OK;
    const Kind *kind = find_kind(invocation->operands[0]);
    REQUIRE(kind, error, "generate makes sbm or clouds, not '%s'", invocation->operands[0]);
    REQUIRE(kind->own_options || (settings.p_in == GENERATE_DEFAULTS.p_in &&
                                  settings.p_out == GENERATE_DEFAULTS.p_out),
            error, "--p-in and --p-out apply to sbm, not to %s", kind->name);

    SCOPED(collection_free) Collection collection = {0};
    double start = clock_seconds();
    TRY(kind->generate(&settings, &collection, error));
    double seconds = clock_seconds() - start;

    SCOPED(hdf5_close) Hdf5File *file = NULL;
    TRY(hdf5_create(invocation->output, invocation->overwrite, &file, error));
    TRY(hdf5_write_text(file, "kind", kind->name, error));
    TRY(option_attributes_write(file, GENERATE_OPTIONS, &settings, error));
    if (kind->own_options)
        TRY(option_attributes_write(file, kind->own_options, &settings, error));
    return save_collection(invocation, file, &collection, seconds, error);
}

const Command GENERATE_COMMAND = {
    .name = "generate",
    .operands = "sbm|clouds",
    .summary = "Make block-model graphs or point clouds, in classes",
    .example = "otis generate sbm --count 300 --classes 3 --size 40 -o graphs.h5",
    .min_operands = 1,
    .max_operands = 1,
    .writes = true,
    .run = run_generate,
};
