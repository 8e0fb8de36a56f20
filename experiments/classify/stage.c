#include "experiments/classify/stage.h"

#include <string.h>

typedef struct {
    const Stage *stage;
    Tracker *tracker;
    Buffer *results;
} Gathering;

static otis_code run_unit(void *context, int64_t unit, int thread, const Poll *poll, Buffer *output,
                          otis_error *error) {
    const Stage *stage = ((const Gathering *)context)->stage;
    SCOPED(pool_free) Pool pool = {0};
    Turn turn = {stage->context, unit, thread, poll, .notes = output};
    TRY(pool_allocate(&pool, (void *)&turn.result, stage->result_size, 1, error));
    TRY(stage->run(&turn, error));
    output->size = 0;
    return buffer_append(output, turn.result, stage->result_size, error);
}

static otis_code store_result(void *context, int64_t unit, const Buffer *output,
                              otis_error *error) {
    (void)error;
    const Gathering *gathering = context;
    int64_t size = gathering->stage->result_size;
    memcpy((char *)gathering->results->data + unit * size, output->data, size);
    gathering->tracker->done++;
    return OTIS_OK;
}

static bool show_progress(void *context) {
    const Tracker *tracker = ((const Gathering *)context)->tracker;
    return tracker->show(tracker->context, (double)tracker->done / (double)tracker->total);
}

otis_code stage_run(const Team *team, const Stage *stage, Tracker *tracker, Buffer *results,
                    otis_error *error) {
    if (stage->units == 0)
        return OTIS_OK;
    Gathering gathering = {stage, tracker, results};
    Job job = {.units = stage->units,
               .context = &gathering,
               .run = run_unit,
               .collect = store_result,
               .tick = tracker->show ? show_progress : NULL,
               .kept = true,
               .continues = true};
    int64_t size = size_product(stage->units, stage->result_size);
    TRY(team_agree(team, buffer_resize(results, size, error), error));
    TRY(team_map(team, &job, error));
    return team_share(team, results, error);
}
