#include "cli/sweep_step.h"

#include <stdio.h>

#include "cli/placed.h"
#include "core/clock.h"
#include "io/descriptor.h"

/* Rank 0 alone fills in more than the first three. */
typedef struct {
    const Invocation *sweep;
    const Step *step;
    const char *label;
    int lock;
    Prints before;
    char *set_aside;
    double started;
    Pool pool;
} Attempt;

static void attempt_free(Attempt *attempt) {
    descriptor_close(&attempt->lock);
    pool_free(&attempt->pool);
}

static otis_code complete_record(Attempt *attempt, Record *record, otis_error *error) {
    const StepFiles *files = &attempt->step->files;
    placed_end(files->result);
    record->provisional = false;
    TRY(headlines_read(files->result, &attempt->pool, &record->headlines, error));
    return record_write(files, attempt->before, record, error);
}

static otis_code make_way(void *context, otis_error *error) {
    Attempt *attempt = context;
    const StepFiles *files = &attempt->step->files;
    if (files->result)
        placed_end(files->result);
    TRY(step_set_aside(files, &attempt->pool, &attempt->set_aside, error));
    if (attempt->set_aside)
        fprintf(stderr, "otis: %s is out of date, and is kept as %s\n", files->result,
                attempt->set_aside);
    return OTIS_OK;
}

static otis_code begin(Attempt *attempt, Turn *turn, otis_error *error) {
    const StepFiles *files = &attempt->step->files;
    turn->kind = TURN_BUSY;
    TRY(records_lock(files->folder, files->name, false, &attempt->lock, error));
    if (attempt->lock < 0)
        return OTIS_OK;
    Record record;
    TRY(record_read(files, true, &attempt->pool, &record, error));
    *turn = (Turn){record.status < STEP_PENDING ? TURN_SKIPPED : TURN_RAN,
                   record.status == STEP_NOT_CONVERGED};
    if (turn->kind == TURN_SKIPPED && !record.provisional)
        return OTIS_OK;
    TRY(step_prints(files, &attempt->before, error));
    if (turn->kind == TURN_SKIPPED)
        return complete_record(attempt, &record, error);
    command_say(attempt->sweep, "== %s: %s\n", attempt->label, attempt->step->command->name);
    fflush(stdout);
    attempt->started = clock_seconds();
    /* Only the command can tell whether a killed run's result is still the right one. */
    return files->result && placed_exists(files->result) ? OTIS_OK : make_way(attempt, error);
}

static otis_code record_success(Attempt *attempt, Record *record, otis_error *error) {
    const StepFiles *files = &attempt->step->files;
    record->provisional = files->result != NULL;
    TRY(record_write(files, attempt->before, record, error));
    return record->provisional ? complete_record(attempt, record, error) : OTIS_OK;
}

/* `cause` holds the message of a step that failed. */
static otis_code end(Attempt *attempt, otis_code code, otis_error *cause, Turn *turn,
                     otis_error *error) {
    const StepFiles *files = &attempt->step->files;
    double seconds = clock_seconds() - attempt->started;
    Record record = {turn->not_converged ? STEP_NOT_CONVERGED : STEP_DONE, .seconds = seconds};
    fflush(stdout);
    if (code == OTIS_OK && record_success(attempt, &record, cause) == OTIS_OK)
        return OTIS_OK;
    turn->kind = TURN_FAILED;
    fprintf(stderr, "otis: %s: %s failed: %s\n", attempt->label, attempt->step->command->name,
            cause->message);
    /* The input may only be away for now, and then the old result is done again. */
    if (code != OTIS_OK && attempt->set_aside && rename(attempt->set_aside, files->result) == 0)
        fprintf(stderr, "otis: %s is back in its place\n", files->result);
    record = (Record){STEP_FAILED, seconds, .message = cause->message};
    return record_write(files, attempt->before, &record, error);
}

otis_code step_take_turn(const Invocation *sweep, const Step *step, const char *label, Turn *turn,
                         otis_error *error) {
    const Team *team = sweep->team;
    bool leads = team->rank == 0;
    SCOPED(attempt_free) Attempt attempt = {sweep, step, label, .lock = -1};
    *turn = (Turn){0};
    TRY(team_agree(team, leads ? begin(&attempt, turn, error) : OTIS_OK, error));
    team_broadcast(team, turn, sizeof *turn, 0);
    if (turn->kind != TURN_RAN)
        return OTIS_OK;

    Invocation invocation = step_invocation(step, sweep);
    invocation.make_way = make_way;
    invocation.attempt = &attempt;
    invocation.files_print = attempt.before.content;
    otis_error cause = {""};
    otis_code code = team_agree(team, command_run(&invocation, &cause), &cause);
    pool_free(&invocation.pool);
    if (code == OTIS_STOPPED)
        return ERROR(error, code, "%s", cause.message);
    turn->not_converged = invocation.not_converged;
    TRY(team_agree(team, leads ? end(&attempt, code, &cause, turn, error) : OTIS_OK, error));
    team_broadcast(team, turn, sizeof *turn, 0);
    return OTIS_OK;
}
