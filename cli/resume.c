/* Checkpoints, signals and the time limit, for the commands that may run long. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

#include "cli/command.h"
#include "core/clock.h"
#include "core/hash.h"
#include "core/text.h"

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

otis_code command_resume(Invocation *invocation, Team *team, uint64_t inputs_checksum,
                         otis_error *error) {
    const char *name = invocation->command->name;
    uint64_t fingerprint = hash_bytes(invocation->options_checksum, name, (int64_t)strlen(name));
    fingerprint =
        hash_next(hash_bytes(fingerprint, OTIS_VERSION, sizeof OTIS_VERSION), inputs_checksum);
    command_listen_for_stop(invocation, team);
    Checkpoint *checkpoint = &invocation->checkpoint;
    TRY(checkpoint_open(checkpoint, team, invocation->output, fingerprint,
                        invocation->checkpoint_every, error));
    if (checkpoint->has_others && !invocation->quiet)
        fprintf(stderr,
                "otis: %s also holds work on other input or settings, which is left as it is\n",
                checkpoint->folder.text);
    return OTIS_OK;
}

double command_resumed_fraction(const Invocation *invocation) {
    const Checkpoint *checkpoint = &invocation->checkpoint;
    return checkpoint->units > 0 ? (double)checkpoint->reused / (double)checkpoint->units : 0;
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
    code = team_agree(team, code, error);
    otis_error closing;
    otis_code closed = checkpoint_close(checkpoint, team, code == OTIS_OK, &closing);
    if (code == OTIS_OK && checkpoint->reused > 0)
        command_say(invocation, "resumed: %.1f%% of the work came from the checkpoint\n",
                    100 * command_resumed_fraction(invocation));
    if (code == OTIS_STOPPED && closed != OTIS_OK)
        return ERROR(error, closed, "%s", closing.message);
    if (code == OTIS_STOPPED)
        error_write(error, "stopped %s",
                    stop_signal == SIGALRM ? "at --time-limit" : "on a signal");
    if (code != OTIS_OK && checkpoint->finished > 0)
        text_append(error->message, sizeof error->message, "; the same command resumes from %s",
                    checkpoint->folder.text);
    return code;
}
