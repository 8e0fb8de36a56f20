/* What every command of the driver is, and is given. */
#pragma once

#include "core/memory.h"
#include "core/option.h"
#include "framework/driver/checkpoint.h"
#include "io/hdf5.h"

/* Beside otis_code: the result was written, but some of it did not converge. */
enum { EXIT_NOT_CONVERGED = 3 };

typedef struct Command Command;

/* An option that comes from a file. A flag takes yes or no, and a NULL value leaves it out. */
typedef struct {
    const char *name;
    const char *value;
    int line;

    /* Set by command_parse. */
    const char *option; /* the name as the command spells it */
    bool is_text;       /* and so it may name a file */
    uint64_t checksum;  /* of the parsed value; 0 for the default, and if no result depends on it */
} Setting;

/* One run of one command. */
typedef struct {
    const Command *command;
    int argc; /* argv[0] is the command's name */
    const char **argv;
    Team *team;
    Pool pool; /* lives as long as the run */

    /* For a step of a sweep, which also presets `output`, `quiet` and `checkpoint_every`. */
    Setting *settings;
    int setting_count;
    bool only_parse;        /* command_parse touches no file, and sets `helped` */
    const Setting *refused; /* the one that an error is about, if any */
    /* Moves another run's result out of the output's way. Whoever sets it also calls placed_end. */
    otis_code (*make_way)(void *attempt, otis_error *error);
    void *attempt;
    uint64_t files_print; /* on rank 0: of the input files, with what only the result copies */

    /* Set by command_parse. */
    const char **operands;
    int operand_count;
    const char *output;
    bool overwrite;
    bool quiet;
    bool helped; /* --help was answered, or `only_parse` is set: there is nothing more to do */

    uint64_t options_checksum; /* of the command's own */
    double checkpoint_every;
    double time_limit;

    double started;
    Checkpoint checkpoint;
    uint64_t fingerprint; /* on rank 0: of the mark and the result */
    bool marked;          /* there: this run made the mark in the checkpoint's folder */
    bool adopted;         /* a killed run of the same command had put the result in place */

    /* Set by the command. */
    bool not_converged;
    bool concluded; /* a check has its verdict, so its checkpoint can go even if it fails */
} Invocation;

struct Command {
    const char *name;
    const char *operands; /* as in the usage line: "DATA [OTHER]" */
    const char *summary;
    const char *example;
    int min_operands;
    int max_operands;
    bool writes;      /* takes -o, which it needs, and --overwrite */
    bool distributed; /* every rank runs it; otherwise rank 0 does and the others wait */
    otis_code (*run)(Invocation *invocation, otis_error *error);
    bool keeps_inputs; /* the output holds every space that was read, so it may replace an input */
    bool resumable; /* takes --time-limit and --checkpoint-every, and calls command_resume or runs
                       commands that do; it is distributed */
};

extern const Command SOLVE_COMMAND, PAIRWISE_COMMAND, VERIFY_COMMAND, IMPORT_COMMAND,
    GENERATE_COMMAND, INFO_COMMAND, CLASSIFY_COMMAND, SWEEP_COMMAND, COMPARE_COMMAND;

/* NULL if there is none of that name. */
const Command *command_find(const char *name);

/* Runs the invocation's command on the ranks that it is for, and then syncs or removes its
 * checkpoint. */
otis_code command_run(Invocation *invocation, otis_error *error);

/* From here on the team's jobs stop on SIGTERM, SIGUSR1 and --time-limit. */
void command_listen_for_stop(const Invocation *invocation, Team *team);

/* Collective in `team`, which is the invocation's or its rank 0 alone. From here on the team's kept
 * jobs go through the output's checkpoint, and its jobs stop on SIGTERM, SIGUSR1 and --time-limit.
 * If the result is already in place, it returns OTIS_STOPPED, which command_run makes a success. */
otis_code command_resume(Invocation *invocation, Team *team, uint64_t inputs_checksum,
                         otis_error *error);

/* The same for a check of the file at `path`, which has no output. Checks with other `settings`
 * have other folders beside that file. One that cannot have its folder goes without. */
otis_code command_resume_check(Invocation *invocation, Team *team, const char *path,
                               uint64_t settings, otis_error *error);

/* The share of the units of work that came from the checkpoint. */
double command_resumed_fraction(const Invocation *invocation);

/* Parses the operands, the common options and those of `groups`. For a command that writes,
 * also checks the output, on rank 0. Collective where the command is distributed. */
otis_code command_parse(Invocation *invocation, const OptionGroup *groups, int group_count,
                        otis_error *error);

/* Refuses an output that would replace the file of this operand. command_parse sees to the plain
 * operands, so this is for those of options. */
otis_code command_spare_input(const Invocation *invocation, const char *operand, otis_error *error);

/* Prints part of the summary, on rank 0 and unless --quiet was given. */
void command_say(const Invocation *invocation, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Writes the root attributes that every output has: format, version, command, otis_version,
 * hdf5_version, mpi_version, instruction_set, ranks, threads and seconds. */
otis_code command_record(const Invocation *invocation, Hdf5File *file, const char *format,
                         double seconds, otis_error *error);
