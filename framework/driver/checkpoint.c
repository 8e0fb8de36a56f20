#include "framework/driver/checkpoint.h"

#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/hash.h"
#include "io/journal_index.h"

/* A draft repeats all of its unit so far, so the wait after one grows with its size. */
static const double DRAFT_BYTES_A_SECOND = 1e5;

static uint64_t stage_key(int64_t stage, int64_t units) {
    return hash_next(hash_next(0, stage), units);
}

static otis_code read_kept(const Checkpoint *checkpoint, const Kept *kept, Buffer *output,
                           otis_error *error) {
    FolderPath path = checkpoint_journal_path(checkpoint->folder.text, kept->journal);
    return journal_read(path.text, kept->place, output, error);
}

/* A kept job, as the job of those of its units that are still to be done. */
typedef struct {
    Checkpoint *checkpoint;
    const Job *job;
    uint64_t key;
    Buffer pending; /* their numbers */
    Buffer begun;   /* an index of those that were kept in part */
} Stage;

static void stage_free(Stage *stage) {
    buffer_free(&stage->pending);
    buffer_free(&stage->begun);
}

/* A unit in progress, which is kept in part whenever a checkpoint is due. */
typedef struct {
    Journal *journal;
    JournalPlace place;
    const Buffer *output;
    const Poll *poll;
    double due;
} Draft;

/* A journal remembers a failure, and reports it at the next record or sync. */
static void keep_draft(Draft *draft) {
    otis_error ignored;
    if (draft->output->size > draft->place.size &&
        journal_append(draft->journal, &draft->place, draft->output, &ignored) == OTIS_OK)
        journal_hasten(draft->journal);
}

static bool poll_and_keep(void *context) {
    Draft *draft = context;
    if (draft->output->size > draft->place.size && clock_coarse_seconds() >= draft->due) {
        keep_draft(draft);
        draft->due = clock_coarse_seconds() + MAX(draft->journal->sync_seconds,
                                                  (double)draft->place.size / DRAFT_BYTES_A_SECOND);
    }
    return poll_caller(draft->poll, NULL) == OTIS_OK;
}

static otis_code continue_unit(const Stage *stage, int64_t unit, int thread, const Poll *poll,
                               Buffer *output, otis_error *error) {
    const Kept *begun = journal_index_find(&stage->begun, stage->key, unit);
    if (begun)
        TRY(read_kept(stage->checkpoint, begun, output, error));
    Journal *journal = &stage->checkpoint->journal;
    Draft draft = {journal,
                   {stage->key, unit, .unfinished = 1, .size = output->size},
                   output,
                   poll,
                   clock_coarse_seconds() + journal->sync_seconds};
    const Job *job = stage->job;
    otis_code code =
        job->run(job->context, unit, thread, &(Poll){poll_and_keep, &draft}, output, error);
    if (code == OTIS_STOPPED)
        keep_draft(&draft);
    return code;
}

/* The output is the unit's own, unless that stays, and then a Kept. */
static otis_code run_and_keep(void *context, int64_t place, int thread, const Poll *poll,
                              Buffer *output, otis_error *error) {
    const Stage *stage = context;
    const Job *job = stage->job;
    int64_t unit = ((const int64_t *)stage->pending.data)[place];
    Kept kept = {{.stage = stage->key, unit}, stage->checkpoint->name};
    TRY(job->continues ? continue_unit(stage, unit, thread, poll, output, error)
                       : job->run(job->context, unit, thread, poll, output, error));
    TRY(journal_append(&stage->checkpoint->journal, &kept.place, output, error));
    if (job->stays)
        output->size = 0;
    return buffer_append(output, &kept, sizeof kept, error);
}

static otis_code collect_kept(void *context, int64_t place, const Buffer *output,
                              otis_error *error) {
    (void)place;
    const Stage *stage = context;
    Buffer own = *output;
    Kept kept;
    own.size -= sizeof kept;
    memcpy(&kept, (const char *)own.data + own.size, sizeof kept);
    stage->checkpoint->finished++;
    TRY(buffer_append(&stage->checkpoint->index, &kept, sizeof kept, error));
    const Job *job = stage->job;
    return job->collect ? job->collect(job->context, kept.place.unit, &own, error) : OTIS_OK;
}

static bool pass_on_tick(void *context) {
    const Job *job = ((const Stage *)context)->job;
    return job->tick(job->context);
}

/* Collects the units that are done, and lists the others. */
static otis_code replay(Stage *stage, otis_error *error) {
    Checkpoint *checkpoint = stage->checkpoint;
    const Job *job = stage->job;
    SCOPED(buffer_free) Buffer output = {0};
    journal_index_tidy(&checkpoint->index);
    checkpoint->units += job->units;
    for (int64_t unit = 0; unit < job->units; unit++) {
        const Kept *kept = journal_index_find(&checkpoint->index, stage->key, unit);
        if (kept && kept->place.unfinished)
            TRY(buffer_append(&stage->begun, kept, sizeof *kept, error));
        if (!kept || kept->place.unfinished) {
            TRY(buffer_append(&stage->pending, &unit, sizeof unit, error));
            continue;
        }
        checkpoint->reused++;
        checkpoint->finished++;
        if (job->collect && !job->stays)
            TRY(read_kept(checkpoint, kept, &output, error));
        if (job->collect)
            TRY(job->collect(job->context, unit, &output, error));
    }
    return OTIS_OK;
}

static otis_code map_kept(const Team *team, const Job *job, otis_error *error) {
    Checkpoint *checkpoint = (Checkpoint *)team->keeper;
    SCOPED(stage_free)
    Stage stage = {checkpoint, job, .key = stage_key(checkpoint->stages++, job->units)};
    TRY(team_agree(team, team->rank == 0 ? replay(&stage, error) : OTIS_OK, error));
    TRY(team_share(team, &stage.pending, error));
    TRY(team_share(team, &stage.begun, error));
    Job rest = {.units = stage.pending.size / (int64_t)sizeof(int64_t),
                .context = &stage,
                .run = run_and_keep,
                .collect = collect_kept,
                .tick = job->tick ? pass_on_tick : NULL};
    return team_map(team, &rest, error);
}

/* The journals of earlier runs, which the team reads through together. */
typedef struct {
    Checkpoint *checkpoint;
    Buffer names;
    int32_t vector_bytes; /* of the instruction set that they were computed with */
} Survey;

static void survey_free(Survey *survey) {
    buffer_free(&survey->names);
}

static otis_code list_journal(void *context, int64_t unit, int thread, const Poll *poll,
                              Buffer *output, otis_error *error) {
    (void)thread, (void)poll;
    const Survey *survey = context;
    JournalName name = ((const JournalName *)survey->names.data)[unit];
    return journal_index_read(survey->checkpoint->folder.text, name, output, error);
}

static otis_code index_journal(void *context, int64_t unit, const Buffer *output,
                               otis_error *error) {
    (void)unit;
    Checkpoint *checkpoint = ((const Survey *)context)->checkpoint;
    return buffer_append(&checkpoint->index, output->data, output->size, error);
}

static uint64_t with_kernels(uint64_t fingerprint, const Kernels *kernels) {
    return hash_next(fingerprint, kernels->vector_bytes);
}

/* The widest instruction set, up to the team's, in which there is work; else the team's. */
static const Kernels *choose_kernels(const Buffer *names, uint64_t fingerprint,
                                     const Kernels *own) {
    for (const Kernels *kernels = own; kernels; kernels = kernels_up_to(kernels->vector_bytes / 2))
        for (int64_t k = 0; k < names->size / (int64_t)sizeof(JournalName); k++)
            if (((const JournalName *)names->data)[k].fingerprint ==
                with_kernels(fingerprint, kernels))
                return kernels;
    return own;
}

static otis_code take_folder(Survey *survey, uint64_t fingerprint, const Kernels *own,
                             otis_error *error) {
    Checkpoint *checkpoint = survey->checkpoint;
    TRY(checkpoint_folder_lock(checkpoint->folder.text, &checkpoint->lock, error));
    checkpoint->locked = true;
    checkpoint_folder_tidy(checkpoint->folder.text);
    SCOPED(buffer_free) Buffer all = {0};
    TRY(checkpoint_folder_list(checkpoint->folder.text, &all, error));
    const Kernels *kernels = choose_kernels(&all, fingerprint, own);
    survey->vector_bytes = kernels->vector_bytes;
    checkpoint->name.fingerprint = with_kernels(fingerprint, kernels);
    for (int64_t k = 0; k < all.size / (int64_t)sizeof(JournalName); k++) {
        const JournalName *name = (const JournalName *)all.data + k;
        if (name->fingerprint != checkpoint->name.fingerprint) {
            checkpoint->has_others = true;
            continue;
        }
        checkpoint->name.run = MAX(checkpoint->name.run, name->run + 1);
        TRY(buffer_append(&survey->names, name, sizeof *name, error));
    }
    return OTIS_OK;
}

otis_code checkpoint_open(Checkpoint *checkpoint, Team *team, const char *output,
                          uint64_t fingerprint, double sync_seconds, otis_error *error) {
    *checkpoint = (Checkpoint){.keeper = {map_kept}, .folder = checkpoint_folder_of(output)};
    SCOPED(survey_free) Survey survey = {.checkpoint = checkpoint};
    TRY(team_agree(
        team, team->rank == 0 ? take_folder(&survey, fingerprint, team->kernels, error) : OTIS_OK,
        error));
    team_broadcast(team, &survey.vector_bytes, sizeof survey.vector_bytes, 0);
    team_broadcast(team, &checkpoint->name, sizeof checkpoint->name, 0);
    TRY(team_share(team, &survey.names, error));
    Job job = {.units = survey.names.size / (int64_t)sizeof(JournalName),
               &survey,
               list_journal,
               index_journal};
    if (job.units > 0)
        TRY(team_map(team, &job, error));

    checkpoint->name.rank = team->rank;
    checkpoint->journal_path = checkpoint_journal_path(checkpoint->folder.text, checkpoint->name);
    journal_start(&checkpoint->journal, checkpoint->journal_path.text, sync_seconds);
    team->kernels = kernels_up_to(survey.vector_bytes);
    team->keeper = &checkpoint->keeper;
    return OTIS_OK;
}

/* Another node is sure to see only what has been synced. */
otis_code checkpoint_share(Checkpoint *checkpoint, const Team *team, otis_error *error) {
    if (team->size > 1)
        TRY(team_agree(team, journal_sync(&checkpoint->journal, error), error));
    journal_index_tidy(&checkpoint->index);
    return team_share(team, &checkpoint->index, error);
}

otis_code checkpoint_fetch(const Checkpoint *checkpoint, int64_t stage, int64_t units, int64_t unit,
                           Buffer *output, otis_error *error) {
    const Kept *kept = journal_index_find(&checkpoint->index, stage_key(stage, units), unit);
    if (!kept || kept->place.unfinished)
        return ERROR(error, OTIS_FAILED, "%s: lacks a part of the result", checkpoint->folder.text);
    return read_kept(checkpoint, kept, output, error);
}

otis_code checkpoint_close(Checkpoint *checkpoint, const Team *team, bool finished,
                           otis_error *error) {
    otis_code code = finished ? OTIS_OK : journal_sync(&checkpoint->journal, error);
    /* Rank 0 alone would take long over thousands of journals. */
    if (finished && checkpoint->journal.size > 0)
        unlink(checkpoint->journal_path.text);
    journal_close(&checkpoint->journal);
    buffer_free(&checkpoint->index);
    code = team_agree(team, code, error);
    if (checkpoint->locked && finished)
        checkpoint_folder_clear(checkpoint->folder.text, checkpoint->name.fingerprint);
    if (checkpoint->locked)
        checkpoint_folder_unlock(checkpoint->folder.text, checkpoint->lock);
    checkpoint->locked = false;
    return code;
}
