/* otis import: joins any inputs into one HDF5 collection. */
#include <limits.h>

#include "cli/save_collection.h"
#include "core/clock.h"
#include "core/collection_join.h"
#include "io/operand.h"

typedef struct {
    int count;
    Collection *collections;
    CollectionPart *parts;
    char **paths; /* absolute */
} Inputs;

static void inputs_free(Inputs *inputs) {
    for (int k = 0; k < inputs->count; k++)
        collection_free(&inputs->collections[k]);
}

static otis_code read_inputs(Invocation *invocation, Inputs *inputs, otis_error *error) {
    Pool *pool = &invocation->pool;
    ALLOCATE(pool, inputs->collections, invocation->operand_count, error);
    ALLOCATE(pool, inputs->parts, invocation->operand_count, error);
    ALLOCATE(pool, inputs->paths, invocation->operand_count, error);
    inputs->count = invocation->operand_count;
    for (int k = 0; k < inputs->count; k++) {
        const char *operand = invocation->operands[k];
        Collection *collection = &inputs->collections[k];
        TRY(operand_read(operand, collection, error));
        TRY(operand_absolute(operand, pool, &inputs->paths[k], error));
        inputs->parts[k] = (CollectionPart){collection, 0, collection->count, operand};
    }
    return OTIS_OK;
}

static otis_code run_import(Invocation *invocation, otis_error *error) {
    TRY(command_parse(invocation, NULL, 0, error));
    if (invocation->helped)
        return OTIS_OK;
    SCOPED(inputs_free) Inputs inputs = {0};
    TRY(read_inputs(invocation, &inputs, error));

    SCOPED(collection_free) Collection joined = {0};
    double start = clock_seconds();
    TRY(collection_join(inputs.parts, inputs.count, &joined, error));
    double seconds = clock_seconds() - start;

    SCOPED(hdf5_close) Hdf5File *file = NULL;
    TRY(hdf5_create(invocation->output, invocation->overwrite, &file, error));
    TRY(hdf5_write(file, "inputs", HDF5_TEXT, (Shape){1, {inputs.count}},
                   (const void *)inputs.paths, error));
    return save_collection(invocation, file, &joined, seconds, error);
}

const Command IMPORT_COMMAND = {
    .name = "import",
    .operands = "INPUT...",
    .summary = "Join TU folders and collections into one HDF5 collection",
    .example = "otis import MUTAG@0:100 MUTAG@150 -o some.h5",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .writes = true,
    .run = run_import,
    .keeps_inputs = true,
};
