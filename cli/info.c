/* otis info: describes spaces, or lists what a result holds. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "cli/command.h"
#include "core/census.h"
#include "core/text.h"
#include "io/collection_file.h"
#include "io/operand.h"

/* Longer lists are cut short. */
enum { MAX_LISTED = 12 };

static void say_label(const Invocation *invocation, const char *label) {
    command_say(invocation, "  %-18s ", label);
}

static void end_list(const Invocation *invocation, int64_t count) {
    command_say(invocation, "%s\n", count > MAX_LISTED ? ", ..." : "");
}

static void say_tally(const Invocation *invocation, const char *label, Tally tally, int64_t count) {
    say_label(invocation, label);
    command_say(invocation, "%" PRId64, tally.total);
    if (count > 1)
        command_say(invocation, " (%" PRId64 " to %" PRId64 " in a space, mean %.1f)", tally.min,
                    tally.max, (double)tally.total / (double)count);
    command_say(invocation, "\n");
}

static void say_columns(const Invocation *invocation, const char *label, int64_t columns) {
    say_label(invocation, label);
    if (columns > 0)
        command_say(invocation, "%" PRId64 " column%s\n", columns, plural(columns));
    else
        command_say(invocation, "none\n");
}

static void say_text(const Invocation *invocation, const char *label, const char *text) {
    say_label(invocation, label);
    command_say(invocation, "%s\n", text);
}

static const char *structure_source(const Collection *collection) {
    if (collection->structure)
        return "matrices";
    if (collection->edges)
        return collection->edge_weights ? "edges with lengths" : "edges";
    return collection->coords ? "coords" : "none";
}

static void say_classes(const Invocation *invocation, const Census *census) {
    say_label(invocation, "classes");
    if (census->class_count == 0)
        command_say(invocation, "none");
    for (int64_t k = 0; k < MIN(census->class_count, MAX_LISTED); k++) {
        if (k == 0)
            command_say(invocation, "%" PRId64, census->class_count);
        command_say(invocation, "%s %" PRId64 " of class %" PRId64, k ? "," : ":",
                    census->classes[k].spaces, census->classes[k].value);
    }
    end_list(invocation, census->class_count);
}

static otis_code describe_spaces(Invocation *invocation, const char *operand, MatrixRole as,
                                 otis_error *error) {
    SCOPED(collection_free) Collection collection = {0};
    Census census;
    TRY(operand_read(operand, as, &collection, error));
    TRY(census_take(&collection, &invocation->pool, &census, error));

    command_say(invocation, "%s\n", operand);
    say_label(invocation, "spaces");
    command_say(invocation, "%" PRId64 "\n", collection.count);
    if (collection.count == 1)
        say_text(invocation, "name", collection.names[0]);
    say_tally(invocation, "points", census.points, collection.count);
    if (collection.edges) {
        say_tally(invocation, "edges", census.edges, collection.count);
        say_label(invocation, "disconnected");
        command_say(invocation, "%" PRId64 " graph%s\n", census.disconnected,
                    plural(census.disconnected));
    }
    say_text(invocation, "structure", structure_source(&collection));
    say_text(invocation, "weights", collection.weights ? "given" : "uniform");
    say_columns(invocation, "features", collection.feature_dim);
    say_columns(invocation, "labels", collection.label_dim);
    say_columns(invocation, "coords", collection.coord_dim);
    say_classes(invocation, &census);
    return OTIS_OK;
}

static otis_code say_attribute(Invocation *invocation, Hdf5File *file, const char *name,
                               Hdf5Type type, otis_error *error) {
    void *data;
    Shape shape;
    TRY(hdf5_read(file, name, type, &invocation->pool, &shape, (void *)&data, error));
    say_label(invocation, name);
    for (int64_t k = 0; k < MIN(shape_count(shape), MAX_LISTED); k++) {
        const char *comma = k ? ", " : "";
        if (type == HDF5_TEXT)
            command_say(invocation, "%s%s", comma, ((char **)data)[k]);
        else if (type == HDF5_REAL)
            command_say(invocation, "%s%.10g", comma, ((double *)data)[k]);
        else
            command_say(invocation, "%s%" PRId64, comma,
                        type == HDF5_BYTE ? ((uint8_t *)data)[k] : ((int64_t *)data)[k]);
    }
    end_list(invocation, shape_count(shape));
    return OTIS_OK;
}

static otis_code describe_result(Invocation *invocation, Hdf5File *file, otis_error *error) {
    static const char *const TYPE_NAMES[] = {[HDF5_REAL] = "real",
                                             [HDF5_INTEGER] = "integer",
                                             [HDF5_BYTE] = "byte",
                                             [HDF5_TEXT] = "text"};
    char **names;
    int64_t count;
    TRY(hdf5_list(file, &invocation->pool, &names, &count, error));
    command_say(invocation, "%s\n", hdf5_path(file));
    for (int64_t k = 0; k < count; k++) {
        Hdf5Type type;
        Shape shape;
        TRY(hdf5_describe(file, names[k], &type, &shape, error));
        if (names[k][0] == '/') {
            say_label(invocation, names[k]);
            command_say(invocation, "%s, %s\n", shape_text(shape).text, TYPE_NAMES[type]);
        } else {
            TRY(say_attribute(invocation, file, names[k], type, error));
        }
    }
    return OTIS_OK;
}

/* A result is any file of ours but a collection. What is wrong with another, its reader tells. */
static bool open_result(const char *operand, Pool *pool, Hdf5File **file) {
    const char *format;
    return hdf5_open(operand, file, NULL) == OTIS_OK &&
           hdf5_read_text(*file, "format", pool, &format, NULL) == OTIS_OK &&
           strncmp(format, "otis-", strlen("otis-")) == 0 && strcmp(format, COLLECTION_FORMAT) != 0;
}

static otis_code run_info(Invocation *invocation, otis_error *error) {
    MatrixRole as = AS_POINTS;
    TRY(command_parse(invocation, &(OptionGroup){AS_OPTIONS, &as}, 1, error));
    if (invocation->helped)
        return OTIS_OK;
    for (int k = 0; k < invocation->operand_count; k++) {
        const char *operand = invocation->operands[k];
        SCOPED(hdf5_close) Hdf5File *file = NULL;
        TRY(open_result(operand, &invocation->pool, &file)
                ? describe_result(invocation, file, error)
                : describe_spaces(invocation, operand, as, error));
    }
    return OTIS_OK;
}

const Command INFO_COMMAND = {
    .name = "info",
    .operands = "INPUT...",
    .summary = "Describe spaces, or list what a result holds",
    .example = "otis info MUTAG",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .run = run_info,
};
