#include "framework/driver/verification.h"

#include <inttypes.h>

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

static int32_t narrow(int64_t index) {
    return (int32_t)MIN(MAX(index, INT32_MIN), INT32_MAX);
}

static otis_code append_plan(const otis_plans *plans, int64_t number, Buffer *entries,
                             otis_error *error) {
    for (int64_t e = plans->offsets[number]; e < plans->offsets[number + 1]; e++) {
        Entry entry = {narrow(plans->row[e]), narrow(plans->col[e]), plans->mass[e]};
        TRY(buffer_append(entries, &entry, sizeof entry, error));
    }
    return OTIS_OK;
}

static otis_code add_claim(const PairwiseFile *result, const Comparison *comparison, int64_t number,
                           Sample *sample, otis_error *error) {
    int64_t layer = number / pair_count(comparison);
    Claim claim = {.alpha = result->alphas.values[layer], .first_entry = -1};
    pair_at(comparison, number % pair_count(comparison), &claim.row, &claim.col);
    int64_t cell = (layer * result->rows + claim.row) * result->cols + claim.col;
    claim.value = result->values[cell] * (result->root ? result->values[cell] : 1);
    claim.status = result->status[cell];
    REQUIRE(claim.status == OTIS_CONVERGED ||
                (claim.status == OTIS_ITERATION_LIMIT && result->settings.max_iter > 0),
            error, "/status holds %" PRId64 ", which these settings cannot give", claim.status);

    const otis_plans *plans = &result->plans;
    if (plans->offsets) {
        REQUIRE(number < plans->count && plans->pairs[2 * number] == claim.row &&
                    plans->pairs[2 * number + 1] == claim.col,
                error, "/plans/pairs does not list the pairs in order");
        claim.first_entry = sample->entries.size / (int64_t)sizeof(Entry);
        claim.entries = plans->offsets[number + 1] - plans->offsets[number];
        TRY(append_plan(plans, number, &sample->entries, error));
    }
    return buffer_append(&sample->claims, &claim, sizeof claim, error);
}

otis_code sample_draw(const PairwiseFile *result, const Comparison *comparison, int64_t count,
                      int64_t seed, Sample *sample, otis_error *error) {
    REQUIRE(result->rows == comparison->first.count && result->cols == comparison_cols(comparison),
            error, "/values does not have a row and a column for each space");
    int64_t total = result->alphas.count * pair_count(comparison);
    count = MIN(count, total);
    Random random = random_stream(seed, 0);
    for (int64_t k = 0, begin = 0; k < count; k++) {
        int64_t end = (int64_t)((__int128)total * (k + 1) / count);
        TRY(add_claim(result, comparison, begin + random_below(&random, end - begin), sample,
                      error));
        begin = end;
    }
    return OTIS_OK;
}

int64_t sample_count(const Sample *sample) {
    return sample->claims.size / (int64_t)sizeof(Claim);
}

void sample_free(Sample *sample) {
    buffer_free(&sample->claims);
    buffer_free(&sample->entries);
}

typedef struct {
    const Comparison *comparison;
    const Sample *sample;
    const Kernels *kernels;
    int64_t first_faulty;
    Verdict *verdict;
} Run;

static bool pass_on_poll(void *poll, double done) {
    (void)done;
    return poll_caller(poll, NULL) == OTIS_OK;
}

/* A plan depends on its two spaces alone, so this is the one that the stored value came from. */
static otis_code solve_again(const Run *run, Comparison pair, const Poll *poll, Buffer *entries,
                             otis_error *error) {
    Team alone = {.size = 1, .threads = 1, .kernels = run->kernels};
    pair.settings.progress = pass_on_poll;
    pair.settings.progress_context = (void *)poll;
    double value;
    PairwiseResult result = {.values = &value, .keep_plans = true};
    otis_code code = pairwise_run(&alone, &pair, 1, &result, error);
    if (code == OTIS_OK)
        code = append_plan(&result.plans, 0, entries, error);
    pairwise_result_free(&result);
    return code;
}

static otis_code check_claim(void *context, int64_t unit, int thread, const Poll *poll,
                             Buffer *output, otis_error *error) {
    (void)thread;
    const Run *run = context;
    const Comparison *all = run->comparison;
    const Claim *claim = (const Claim *)run->sample->claims.data + unit;
    const otis_space *x = comparison_space(all, claim->row);
    const otis_space *y = comparison_space(all, comparison_col_base(all) + claim->col);
    Comparison pair = {{x, 1, "the first input"}, {y, 1, "the second"}, all->metric, all->settings};
    pair.settings.alpha = claim->alpha;

    SCOPED(buffer_free) Buffer solved = {0};
    Answer answer = {.value = claim->value, .status = (otis_status)claim->status};
    if (claim->first_entry >= 0) {
        answer.plan =
            (Plan){claim->entries, (Entry *)run->sample->entries.data + claim->first_entry};
    } else {
        TRY(solve_again(run, pair, poll, &solved, error));
        answer.plan = (Plan){solved.size / (int64_t)sizeof(Entry), solved.data};
    }
    TRY(buffer_resize(output, sizeof(Finding), error));
    return audit_answer(x, y, &pair.settings, answer, poll, output->data, error);
}

static otis_code note_finding(void *context, int64_t unit, const Buffer *output,
                              otis_error *error) {
    (void)error;
    Run *run = context;
    Verdict *verdict = run->verdict;
    const Finding *finding = output->data;
    const Claim *claim = (const Claim *)run->sample->claims.data + unit;
    verdict->checked++;
    verdict->unconverged += claim->status != OTIS_CONVERGED;
    verdict->largest.marginals = MAX(verdict->largest.marginals, finding->deviations.marginals);
    verdict->largest.value = MAX(verdict->largest.value, finding->deviations.value);
    verdict->largest.gap = MAX(verdict->largest.gap, finding->deviations.gap);
    if (!*finding->fault.message)
        return OTIS_OK;
    if (verdict->faults++ == 0 || unit < run->first_faulty) {
        run->first_faulty = unit;
        error_write(&verdict->first_fault, "spaces %" PRId64 " and %" PRId64 " at alpha %g: %s",
                    claim->row, claim->col, claim->alpha, finding->fault.message);
    }
    return OTIS_OK;
}

static bool report_progress(void *context) {
    const Run *run = context;
    double done = (double)run->verdict->checked / (double)MAX(1, sample_count(run->sample));
    return settings_go_on(&run->comparison->settings, done);
}

otis_code sample_verify(const Team *team, const Comparison *comparison, const Sample *sample,
                        Verdict *verdict, otis_error *error) {
    *verdict = (Verdict){0};
    Run run = {comparison, sample, team->kernels, 0, verdict};
    Job job = {sample_count(sample), &run, check_claim, note_finding, .tick = report_progress};
    Team checkers = *team;
    if (!glpk_is_thread_safe())
        checkers.threads = 1;
    return team_map(&checkers, &job, error);
}
