#include "framework/driver/verification.h"

#include <inttypes.h>
#include <string.h>

#include "core/hash.h"
#include "core/random.h"
#include "framework/driver/glpk.h"
#include "framework/pairwise.h"

typedef struct {
    int64_t row;
    int64_t col;
    double alpha;
    double value;
    int64_t status;
    int64_t first_entry; /* -1 if the plan was not stored */
    int64_t entries;
} Claim;

/* The claims are read and checked so many at a time, or until their plans take so many bytes. */
enum { BATCH_CLAIMS = 1 << 18, BATCH_BYTES = 64 << 20 };

/* The most units of a batch. Each takes a record of the checkpoint, and a place in its index. */
enum { BATCH_UNITS = 1 << 14 };

typedef struct {
    const Comparison *comparison;
    const Sample *sample;
    const Team *team;
    Random random;
    int64_t done;     /* the claims before this batch */
    uint64_t balance; /* 0 if the plans so far are those of the pairs with the same numbers */
    Buffer claims;
    Buffer entries;
    Verdict *verdict;
} Run;

static void run_free(Run *run) {
    buffer_free(&run->claims);
    buffer_free(&run->entries);
}

/* Plans are in an order of their own within each alpha, so a plan names the pair of its claim. */
static otis_code read_plan(Run *run, int64_t number, Claim *claim, otis_error *error) {
    const Comparison *comparison = run->comparison;
    int64_t pair[2];
    claim->first_entry = run->entries.size / (int64_t)sizeof(Entry);
    TRY(pairwise_read_plan(run->sample->file, number, pair, &run->entries, error));
    claim->entries = run->entries.size / (int64_t)sizeof(Entry) - claim->first_entry;
    REQUIRE(pair[0] >= 0 && pair[0] < comparison->first.count &&
                pair[1] > (comparison_is_mirrored(comparison) ? pair[0] : -1) &&
                pair[1] < comparison_cols(comparison),
            error, "%s: row %" PRId64 " of /plans/pairs is not a pair of the result",
            hdf5_path(run->sample->file), number);
    claim->row = pair[0];
    claim->col = pair[1];
    int64_t place = number % pair_count(comparison);
    run->balance += hash_mix(number - place + pair_number(comparison, pair[0], pair[1]));
    run->balance -= hash_mix(number);
    return OTIS_OK;
}

static otis_code add_claim(Run *run, int64_t number, otis_error *error) {
    const PairwiseFile *result = run->sample->result;
    int64_t layer = number / pair_count(run->comparison);
    Claim claim = {.alpha = result->alphas.values[layer], .first_entry = -1};
    if (result->has_plans)
        TRY(read_plan(run, number, &claim, error));
    else
        pair_at(run->comparison, number % pair_count(run->comparison), &claim.row, &claim.col);
    int64_t cell = (layer * result->rows + claim.row) * result->cols + claim.col;
    TRY(pairwise_read_cell(run->sample->file, cell, &claim.value, &claim.status, error));
    claim.value *= result->root ? claim.value : 1;
    REQUIRE(claim.status == OTIS_CONVERGED ||
                (claim.status == OTIS_ITERATION_LIMIT &&
                 (result->settings.max_iter > 0 || is_regularised(&run->comparison->settings))),
            error, "%s: /status holds %" PRId64 ", which these settings cannot give",
            hdf5_path(run->sample->file), claim.status);
    return buffer_append(&run->claims, &claim, sizeof claim, error);
}

/* Claim k is drawn from the k-th of as many equal runs of pairs as there are claims. */
static otis_code draw_batch(Run *run, otis_error *error) {
    const Sample *sample = run->sample;
    __int128 total = (__int128)sample->result->alphas.count * pair_count(run->comparison);
    run->claims.size = run->entries.size = 0;
    int64_t k = run->done;
    for (; k < MIN(sample->count, run->done + BATCH_CLAIMS) && run->entries.size < BATCH_BYTES;
         k++) {
        int64_t begin = (int64_t)(total * k / sample->count);
        int64_t end = (int64_t)(total * (k + 1) / sample->count);
        TRY(add_claim(run, begin + random_below(&run->random, end - begin), error));
    }
    REQUIRE(k < total || run->balance == 0, error, "%s: /plans/pairs lists a pair twice",
            hdf5_path(sample->file));
    return OTIS_OK;
}

static bool pass_on_poll(void *poll, double done) {
    (void)done;
    return poll_caller(poll, NULL) == OTIS_OK;
}

/* A plan depends on its two spaces alone, so this is the one that the stored value came from. */
static otis_code solve_again(const Run *run, Comparison pair, const Poll *poll, Buffer *entries,
                             otis_error *error) {
    Team alone = {
        .size = 1, .threads = 1, .kernels = run->team->kernels, .minimizer = run->team->minimizer};
    pair.settings.progress = pass_on_poll;
    pair.settings.progress_context = (void *)poll;
    double value;
    PairwiseResult result = {.values = &value, .keep_plans = true};
    otis_code code = pairwise_run(&alone, &pair, 1, &result, error);
    const otis_plans *plans = &result.plans;
    for (int64_t e = 0; code == OTIS_OK && e < plans->offsets[1]; e++) {
        Entry entry = {(int32_t)plans->row[e], (int32_t)plans->col[e], plans->mass[e]};
        code = buffer_append(entries, &entry, sizeof entry, error);
    }
    pairwise_result_free(&result);
    return code;
}

static otis_code check_claim(const Run *run, const Claim *claim, const Poll *poll, Finding *finding,
                             otis_error *error) {
    const Comparison *all = run->comparison;
    const otis_space *x = comparison_space(all, claim->row);
    const otis_space *y = comparison_space(all, comparison_col_base(all) + claim->col);
    Comparison pair = {{x, 1, "the first input"}, {y, 1, "the second"}, all->metric, all->settings};
    pair.settings.alpha = claim->alpha;

    SCOPED(buffer_free) Buffer solved = {0};
    Answer answer = {.value = claim->value, .status = (otis_status)claim->status};
    if (claim->first_entry >= 0) {
        answer.plan = (Plan){claim->entries, (Entry *)run->entries.data + claim->first_entry};
    } else {
        TRY(solve_again(run, pair, poll, &solved, error));
        answer.plan = (Plan){solved.size / (int64_t)sizeof(Entry), solved.data};
    }
    return audit_answer(x, y, &pair.settings, answer, poll, finding, error);
}

static void merge_verdict(Verdict *whole, const Verdict *part) {
    if (part->faults > 0 && (whole->faults == 0 || part->first_faulty < whole->first_faulty)) {
        whole->first_faulty = part->first_faulty;
        whole->first_fault = part->first_fault;
    }
    whole->checked += part->checked;
    whole->unconverged += part->unconverged;
    whole->faults += part->faults;
    whole->largest.marginals = MAX(whole->largest.marginals, part->largest.marginals);
    whole->largest.value = MAX(whole->largest.value, part->largest.value);
    whole->largest.gap = MAX(whole->largest.gap, part->largest.gap);
}

static int64_t claim_count(const Run *run) {
    return run->claims.size / (int64_t)sizeof(Claim);
}

/* A unit's claims are BATCH_UNITS apart. Its output is a Verdict, cut off after the message. */
static otis_code check_unit(void *context, int64_t unit, int thread, const Poll *poll,
                            Buffer *output, otis_error *error) {
    (void)thread;
    const Run *run = context;
    Verdict verdict = {0};
    for (int64_t k = unit; k < claim_count(run); k += BATCH_UNITS) {
        const Claim *claim = (const Claim *)run->claims.data + k;
        Finding finding;
        TRY(check_claim(run, claim, poll, &finding, error));
        Verdict one = {.checked = 1,
                       .unconverged = claim->status != OTIS_CONVERGED,
                       .faults = *finding.fault.message != '\0',
                       .largest = finding.deviations,
                       .first_faulty = run->done + k};
        if (one.faults > 0)
            error_write(&one.first_fault, "spaces %" PRId64 " and %" PRId64 " at alpha %g: %s",
                        claim->row, claim->col, claim->alpha, finding.fault.message);
        merge_verdict(&verdict, &one);
    }
    size_t size = offsetof(Verdict, first_fault.message) + strlen(verdict.first_fault.message);
    return buffer_append(output, &verdict, (int64_t)size, error);
}

static otis_code note_unit(void *context, int64_t unit, const Buffer *output, otis_error *error) {
    (void)unit, (void)error;
    Verdict part = {0};
    memcpy(&part, output->data, MIN((size_t)output->size, sizeof part - 1));
    merge_verdict(((Run *)context)->verdict, &part);
    return OTIS_OK;
}

static bool report_progress(void *context) {
    const Run *run = context;
    double done = (double)run->verdict->checked / (double)run->sample->count;
    return settings_go_on(&run->comparison->settings, done);
}

otis_code sample_verify(const Team *team, const Comparison *comparison, const Sample *sample,
                        Verdict *verdict, otis_error *error) {
    *verdict = (Verdict){0};
    SCOPED(run_free)
    Run run = {comparison, sample, team, random_stream(sample->seed, 0), .verdict = verdict};
    Job job = {0, &run, check_unit, note_unit, .tick = report_progress, .kept = true};
    Team checkers = *team;
    if (!glpk_is_thread_safe())
        checkers.threads = 1;
    for (; run.done < sample->count; run.done += claim_count(&run)) {
        TRY(team_agree(team, team->rank == 0 ? draw_batch(&run, error) : OTIS_OK, error));
        TRY(team_share(team, &run.claims, error));
        TRY(team_share(team, &run.entries, error));
        job.units = MIN(claim_count(&run), BATCH_UNITS);
        TRY(team_map(&checkers, &job, error));
    }
    return OTIS_OK;
}
