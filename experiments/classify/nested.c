#include "experiments/classify/nested.h"

#include <math.h>

#include "core/text.h"
#include "experiments/classify/neighbors.h"
#include "experiments/classify/stage.h"

typedef struct {
    Voting voting;
    Neighbors neighbors;
    Scratch scratch[3];
} Worker;

/* One kernel of one trial: the unit of the search. */
typedef struct {
    int32_t trial;
    int32_t layer;
    int32_t gamma;
} Cell;

typedef struct {
    const Team *team;
    const Study *study;
    Findings *findings;
    Tracker tracker;
    Worker *workers;
    Buffer cells; /* of the stage at hand */
} Search;

static void search_free(Search *search) {
    for (int thread = 0; search->workers && thread < search->team->threads; thread++) {
        Worker *worker = search->workers + thread;
        voting_free(&worker->voting);
        neighbors_free(&worker->neighbors);
        for (int k = 0; k < COUNT_OF(worker->scratch); k++)
            scratch_free(worker->scratch + k);
    }
    buffer_free(&search->cells);
}

static bool is_better(Choice x, Choice y) {
    if (x.errors != y.errors)
        return x.errors < y.errors;
    if (x.layer != y.layer)
        return x.layer < y.layer;
    return x.gamma != y.gamma ? x.gamma < y.gamma : x.c_or_k < y.c_or_k;
}

static void keep_better(Choice *best, Choice other) {
    if (is_better(other, *best))
        *best = other;
}

/* With no targets: whatever chooses is given this, and so never sees a test space. */
static Sample training_sample(const Study *study, const Trial *trial, int32_t layer) {
    int64_t spaces = study->classes.spaces;
    return (Sample){&study->classes, &trial->split,
                    .values = study->values + layer * spaces * spaces};
}

/* The first stage: for each layer of each trial, its scale and its best k. */
typedef struct {
    double median;
    double scale;
    Choice choice;
} Survey;

static otis_code choose_k(Worker *worker, const Sample *sample, RealList counts, int32_t layer,
                          const Poll *poll, Choice *best, otis_error *error) {
    int32_t *predictions;
    Choice *choices;
    TRY(scratch_reserve(worker->scratch, (void *)&choices, counts.count, sizeof *choices, error));
    TRY(scratch_reserve(worker->scratch + 1, (void *)&predictions, counts.count, sizeof(int32_t),
                        error));
    for (int32_t k = 0; k < counts.count; k++)
        choices[k] = (Choice){.layer = layer, .c_or_k = k};
    for (int32_t row = 0; row < sample_size(sample); row++) {
        TRY(poll_caller(poll, error));
        TRY(neighbors_predict(&worker->neighbors, sample, row, counts, predictions, error));
        for (int32_t k = 0; k < counts.count; k++)
            choices[k].errors += predictions[k] != sample_class(sample, row);
    }
    *best = choices[0];
    for (int32_t k = 1; k < counts.count; k++)
        keep_better(best, choices[k]);
    return OTIS_OK;
}

static otis_code survey_layer(void *context, int64_t unit, int thread, const Poll *poll,
                              void *result, otis_error *error) {
    const Search *search = context;
    const Study *study = search->study;
    Scaling scaling = study->protocol.scaling;
    int32_t layer = (int32_t)(unit % study->layers);
    Sample sample = training_sample(study, search->findings->trials + unit / study->layers, layer);
    Survey *survey = result;
    survey->median = sample_quantile(&sample, 0.5);
    survey->scale = scaling == SCALE_MEDIAN ? survey->median
                    : scaling == SCALE_MAX  ? sample_quantile(&sample, 1)
                                            : 1;
    return choose_k(search->workers + thread, &sample, study->protocol.neighbors, layer, poll,
                    &survey->choice, error);
}

static bool some_gamma_fits(RealList gammas, double distance) {
    for (int64_t k = 0; k < gammas.count; k++)
        if (gammas.values[k] * distance > 1e-6 && gammas.values[k] * distance < 100)
            return true;
    return false;
}

static otis_code survey_layers(Search *search, otis_error *error) {
    const Study *study = search->study;
    Findings *findings = search->findings;
    Stage stage = {findings->count * study->layers, sizeof(Survey), search, survey_layer};
    SCOPED(buffer_free) Buffer results = {0};
    TRY(stage_run(search->team, &stage, &search->tracker, &results, error));
    for (int64_t unit = 0; unit < stage.units; unit++) {
        const Survey *survey = (const Survey *)results.data + unit;
        Trial *trial = findings->trials + unit / study->layers;
        trial->scales[unit % study->layers] = survey->scale;
        keep_better(trial->choices + KNN, survey->choice);
        findings->gamma_fits |=
            some_gamma_fits(study->protocol.gammas, survey->median / survey->scale);
    }
    return OTIS_OK;
}

/* The second and third stages: for each cell, its best C, if that beats the trial's best so far. */
typedef struct {
    Effort effort;
    Choice choice;
} Score;

static void add_effort(Findings *findings, Effort effort) {
    findings->effort.fits += effort.fits;
    findings->effort.unsettled += effort.unsettled;
}

static otis_code fill_gram(Voting *voting, const Study *study, const Trial *trial,
                           const Sample *sample, Choice choice, otis_error *error) {
    return gram_fill(&voting->gram, sample, study->protocol.gammas.values[choice.gamma],
                     trial->scales[choice.layer], error);
}

/* The values of C that may still win. Errors only grow, so one that is behind stays behind. */
typedef struct {
    int64_t count;
    Choice *choices;
    double *cs;
} Field;

static void drop_beaten(Field *field, RealList cs, Choice best) {
    int64_t kept = 0;
    for (int64_t k = 0; k < field->count; k++) {
        if (!is_better(field->choices[k], best))
            continue;
        field->cs[kept] = cs.values[field->choices[k].c_or_k];
        field->choices[kept++] = field->choices[k];
    }
    field->count = kept;
}

static void count_errors(const Field *field, const Voting *voting, const Sample *sample) {
    for (int64_t k = 0; k < field->count; k++)
        for (int32_t t = 0; t < voting->targets.count; t++)
            field->choices[k].errors +=
                voting_winner(voting, k, t) != sample_class(sample, voting->targets.rows[t]);
}

static otis_code score_cell(void *context, int64_t unit, int thread, const Poll *poll, void *result,
                            otis_error *error) {
    const Search *search = context;
    const Protocol *protocol = &search->study->protocol;
    Cell cell = ((const Cell *)search->cells.data)[unit];
    const Trial *trial = search->findings->trials + cell.trial;
    Sample sample = training_sample(search->study, trial, cell.layer);
    Scratch *scratch = search->workers[thread].scratch;
    Voting *voting = &search->workers[thread].voting;
    Field field = {.count = protocol->cs.count};
    TRY(scratch_reserve(scratch, (void *)&field.choices, field.count, sizeof(Choice), error));
    TRY(scratch_reserve(scratch + 2, (void *)&field.cs, field.count, sizeof(double), error));
    for (int32_t k = 0; k < field.count; k++)
        field.choices[k] = (Choice){0, cell.layer, cell.gamma, k};

    Choice best = trial->choices[SVM];
    voting->effort = (Effort){0};
    drop_beaten(&field, protocol->cs, best);
    if (field.count > 0)
        TRY(fill_gram(voting, search->study, trial, &sample, field.choices[0], error));
    for (int32_t fold = 0; fold < protocol->folds && field.count > 0; fold++) {
        TRY(voting_run(voting, &sample, fold, (RealList){field.count, field.cs}, poll, error));
        count_errors(&field, voting, &sample);
        drop_beaten(&field, protocol->cs, best);
    }
    for (int64_t k = 0; k < field.count; k++)
        keep_better(&best, field.choices[k]);
    *(Score *)result = (Score){voting->effort, best};
    return OTIS_OK;
}

/* A lattice through the middle of the grid. It is scored first, to set a mark for the rest. */
static bool is_pilot(const Study *study, Cell cell) {
    int64_t gamma = cell.gamma - study->protocol.gammas.count / 2;
    int64_t layer = cell.layer - study->layers / 2;
    return (gamma + 4 * layer) % 11 == 0;
}

static otis_code list_cells(Search *search, bool pilots, otis_error *error) {
    const Study *study = search->study;
    search->cells.size = 0;
    for (Cell cell = {0}; cell.trial < search->findings->count; cell.trial++)
        for (cell.layer = 0; cell.layer < study->layers; cell.layer++)
            for (cell.gamma = 0; cell.gamma < study->protocol.gammas.count; cell.gamma++)
                if (is_pilot(study, cell) == pilots)
                    TRY(buffer_append(&search->cells, &cell, sizeof cell, error));
    return OTIS_OK;
}

static otis_code score_cells(Search *search, bool pilots, otis_error *error) {
    TRY(team_agree(search->team, list_cells(search, pilots, error), error));
    const Cell *cells = search->cells.data;
    Stage stage = {search->cells.size / (int64_t)sizeof(Cell), sizeof(Score), search, score_cell};
    SCOPED(buffer_free) Buffer results = {0};
    TRY(stage_run(search->team, &stage, &search->tracker, &results, error));
    for (int64_t unit = 0; unit < stage.units; unit++) {
        const Score *score = (const Score *)results.data + unit;
        keep_better(search->findings->trials[cells[unit].trial].choices + SVM, score->choice);
        add_effort(search->findings, score->effort);
    }
    return OTIS_OK;
}

/* The last stage: for each trial, what its choices predict. */
typedef struct {
    Effort effort;
    int32_t predictions[][CLASSIFIERS];
} Verdict;

static Sample test_sample(const Study *study, const Trial *trial, int32_t layer) {
    Sample sample = training_sample(study, trial, layer);
    sample.target_count = trial->target_count;
    if (trial->split.test_count > 0) {
        sample.targets = trial->split.test;
        sample.target_values = sample.values;
    } else {
        sample.target_values =
            study->queries + (int64_t)layer * study->query_count * study->classes.spaces;
    }
    return sample;
}

static otis_code predict_trial(void *context, int64_t unit, int thread, const Poll *poll,
                               void *result, otis_error *error) {
    const Search *search = context;
    const Study *study = search->study;
    const Trial *trial = search->findings->trials + unit;
    Worker *worker = search->workers + thread;
    Verdict *verdict = result;
    Sample for_svm = test_sample(study, trial, trial->choices[SVM].layer);
    Sample for_knn = test_sample(study, trial, trial->choices[KNN].layer);
    RealList c = {1, study->protocol.cs.values + trial->choices[SVM].c_or_k};
    RealList k = {1, study->protocol.neighbors.values + trial->choices[KNN].c_or_k};
    worker->voting.effort = (Effort){0};
    TRY(fill_gram(&worker->voting, study, trial, &for_svm, trial->choices[SVM], error));
    TRY(voting_run(&worker->voting, &for_svm, TEST_FOLD, c, poll, error));
    verdict->effort = worker->voting.effort;
    for (int32_t t = 0; t < trial->target_count; t++) {
        verdict->predictions[t][SVM] = voting_winner(&worker->voting, 0, t);
        TRY(neighbors_predict(&worker->neighbors, &for_knn, sample_size(&for_knn) + t, k,
                              &verdict->predictions[t][KNN], error));
    }
    return OTIS_OK;
}

static otis_code predict_trials(Search *search, otis_error *error) {
    Findings *findings = search->findings;
    int64_t most = MAX(findings->trials->target_count, search->study->query_count);
    int64_t size = (int64_t)sizeof(Verdict) + most * (int64_t)sizeof(int32_t[CLASSIFIERS]);
    Stage stage = {findings->count, size, search, predict_trial};
    SCOPED(buffer_free) Buffer results = {0};
    TRY(stage_run(search->team, &stage, &search->tracker, &results, error));
    for (int64_t unit = 0; unit < stage.units; unit++) {
        const Verdict *verdict = (const Verdict *)((const char *)results.data + unit * size);
        const Trial *trial = findings->trials + unit;
        add_effort(findings, verdict->effort);
        for (int32_t t = 0; t < trial->target_count; t++)
            for (int classifier = 0; classifier < CLASSIFIERS; classifier++)
                trial->predictions[classifier][t] = verdict->predictions[t][classifier];
    }
    return OTIS_OK;
}

int32_t nested_test_count(const Protocol *protocol, int32_t spaces) {
    return protocol->repeats > 0 ? (int32_t)MAX(1, lround(protocol->test_share * spaces)) : 0;
}

static int64_t trial_count(const Study *study) {
    return study->protocol.repeats + (study->query_count > 0);
}

int64_t nested_units(const Study *study) {
    return trial_count(study) * (study->layers * (1 + study->protocol.gammas.count) + 1);
}

/* The stream of the queries' trial is its own, so that --repeats does not change their classes. */
static otis_code begin_trial(const Study *study, int64_t repeat, Pool *pool, Trial *trial,
                             otis_error *error) {
    const Protocol *protocol = &study->protocol;
    bool tests = repeat < protocol->repeats;
    int32_t test_count = tests ? nested_test_count(protocol, study->classes.spaces) : 0;
    Random random = random_stream(protocol->seed, tests ? repeat + 1 : 0);
    TRY(split_draw(&study->classes, test_count, (int32_t)protocol->folds, random, pool,
                   &trial->split, error));
    trial->target_count = tests ? test_count : study->query_count;
    ALLOCATE(pool, trial->scales, study->layers, error);
    for (int classifier = 0; classifier < CLASSIFIERS; classifier++) {
        trial->choices[classifier].errors = INT32_MAX;
        ALLOCATE(pool, trial->predictions[classifier], trial->target_count, error);
    }
    return OTIS_OK;
}

/* A thread holds a kernel, and libsvm a copy in single precision. */
static otis_code require_memory(const Search *search, otis_error *error) {
    const Study *study = search->study;
    double spaces = study->classes.spaces;
    double kernel = spaces * spaces * (sizeof(SvmEntry) + sizeof(float));
    int threads = (int)MIN(search->team->threads, search->tracker.total);
    return error_within(memory_require(kernel * threads, error), error,
                        "the kernels of %d thread%s", threads, plural(threads));
}

static otis_code begin_search(Search *search, otis_error *error) {
    const Study *study = search->study;
    Findings *findings = search->findings;
    findings->count = trial_count(study);
    search->tracker = (Tracker){study->progress, study->progress_context, nested_units(study), 0};
    TRY(require_memory(search, error));
    ALLOCATE(&findings->pool, search->workers, search->team->threads, error);
    ALLOCATE(&findings->pool, findings->trials, findings->count, error);
    for (int64_t k = 0; k < findings->count; k++)
        TRY(begin_trial(study, k, &findings->pool, findings->trials + k, error));
    svm_start();
    return OTIS_OK;
}

otis_code nested_run(const Team *team, const Study *study, Findings *findings, otis_error *error) {
    *findings = (Findings){0};
    SCOPED(search_free) Search search = {team, study, .findings = findings};
    TRY(team_agree(team, begin_search(&search, error), error));
    TRY(survey_layers(&search, error));
    TRY(score_cells(&search, true, error));
    TRY(score_cells(&search, false, error));
    return predict_trials(&search, error);
}
