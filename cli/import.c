/* otis import: joins any inputs into one HDF5 collection. */
#include <limits.h>

#include "cli/inputs.h"
#include "cli/save_collection.h"
#include "core/clock.h"
#include "core/collection_join.h"
#include "io/option_attributes.h"

static otis_code run_import(Invocation *invocation, otis_error *error) {
    MatrixRole as = AS_POINTS;
    TRY(command_parse(invocation, &(OptionGroup){AS_OPTIONS, &as}, 1, error));
    if (invocation->helped)
        return OTIS_OK;
    SCOPED(inputs_free) Inputs inputs = {0};
    Team alone = team_local(invocation->team);
    TRY(inputs_read(&alone, invocation->operands, invocation->operand_count, as, &inputs, error));
    CollectionPart *parts;
    ALLOCATE(&invocation->pool, parts, inputs.count, error);
    for (int k = 0; k < inputs.count; k++) {
        const Collection *collection = inputs.collections + k;
        parts[k] = (CollectionPart){collection, 0, collection->count, inputs.operands[k]};
    }

    SCOPED(collection_free) Collection joined = {0};
    double start = clock_seconds();
    TRY(collection_join(parts, inputs.count, &joined, error));
    double seconds = clock_seconds() - start;

    SCOPED(hdf5_close) Hdf5File *file = NULL;
    TRY(hdf5_create(invocation->output, invocation->overwrite, &file, error));
    TRY(hdf5_write(file, "inputs", HDF5_TEXT, (Shape){1, {inputs.count}},
                   (const void *)inputs.paths, error));
    TRY(option_attributes_write(file, AS_OPTIONS, &as, error));
    return save_collection(invocation, file, &joined, seconds, error);
}

const Command IMPORT_COMMAND = {
    .name = "import",
    .operands = "INPUT...",
    .summary = "Join arrays, TU folders and collections into one HDF5 collection",
    .example = "otis import MUTAG@0:100 MUTAG@150 -o some.h5",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .writes = true,
    .run = run_import,
    .keeps_inputs = true,
};
