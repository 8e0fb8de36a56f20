/* Checkpoints, signals and the time limit, for the commands that may run long. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

#include "cli/placed.h"
#include "core/clock.h"
#include "core/hash.h"
#include "core/text.h"
#include "io/file_print.h"

/* It is never cleared: a request to stop is for the process, whatever else that has to run. */
static _Atomic int stop_signal;

static void note_signal(int signal_number) {
    stop_signal = signal_number;
}

static void catch_signals(void) {
    const int signals[] = {SIGTERM, SIGUSR1, SIGALRM};
    for (int k = 0; k < COUNT_OF(signals); k++)
        sigaction(signals[k],
                  &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
}

void command_listen_for_stop(const Invocation *invocation, Team *team) {
    team->stop = &stop_signal;
    catch_signals();
    if (invocation->time_limit == 0)
        return;
    double left = MAX(invocation->started + invocation->time_limit - clock_seconds(), 1e-6);
    struct timeval due = {(time_t)left, (suseconds_t)((left - (double)(time_t)left) * 1e6)};
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = due}, NULL);
}

static uint64_t fingerprint_of(const Command *command, uint64_t settings, uint64_t inputs) {
    uint64_t fingerprint = hash_bytes(settings, command->name, (int64_t)strlen(command->name));
    fingerprint = hash_bytes(fingerprint, OTIS_VERSION, sizeof OTIS_VERSION);
    return hash_next(hash_next(fingerprint, JOURNAL_FORMAT), inputs);
}

static otis_code open_checkpoint(Invocation *invocation, Team *team, const char *path,
                                 uint64_t fingerprint, otis_error *error) {
    command_listen_for_stop(invocation, team);
    Checkpoint *checkpoint = &invocation->checkpoint;
    TRY(checkpoint_open(checkpoint, team, path, fingerprint, invocation->checkpoint_every, error));
    if (checkpoint->has_others && !invocation->quiet)
        fprintf(stderr,
                "otis: %s also holds work on other input or settings, which is left as it is\n",
                checkpoint->folder.text);
    return OTIS_OK;
}

static otis_code mark_begun(Invocation *invocation, otis_error *error) {
    const char *folder = invocation->checkpoint.folder.text;
    invocation->marked = !checkpoint_folder_is_marked(folder, invocation->fingerprint);
    return invocation->marked ? checkpoint_folder_mark(folder, invocation->fingerprint, error)
                              : OTIS_OK;
}

otis_code command_resume(Invocation *invocation, Team *team, uint64_t inputs_checksum,
                         otis_error *error) {
    bool leads = team->rank == 0;
    uint64_t work =
        fingerprint_of(invocation->command, invocation->options_checksum, inputs_checksum);
    invocation->fingerprint = hash_next(work, invocation->files_print);
    TRY(team_agree(team, leads ? placed_adopt(invocation, error) : OTIS_OK, error));
    team_broadcast(team, &invocation->adopted, sizeof invocation->adopted, 0);
    TRY(open_checkpoint(invocation, team, invocation->output, work, error));
    TRY(team_agree(team, leads ? mark_begun(invocation, error) : OTIS_OK, error));
    return invocation->adopted ? OTIS_STOPPED : OTIS_OK;
}

otis_code command_resume_check(Invocation *invocation, Team *team, const char *path,
                               uint64_t settings, otis_error *error) {
    /* Not the content: a small sample must not cost a reading of all plans. */
    uint64_t stamp = 0;
    TRY(team_agree(team, team->rank == 0 ? file_print(path, PRINT_STAMP, &stamp, error) : OTIS_OK,
                   error));
    uint64_t work = fingerprint_of(invocation->command, settings, stamp);
    FolderPath stem = {""};
    text_append(stem.text, sizeof stem.text, "%s.%s-%s", path, invocation->command->name,
                checksum_text(settings).text);
    otis_code code = open_checkpoint(invocation, team, stem.text, work, error);
    if (code == OTIS_BAD_INPUT && team->rank == 0 && !invocation->quiet)
        fprintf(stderr, "otis: %s; going on without a checkpoint\n", error->message);
    return code == OTIS_BAD_INPUT ? OTIS_OK : code;
}

double command_resumed_fraction(const Invocation *invocation) {
    const Checkpoint *checkpoint = &invocation->checkpoint;
    return checkpoint->units > 0 ? (double)checkpoint->reused / (double)checkpoint->units : 0;
}

/* The mark outlasts the journals, and in a sweep it stays until the step has its record. */
static otis_code close_checkpoint(Invocation *invocation, bool succeeded, otis_error *error) {
    Checkpoint *checkpoint = &invocation->checkpoint;
    bool holds_folder = checkpoint->locked;
    otis_code code =
        checkpoint_close(checkpoint, invocation->team, succeeded || invocation->concluded, error);
    if (holds_folder && (succeeded ? !invocation->make_way : invocation->marked))
        checkpoint_folder_unmark(checkpoint->folder.text, invocation->fingerprint);
    return code;
}

otis_code command_run(Invocation *invocation, otis_error *error) {
    Team *team = invocation->team;
    if (team->rank > 0 && !invocation->command->distributed)
        return OTIS_OK;
    const Team before = *team;
    invocation->started = clock_seconds();
    /* One that comes while the input is read is heeded after that. */
    if (invocation->command->resumable)
        catch_signals();
    otis_code code = invocation->command->run(invocation, error);
    *team = before;
    if (!invocation->command->resumable)
        return code;

    Checkpoint *checkpoint = &invocation->checkpoint;
    code = team_agree(team, code == OTIS_STOPPED && invocation->adopted ? OTIS_OK : code, error);
    otis_error closing;
    otis_code closed = close_checkpoint(invocation, code == OTIS_OK, &closing);
    if (code == OTIS_OK && invocation->adopted)
        command_say(invocation, "resumed: %s was already in place\n", invocation->output);
    if (code == OTIS_OK && checkpoint->reused > 0)
        command_say(invocation, "resumed: %.1f%% of the work came from the checkpoint\n",
                    100 * command_resumed_fraction(invocation));
    if (code == OTIS_STOPPED && closed != OTIS_OK)
        return ERROR(error, closed, "%s", closing.message);
    if (code == OTIS_STOPPED)
        error_write(error, "stopped %s",
                    stop_signal == SIGALRM ? "at --time-limit" : "on a signal");
    if (code != OTIS_OK && !invocation->concluded && checkpoint->finished > 0)
        text_append(error->message, sizeof error->message, "; the same command resumes from %s",
                    checkpoint->folder.text);
    return code;
}
