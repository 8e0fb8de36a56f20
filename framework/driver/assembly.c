#include "framework/driver/assembly.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "framework/spread.h"
#include "io/descriptor.h"
#include "io/pairwise_file.h"

enum { WINDOW_BYTES = 40 << 20 };

typedef struct {
    uint64_t checksum;
    int64_t unsettled;
} Tally;

typedef struct {
    const Checkpoint *checkpoint;
    const Destination *destination;
    int descriptor;
    const Comparison *comparison;
    int64_t layer;
    const Dataset *dataset;
    Tiling tiling;
    int64_t height; /* of a window */
    Tally tally;
} Assembly;

static void assembly_free(Assembly *assembly) {
    descriptor_close(&assembly->descriptor);
    tiling_free(&assembly->tiling);
}

static otis_code cannot_write(const Assembly *assembly, otis_error *error) {
    return ERROR(error, OTIS_FAILED, "%s: cannot write: %s", assembly->destination->path,
                 strerror(errno));
}

static otis_code write_window(const Assembly *assembly, const Window *window, Tally *tally,
                              otis_error *error) {
    const Destination *destination = assembly->destination;
    int64_t cols = comparison_cols(window->comparison);
    int64_t bytes = cols * (int64_t)sizeof(double);
    for (int64_t k = 0; k < window->end - window->begin; k++) {
        int64_t row = assembly->layer * window->comparison->first.count +
                      window->tiling->rows.members[window->begin + k];
        double *values = window->values + k * cols;
        for (int64_t j = 0; destination->root && j < cols; j++)
            values[j] = sqrt(values[j]);
        tally->checksum += pairwise_row_checksum(row, values, cols);
        if (!descriptor_write(assembly->descriptor, values, bytes,
                              destination->values_offset + row * bytes) ||
            !descriptor_write(assembly->descriptor, window->status + k * cols, cols,
                              destination->status_offset + row * cols))
            return cannot_write(assembly, error);
    }
    return OTIS_OK;
}

static otis_code build_window(void *context, int64_t unit, int thread, const Poll *poll,
                              Buffer *output, otis_error *error) {
    (void)thread;
    const Assembly *assembly = context;
    const Tiling *tiling = &assembly->tiling;
    Window window = {assembly->comparison,
                     assembly->dataset,
                     tiling,
                     unit * assembly->height,
                     MIN((unit + 1) * assembly->height, assembly->comparison->first.count),
                     .by_place = true};
    int64_t cells = (window.end - window.begin) * comparison_cols(window.comparison);
    SCOPED(pool_free) Pool pool = {0};
    SCOPED(buffer_free) Buffer records = {0};
    ALLOCATE(&pool, window.values, cells, error);
    ALLOCATE(&pool, window.status, cells, error);
    for (int64_t k = 0; k < tiling->count; k++) {
        if (!window_meets(&window, tiling->tiles + k))
            continue;
        TRY(checkpoint_fetch(assembly->checkpoint, assembly->layer, tiling->count, k, &records,
                             error));
        TRY(window_spread(&window, tiling->tiles + k, &records, error));
        TRY(poll_caller(poll, error));
    }
    Tally tally = {.unsettled = window.unsettled};
    TRY(write_window(assembly, &window, &tally, error));
    return buffer_append(output, &tally, sizeof tally, error);
}

static otis_code add_tally(void *context, int64_t unit, const Buffer *output, otis_error *error) {
    (void)unit, (void)error;
    Tally *sum = &((Assembly *)context)->tally;
    const Tally *part = output->data;
    sum->checksum += part->checksum;
    sum->unsettled += part->unsettled;
    return OTIS_OK;
}

static otis_code assemble_layer(const Team *team, Assembly *assembly, Dataset *dataset,
                                otis_error *error) {
    const Comparison *comparison = assembly->comparison;
    TRY(dataset_prepare(team, comparison, dataset, error));
    tiling_free(&assembly->tiling);
    TRY(team_agree(team, tiling_build(comparison, dataset, &assembly->tiling, error), error));
    assembly->height =
        MAX(1, WINDOW_BYTES / (comparison_cols(comparison) * (int64_t)(sizeof(double) + 1)));
    Job job = {.units = (comparison->first.count + assembly->height - 1) / assembly->height,
               .context = assembly,
               .run = build_window,
               .collect = add_tally};
    return team_map(team, &job, error);
}

/* A request to stop is not heeded, since the end is near and a short time limit might never let it
 * come. Layers go from the last, whose spaces are still prepared. */
otis_code assembly_run(const Team *team, Checkpoint *checkpoint, const Comparison *comparisons,
                       int64_t count, const Destination *destination, PairwiseResult *result,
                       uint64_t *checksum, otis_error *error) {
    Team writers = *team;
    writers.stop = NULL;
    TRY(checkpoint_share(checkpoint, team, error));
    SCOPED(assembly_free)
    Assembly assembly = {checkpoint, destination, open(destination->path, O_WRONLY | O_CLOEXEC),
                         .dataset = &result->dataset};
    TRY(team_agree(team, assembly.descriptor < 0 ? cannot_write(&assembly, error) : OTIS_OK,
                   error));
    for (assembly.layer = count - 1; assembly.layer >= 0; assembly.layer--) {
        assembly.comparison = comparisons + assembly.layer;
        TRY(assemble_layer(&writers, &assembly, &result->dataset, error));
    }
    *checksum = assembly.tally.checksum;
    result->unsettled = assembly.tally.unsettled;
    bool synced = team->rank == 0 || fdatasync(assembly.descriptor) == 0;
    return team_agree(team, synced ? OTIS_OK : cannot_write(&assembly, error), error);
}
