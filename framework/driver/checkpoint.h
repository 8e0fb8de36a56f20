/* Keeps the finished units of a team's jobs on disk, so that a later run need not repeat them.
 *
 * Each rank appends its units to a journal of its own. A unit is known by its number and by the
 * place of its job among the kept jobs of the run, so neither may depend on the team. */
#pragma once

#include "framework/team.h"
#include "io/checkpoint_folder.h"
#include "io/journal.h"

/* {0} is closed. */
typedef struct Checkpoint {
    Keeper keeper; /* first, so that a team's `keeper` points at the whole */
    FolderPath folder;
    JournalName name; /* of this rank's journal */
    FolderPath journal_path;
    Journal journal;
    int64_t stages;
    Buffer index; /* on rank 0, and everywhere after checkpoint_share */

    /* On rank 0. */
    bool locked;
    int lock;
    bool has_others; /* the folder holds work of other input or settings */
    int64_t units;   /* of the kept jobs so far */
    int64_t reused;
    int64_t finished; /* with those reused */
} Checkpoint;

/* Collective. Takes the folder of `output`, finds the work in it that has this fingerprint, and
 * becomes the team's keeper. The team takes the instruction set of that work, if it can. */
otis_code checkpoint_open(Checkpoint *checkpoint, Team *team, const char *output,
                          uint64_t fingerprint, double sync_seconds, otis_error *error);

/* Collective. Lets every rank fetch every unit that has been kept so far. */
otis_code checkpoint_share(Checkpoint *checkpoint, const Team *team, otis_error *error);

/* The output of a unit of kept job number `stage`, which had so many units. */
otis_code checkpoint_fetch(const Checkpoint *checkpoint, int64_t stage, int64_t units, int64_t unit,
                           Buffer *output, otis_error *error);

/* Collective. `finished` says that the output is in place, and the work can go; otherwise it is
 * synced. */
otis_code checkpoint_close(Checkpoint *checkpoint, const Team *team, bool finished,
                           otis_error *error);
