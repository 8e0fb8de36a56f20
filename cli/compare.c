/* otis compare: whether two results agree, up to a tolerance. */
#include <inttypes.h>
#include <string.h>

#include "cli/command.h"
#include "core/text.h"
#include "experiments/difference.h"

typedef struct {
    Tolerance tolerance;
    const char *only;
    const char *ignore;

    Hdf5File *files[2];
    char **names[2];
    int64_t counts[2];
    int64_t compared;
    int64_t differing;
    int64_t entries;
    double largest;
    Difference worst;
} Request;

static const Option COMPARE_OPTIONS[] = {
    {"tol", OPTION_REAL, offsetof(Request, tolerance.relative),
     "reals may differ by this share of the larger", .max = 1},
    {"atol", OPTION_REAL, offsetof(Request, tolerance.absolute), "and by this much more",
     .max = 1e300},
    {"only", OPTION_TEXT, offsetof(Request, only),
     .help = "compare just these datasets or groups, with commas between", .text_kind = TEXT_LIST},
    {"ignore", OPTION_TEXT, offsetof(Request, ignore), .help = "leave these out",
     .text_kind = TEXT_LIST},
    {0},
};

/* Root attributes that tell how a result was come by, and not what was asked for. */
static const char CIRCUMSTANCES[] = "seconds,ranks,threads,resumed_fraction,instruction_set,inputs,"
                                    "checksum,fingerprint,otis_version,hdf5_version,mpi_version";

static void request_free(Request *request) {
    hdf5_close(request->files);
    hdf5_close(request->files + 1);
}

/* Whether an item of the list is the name, or a group that holds it. */
static bool is_listed(const char *name, const char *list) {
    name += *name == '/';
    while (list && *list) {
        list += strspn(list, ", /");
        size_t length = strcspn(list, ",");
        if (length > 0 && strncmp(name, list, length) == 0 &&
            (name[length] == '\0' || name[length] == '/' || list[length - 1] == '/'))
            return true;
        list += length;
    }
    return false;
}

static bool is_root_attribute(const char *name) {
    return !strchr(name, '/');
}

/* A typo must not pass for agreement. */
static otis_code check_only(const Request *request, Pool *pool, otis_error *error) {
    char *rest = NULL;
    if (request->only)
        TRY(text_format(pool, &rest, error, "%s", request->only));
    while (rest) {
        const char *item = strsep(&rest, ",");
        bool found = false;
        for (int side = 0; side < 2; side++)
            for (char **name = request->names[side];
                 name < request->names[side] + request->counts[side]; name++)
                found |= !is_root_attribute(*name) && is_listed(*name, item);
        REQUIRE(found, error, "--only: neither file has a dataset or group '%s'", item);
    }
    return OTIS_OK;
}

static bool go_on(void *context) {
    const Team *team = context;
    return !team->stop || !*team->stop;
}

/* Settings explain a difference but are none: a result may be held against one of a finer --tol. */
static void note_setting(const Invocation *invocation, const Request *request, const char *name) {
    Difference difference;
    if (!is_listed(name, CIRCUMSTANCES) &&
        difference_find(request->files, name, (Tolerance){0}, NULL, &difference, NULL) == OTIS_OK &&
        difference.found)
        command_say(invocation, "note: attribute %s\n", difference.text);
}

static otis_code compare_item(const Invocation *invocation, Request *request, const char *name,
                              otis_error *error) {
    if ((request->only && !is_listed(name, request->only)) || is_listed(name, request->ignore))
        return OTIS_OK;
    Difference difference;
    TRY(difference_find(request->files, name, request->tolerance, &(Poll){go_on, invocation->team},
                        &difference, error));
    request->compared++;
    request->entries += difference.entries;
    request->largest = MAX(request->largest, difference.largest);
    if (!difference.found)
        return OTIS_OK;
    command_say(invocation, "%s\n", difference.text);
    if (request->differing++ == 0 || difference.worst > request->worst.worst)
        request->worst = difference;
    return OTIS_OK;
}

static otis_code compare_all(const Invocation *invocation, Request *request, otis_error *error) {
    for (int side = 0; side < 2; side++) {
        for (int64_t k = 0; k < request->counts[side]; k++) {
            const char *name = request->names[side][k];
            if (side == 1 && hdf5_has(request->files[0], name))
                continue;
            if (is_root_attribute(name))
                note_setting(invocation, request, name);
            else
                TRY(compare_item(invocation, request, name, error));
        }
    }
    return OTIS_OK;
}

static otis_code run_compare(Invocation *invocation, otis_error *error) {
    SCOPED(request_free) Request request = {.tolerance.relative = 1e-9};
    TRY(command_parse(invocation, &(OptionGroup){COMPARE_OPTIONS, &request}, 1, error));
    if (invocation->helped)
        return OTIS_OK;
    const char **paths = invocation->operands;
    for (int side = 0; side < 2; side++) {
        TRY(hdf5_open(paths[side], request.files + side, error));
        TRY(hdf5_list(request.files[side], &invocation->pool, request.names + side,
                      request.counts + side, error));
    }
    TRY(check_only(&request, &invocation->pool, error));
    TRY(compare_all(invocation, &request, error));
    REQUIRE(request.compared > 0, error, "%s and %s: there is no dataset to compare", paths[0],
            paths[1]);
    if (request.differing > 0)
        return ERROR(error, OTIS_FAILED, "%s and %s differ: %s", paths[0], paths[1],
                     request.worst.text);
    command_say(invocation, "%s and %s agree in %" PRId64 " values; the largest difference is %g\n",
                paths[0], paths[1], request.entries, request.largest);
    return OTIS_OK;
}

const Command COMPARE_COMMAND = {
    .name = "compare",
    .operands = "A.h5 B.h5",
    .summary = "Exit with 1 if two results differ by more than a tolerance, and say where",
    .example = "otis compare old.h5 new.h5 --tol 1e-6 --ignore plans",
    .min_operands = 2,
    .max_operands = 2,
    .run = run_compare,
};
