/* otis sweep: a grid of data sets and options, each cell a chain of commands. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/sweep_step.h"
#include "cli/sweep_table.h"
#include "core/text.h"
#include "io/source.h"

typedef struct {
    const char *folder;
    const char *shard_text;
    bool dry_run;

    Invocation *invocation;
    Sweep sweep;
    int64_t shard;
    int64_t shards;
    int64_t *open_cells; /* of this shard, which have not ended yet */
    int64_t open_count;
    Buffer failed_keys; /* of steps, so that cells that share one try it once */
    int64_t steps_run;
    int64_t failed_cells;
} Request;

static const Option SWEEP_OPTIONS[] = {
    {"output", OPTION_TEXT, offsetof(Request, folder),
     .help =
         "the folder of the results and table.csv (default: the file's output, or FILE-results)"},
    {"shard", OPTION_TEXT, offsetof(Request, shard_text),
     .help = "K/N runs every Nth cell from number K, where K is 0 to N - 1"},
    {"dry-run", OPTION_FLAG, offsetof(Request, dry_run),
     .help = "check the file, list the cells and their commands, and write nothing"},
    {0},
};

static void request_free(Request *request) {
    buffer_free(&request->failed_keys);
}

static otis_code choose_cells(Request *request, otis_error *error) {
    Pool *pool = &request->invocation->pool;
    char *rest;
    TRY(text_format(pool, &rest, error, "%s", request->shard_text));
    const char *first = strsep(&rest, "/");
    REQUIRE(rest && text_to_integer(first, &request->shard) &&
                text_to_integer(rest, &request->shards) && request->shard >= 0 &&
                request->shard < request->shards,
            error, "--shard must be K/N with K from 0 to N - 1, not '%s'", request->shard_text);
    ALLOCATE(pool, request->open_cells, request->sweep.count, error);
    for (int64_t k = 0; k < request->sweep.count; k++)
        if (k % request->shards == request->shard)
            request->open_cells[request->open_count++] = k;
    return OTIS_OK;
}

static OptionText cell_label(const Sweep *sweep, int64_t number) {
    const GridCell *cell = &sweep->cells[number].grid;
    OptionText label = {""};
    text_append(label.text, sizeof label.text, "cell %" PRId64, number);
    for (int64_t k = 0; k < cell->own_count; k++)
        if (cell->variables[k].value)
            text_append(label.text, sizeof label.text, " %s=%s", cell->variables[k].name,
                        cell->variables[k].value);
    return label;
}

static void say_step(const Invocation *invocation, const Step *step) {
    command_say(invocation, "  %s", step->command->name);
    for (int k = 2; k < step->argc; k++)
        command_say(invocation, " %s", step->argv[k]);
    for (const Setting *setting = step->settings; setting < step->settings + step->setting_count;
         setting++)
        if (setting->value)
            command_say(invocation, " --%s=%s", setting->option, setting->value);
    if (step->files.result)
        command_say(invocation, " -o %s", step->files.result);
    command_say(invocation, "\n");
}

static otis_code list_cells(const Request *request, otis_error *error) {
    for (int64_t k = 0; k < request->open_count; k++) {
        const Cell *cell = request->sweep.cells + request->open_cells[k];
        SCOPED(pool_free) Pool pool = {0};
        Outcome outcome;
        TRY(cell_outcome(cell, &pool, &outcome, error));
        command_say(request->invocation, "%s: %s\n",
                    cell_label(&request->sweep, request->open_cells[k]).text,
                    STATUS_NAMES[outcome.status]);
        for (int step = 0; step < cell->step_count; step++)
            say_step(request->invocation, cell->steps + step);
    }
    return OTIS_OK;
}

/* `seen` holds the operands so far, as Variables. In a usage line, plain words are in lower case.
 */
static otis_code warn_of_step(const Sweep *sweep, const Step *step, Buffer *seen,
                              otis_error *error) {
    for (int k = 2; k < step->argc && !islower((unsigned char)*step->command->operands); k++) {
        const char *operand = step->argv[k];
        SCOPED(pool_free) Pool pool = {0};
        Source source;
        if (path_within(sweep->folder, operand) ||
            variable_find(seen->data, seen->size / (int64_t)sizeof(Variable), operand))
            continue;
        TRY(buffer_append(seen, &(Variable){.name = operand}, sizeof(Variable), error));
        if (source_parse(operand, &pool, &source, NULL) != OTIS_OK ||
            access(source.path, F_OK) != 0)
            fprintf(stderr, "otis: '%s' does not exist, so its cells will fail\n", operand);
    }
    return OTIS_OK;
}

/* At the start, and not hours later; the other cells are still worth running. */
static otis_code warn_of_missing_inputs(const Request *request, otis_error *error) {
    SCOPED(buffer_free) Buffer seen = {0};
    for (int64_t k = 0; k < request->open_count; k++) {
        const Cell *cell = request->sweep.cells + request->open_cells[k];
        for (int step = 0; step < cell->step_count; step++)
            TRY(warn_of_step(&request->sweep, cell->steps + step, &seen, error));
    }
    return OTIS_OK;
}

/* Collective, as a signal may reach only some of the ranks. */
static otis_code heed_stop(const Team *team, otis_error *error) {
    return team_agree(team, *team->stop ? ERROR(error, OTIS_STOPPED, "stopped") : OTIS_OK, error);
}

static bool has_failed(const Request *request, const Step *step) {
    const uint64_t *keys = request->failed_keys.data;
    for (int64_t k = 0; k < request->failed_keys.size / (int64_t)sizeof *keys; k++)
        if (keys[k] == step->key)
            return true;
    return false;
}

static otis_code run_cell(Request *request, int64_t number, bool *ended, otis_error *error) {
    Invocation *invocation = request->invocation;
    const Cell *cell = request->sweep.cells + number;
    for (const Step *step = cell->steps; step < cell->steps + cell->step_count; step++) {
        Turn turn = {.kind = TURN_FAILED};
        TRY(heed_stop(invocation->team, error));
        if (!has_failed(request, step))
            TRY(step_take_turn(invocation, step, cell_label(&request->sweep, number).text, &turn,
                               error));
        request->steps_run += turn.kind == TURN_RAN;
        invocation->not_converged |= turn.not_converged;
        *ended = turn.kind != TURN_BUSY;
        if (turn.kind == TURN_BUSY)
            break;
        if (turn.kind != TURN_FAILED)
            continue;
        request->failed_cells++;
        return team_agree(invocation->team,
                          buffer_append(&request->failed_keys, &step->key, sizeof step->key, error),
                          error);
    }
    return OTIS_OK;
}

/* A cell whose step another job is running is put off, and tried again after the others. */
static otis_code run_cells(Request *request, otis_error *error) {
    for (int round = 0; request->open_count > 0; round++) {
        if (round == 1)
            command_say(request->invocation, "waiting for another job, which is at %s\n",
                        cell_label(&request->sweep, request->open_cells[0]).text);
        fflush(stdout);
        nanosleep(&(struct timespec){.tv_nsec = MIN(round, 50) * 10000000L}, NULL);
        int64_t count = request->open_count;
        request->open_count = 0;
        for (int64_t k = 0; k < count; k++) {
            bool ended = true;
            TRY(run_cell(request, request->open_cells[k], &ended, error));
            if (!ended)
                request->open_cells[request->open_count++] = request->open_cells[k];
        }
    }
    return OTIS_OK;
}

static otis_code write_table(const Request *request, otis_error *error) {
    const Invocation *invocation = request->invocation;
    const Sweep *sweep = &request->sweep;
    int64_t counts[STEP_FAILED + 1] = {0};
    TRY(sweep_table_write(sweep, counts, error));
    command_say(invocation, "== ran %" PRId64 " step%s; of %" PRId64 " cell%s", request->steps_run,
                plural(request->steps_run), sweep->count, plural(sweep->count));
    for (int status = 0; status < COUNT_OF(counts); status++)
        if (counts[status] > 0)
            command_say(invocation, ", %" PRId64 " %s", counts[status], STATUS_NAMES[status]);
    command_say(invocation, "\nwrote %s\n", sweep->table);
    return OTIS_OK;
}

static otis_code run_sweep(Invocation *invocation, otis_error *error) {
    Team *team = invocation->team;
    bool leads = team->rank == 0;
    SCOPED(request_free) Request request = {.shard_text = "0/1", .invocation = invocation};
    TRY(command_parse(invocation, &(OptionGroup){SWEEP_OPTIONS, &request}, 1, error));
    if (invocation->helped)
        return OTIS_OK;
    TRY(sweep_plan(invocation, request.folder, &request.sweep, error));
    TRY(team_agree(team, choose_cells(&request, error), error));
    TRY(team_agree(team, leads ? warn_of_missing_inputs(&request, error) : OTIS_OK, error));
    if (request.dry_run)
        return leads ? list_cells(&request, error) : OTIS_OK;
    command_listen_for_stop(invocation, team);
    TRY(team_agree(team, leads ? records_prepare(request.sweep.folder, error) : OTIS_OK, error));

    otis_code code = run_cells(&request, error);
    if (code == OTIS_OK || code == OTIS_STOPPED)
        TRY(team_agree(team, leads ? write_table(&request, error) : OTIS_OK, error));
    if (code == OTIS_OK && request.failed_cells > 0)
        return ERROR(error, OTIS_FAILED, "%" PRId64 " cell%s failed; see %s", request.failed_cells,
                     plural(request.failed_cells), request.sweep.table);
    return code;
}

const Command SWEEP_COMMAND = {
    .name = "sweep",
    .operands = "FILE.yaml [NAME=VALUE...]",
    .summary = "Run a grid of data sets and options, skip what is done, and write one table",
    .example = "mpirun -n 2 otis sweep grid.yaml graphs=/data/graphs --shard 0/4",
    .min_operands = 1,
    .max_operands = 1 + SWEEP_MOST_VARIABLES,
    .distributed = true,
    .run = run_sweep,
    .resumable = true,
};
