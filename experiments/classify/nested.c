#include "experiments/classify/nested.h"

#include <math.h>

#include "core/text.h"
#include "experiments/classify/neighbors.h"
#include "experiments/classify/stage.h"

typedef struct {
    Voting voting;
    Neighbors neighbors;
    Scratch scratch[2];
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
        choice_keep_better(best, choices[k]);
    return OTIS_OK;
}

static otis_code survey_layer(const Turn *turn, otis_error *error) {
    const Search *search = turn->context;
    const Study *study = search->study;
    Scaling scaling = study->protocol.scaling;
    int32_t layer = (int32_t)(turn->unit % study->layers);
    Sample sample =
        training_sample(study, search->findings->trials + turn->unit / study->layers, layer);
    Survey *survey = turn->result;
    survey->median = sample_quantile(&sample, 0.5);
    survey->scale = scaling == SCALE_MEDIAN ? survey->median
                    : scaling == SCALE_MAX  ? sample_quantile(&sample, 1)
                                            : 1;
    return choose_k(search->workers + turn->thread, &sample, study->protocol.neighbors, layer,
                    turn->poll, &survey->choice, error);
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
        choice_keep_better(trial->choices + KNN, survey->choice);
        findings->gamma_fits |=
            some_gamma_fits(study->protocol.gammas, survey->median / survey->scale);
    }
    return OTIS_OK;
}

/* The second and third stages: for each cell, its best C, if that beats the trial's best so far. */
static otis_code score_cell(const Turn *turn, otis_error *error) {
    const Search *search = turn->context;
    const Protocol *protocol = &search->study->protocol;
    Cell cell = ((const Cell *)search->cells.data)[turn->unit];
    const Trial *trial = search->findings->trials + cell.trial;
    Race race = {.sample = training_sample(search->study, trial, cell.layer),
                 .folds = protocol->folds,
                 .cs = protocol->cs,
                 .gamma = protocol->gammas.values[cell.gamma],
                 .scale = trial->scales[cell.layer],
                 .kernel = {.layer = cell.layer, .gamma = cell.gamma},
                 .best = trial->choices[SVM]};
    return race_run(&race, &search->workers[turn->thread].voting, turn->poll, turn->notes,
                    turn->result, error);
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
        choice_keep_better(search->findings->trials[cells[unit].trial].choices + SVM, score->best);
        effort_add(&search->findings->effort, score->effort);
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

static otis_code predict_trial(const Turn *turn, otis_error *error) {
    const Search *search = turn->context;
    const Study *study = search->study;
    const Trial *trial = search->findings->trials + turn->unit;
    Worker *worker = search->workers + turn->thread;
    Verdict *verdict = turn->result;
    Sample for_svm = test_sample(study, trial, trial->choices[SVM].layer);
    Sample for_knn = test_sample(study, trial, trial->choices[KNN].layer);
    RealList c = {1, study->protocol.cs.values + trial->choices[SVM].c_or_k};
    RealList k = {1, study->protocol.neighbors.values + trial->choices[KNN].c_or_k};
    double gamma = study->protocol.gammas.values[trial->choices[SVM].gamma];
    TRY(gram_fill(&worker->voting.gram, &for_svm, gamma, trial->scales[trial->choices[SVM].layer],
                  error));
    TRY(voting_run(&worker->voting, &for_svm, TEST_FOLD, c, turn->poll, error));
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
        effort_add(&findings->effort, verdict->effort);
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
    double splits = (double)search->findings->count * spaces * 2 * sizeof(int32_t);
    return error_within(memory_require(kernel * threads + splits, error), error,
                        "the splits and the kernels of %d thread%s", threads, plural(threads));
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
