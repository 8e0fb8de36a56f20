/* The output and the summary of `otis classify`. docs/classify.md has the layout. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "cli/classify.h"
#include "cli/summary.h"
#include "core/hash.h"
#include "core/text.h"
#include "io/operand.h"
#include "io/option_attributes.h"

static const char *const TITLES[CLASSIFIERS] = {"SVM", "kNN"};
static const char *const PREFIXES[CLASSIFIERS] = {"", "knn_"};

/* What is told of each trial and classifier. NaN marks a figure that does not apply. */
enum { ACCURACY, INNER_ACCURACY, LAYER, ALPHA, SCALE, GAMMA, PENALTY, NEIGHBORS, FIGURES };

static const char *const FIGURE_NAMES[FIGURES] = {"accuracy", "inner_accuracy", "layer", "alpha",
                                                  "scale",    "gamma",          "c",     "k"};

typedef struct {
    double of[FIGURES];
} Figures;

static int64_t predicted(const Classification *run, const Trial *trial, int classifier, int32_t t) {
    return run->study.classes.numbers[trial->predictions[classifier][t]];
}

static double accuracy_of(const Classification *run, const Trial *trial, int classifier) {
    bool of_queries = trial->split.test_count == 0;
    const int64_t *truth = (of_queries ? &run->queries : &run->training)->classes;
    if (!truth)
        return NAN;
    int32_t right = 0;
    for (int32_t t = 0; t < trial->target_count; t++)
        right +=
            predicted(run, trial, classifier, t) == truth[of_queries ? t : trial->split.test[t]];
    return (double)right / trial->target_count;
}

static Figures figures_of(const Classification *run, const Trial *trial, int classifier) {
    const Protocol *protocol = &run->study.protocol;
    Choice choice = trial->choices[classifier];
    int32_t trained = trial->split.training_count;
    bool is_svm = classifier == SVM;
    return (Figures){{
        [ACCURACY] = accuracy_of(run, trial, classifier),
        [INNER_ACCURACY] = (double)(trained - choice.errors) / trained,
        [LAYER] = choice.layer,
        [ALPHA] = run->training.alphas ? run->training.alphas[choice.layer] : NAN,
        [SCALE] = is_svm ? trial->scales[choice.layer] : NAN,
        [GAMMA] = is_svm ? protocol->gammas.values[choice.gamma] : NAN,
        [PENALTY] = is_svm ? protocol->cs.values[choice.c_or_k] : NAN,
        [NEIGHBORS] = is_svm ? NAN : protocol->neighbors.values[choice.c_or_k],
    }};
}

/* The trials that go to one group of the output: the repeats, or the one of the queries. */
typedef struct {
    const Classification *run;
    Hdf5File *file;
    const char *group;
    const Trial *trials;
    int64_t count;
    bool stacked; /* a dataset's first axis counts the trials */
    Pool *pool;
} Part;

/* Each trial has `width` items, or a single one for 0. */
static otis_code write_dataset(const Part *part, const char *prefix, const char *name,
                               Hdf5Type type, int64_t width, const void *data, otis_error *error) {
    char path[64];
    snprintf(path, sizeof path, "%s/%s%s", part->group, prefix, name);
    Shape shape = {0};
    if (part->stacked)
        shape.dims[shape.rank++] = part->count;
    if (width > 0)
        shape.dims[shape.rank++] = width;
    return hdf5_write(part->file, path, type, shape, data, error);
}

static otis_code write_figure(const Part *part, int classifier, int figure, otis_error *error) {
    double *reals;
    int64_t *integers;
    ALLOCATE(part->pool, reals, part->count, error);
    ALLOCATE(part->pool, integers, part->count, error);
    bool whole = figure == LAYER || figure == NEIGHBORS;
    for (int64_t k = 0; k < part->count; k++) {
        reals[k] = figures_of(part->run, part->trials + k, classifier).of[figure];
        if (isnan(reals[k]))
            return OTIS_OK;
        integers[k] = whole ? (int64_t)reals[k] : 0;
    }
    return write_dataset(part, PREFIXES[classifier], FIGURE_NAMES[figure],
                         whole ? HDF5_INTEGER : HDF5_REAL, 0, whole ? (void *)integers : reals,
                         error);
}

static otis_code write_classifier(const Part *part, int classifier, otis_error *error) {
    for (int figure = 0; figure < FIGURES; figure++)
        TRY(write_figure(part, classifier, figure, error));
    int32_t width = part->trials->target_count;
    int64_t *classes;
    ALLOCATE(part->pool, classes, part->count * width, error);
    for (int64_t k = 0; k < part->count; k++)
        for (int32_t t = 0; t < width; t++)
            classes[k * width + t] = predicted(part->run, part->trials + k, classifier, t);
    return write_dataset(part, PREFIXES[classifier], "predictions", HDF5_INTEGER, width, classes,
                         error);
}

static otis_code write_splits(const Part *part, otis_error *error) {
    int32_t spaces = part->run->study.classes.spaces;
    int32_t tested = part->trials->split.test_count;
    int64_t *folds;
    int64_t *test;
    ALLOCATE(part->pool, folds, part->count * spaces, error);
    ALLOCATE(part->pool, test, part->count * tested, error);
    for (int64_t k = 0; k < part->count; k++) {
        for (int32_t i = 0; i < spaces; i++)
            folds[k * spaces + i] = part->trials[k].split.fold_of[i];
        for (int32_t t = 0; t < tested; t++)
            test[k * tested + t] = part->trials[k].split.test[t];
    }
    if (tested > 0)
        TRY(write_dataset(part, "", "test", HDF5_INTEGER, tested, test, error));
    return write_dataset(part, "", "folds", HDF5_INTEGER, spaces, folds, error);
}

/* `spaces` are those that the part's targets come from. */
static otis_code write_part(const Part *part, const Distances *spaces, otis_error *error) {
    Part flat = *part;
    flat.stacked = false;
    if (spaces->names)
        TRY(write_dataset(&flat, "", "names", HDF5_TEXT, spaces->rows, (void *)spaces->names,
                          error));
    if (spaces->classes)
        TRY(write_dataset(&flat, "", "classes", HDF5_INTEGER, spaces->rows, spaces->classes,
                          error));
    if (part->count == 0)
        return OTIS_OK;
    TRY(write_splits(part, error));
    TRY(write_classifier(part, SVM, error));
    return write_classifier(part, KNN, error);
}

static otis_code write_attributes(Invocation *invocation, const Classification *run, Hdf5File *file,
                                  otis_error *error) {
    const char *names[] = {"inputs", "classes", "predict"};
    const char *paths[] = {invocation->operands[0], run->classes_path, run->queries_path};
    for (int k = 0; k < COUNT_OF(paths); k++) {
        char *absolute;
        if (!paths[k])
            continue;
        TRY(operand_absolute(paths[k], &invocation->pool, &absolute, error));
        TRY(hdf5_write_text(file, names[k], absolute, error));
    }
    TRY(command_record(invocation, file, CLASSIFY_FORMAT, run->seconds, error));
    TRY(option_attributes_write(file, PROTOCOL_OPTIONS, &run->study.protocol, error));
    TRY(hdf5_write_text(file, "input_checksums", checksum_text(run->checksum).text, error));
    TRY(hdf5_write_integer(file, "fits", run->findings.effort.fits, error));
    return hdf5_write_integer(file, "unsettled", run->findings.effort.unsettled, error);
}

static otis_code save(Invocation *invocation, const Classification *run, otis_error *error) {
    int64_t repeats = run->study.protocol.repeats;
    const Trial *trials = run->findings.trials;
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    TRY(hdf5_create(invocation->output, invocation->overwrite, &file, error));
    TRY(write_attributes(invocation, run, file, error));
    Part tests = {run, file, "", trials, repeats, true, &invocation->pool};
    Part queries = {run, file, "/queries", trials + repeats, 1, false, &invocation->pool};
    TRY(write_part(&tests, &run->training, error));
    if (run->queries_path)
        TRY(write_part(&queries, &run->queries, error));
    return hdf5_commit(file, error);
}

/* The deviation is that of the repeats themselves, as in the published tables. */
static void say_accuracy(const Invocation *invocation, const Classification *run, int classifier) {
    int64_t repeats = run->study.protocol.repeats;
    double mean = 0;
    double variance = 0;
    for (int64_t k = 0; k < repeats; k++)
        mean += accuracy_of(run, run->findings.trials + k, classifier) / (double)repeats;
    for (int64_t k = 0; k < repeats; k++)
        variance += pow(accuracy_of(run, run->findings.trials + k, classifier) - mean, 2);
    command_say(invocation, "%s: %.2f%% +- %.2f over %" PRId64 " test split%s of %d\n",
                TITLES[classifier], 100 * mean, 100 * sqrt(variance / (double)repeats), repeats,
                plural(repeats), run->findings.trials->target_count);
}

static void say_queries(const Invocation *invocation, const Classification *run, int classifier) {
    const Trial *trial = run->findings.trials + run->study.protocol.repeats;
    Figures figures = figures_of(run, trial, classifier);
    command_say(invocation, "%s on the queries", TITLES[classifier]);
    for (int figure = ALPHA; figure < FIGURES; figure++)
        if (!isnan(figures.of[figure]))
            command_say(invocation, ", %s %.3g", FIGURE_NAMES[figure], figures.of[figure]);
    if (!isnan(figures.of[ACCURACY]))
        command_say(invocation, ": %.2f%% of %d", 100 * figures.of[ACCURACY], trial->target_count);
    command_say(invocation, "\n");
}

static void say_summary(const Invocation *invocation, const Classification *run) {
    const Study *study = &run->study;
    const Protocol *protocol = &study->protocol;
    Effort effort = run->findings.effort;
    command_say(invocation,
                "%d spaces in %d classes; %" PRId64 " folds choose among %d layer%s x %" PRId64
                " gamma x %" PRId64 " C\n",
                study->classes.spaces, study->classes.count, protocol->folds, study->layers,
                plural(study->layers), protocol->gammas.count, protocol->cs.count);
    for (int classifier = 0; protocol->repeats > 0 && classifier < CLASSIFIERS; classifier++)
        say_accuracy(invocation, run, classifier);
    for (int classifier = 0; run->queries_path && classifier < CLASSIFIERS; classifier++)
        say_queries(invocation, run, classifier);
    command_say(invocation, "%" PRId64 " fit%s", effort.fits, plural(effort.fits));
    say_effort(invocation, run->seconds);
    if (effort.unsettled > 0)
        command_say(invocation, "%" PRId64 " stopped at libsvm's limit of steps; lower --c\n",
                    effort.unsettled);
    command_say(invocation, "wrote %s\n", invocation->output);
}

otis_code classify_report(Invocation *invocation, const Classification *run, otis_error *error) {
    TRY(save(invocation, run, error));
    if (!run->findings.gamma_fits)
        fprintf(stderr,
                "otis: %s: at every --gamma the kernel of a median distance is nearly 0 or 1; "
                "try --scale median with gamma near 1\n",
                invocation->operands[0]);
    say_summary(invocation, run);
    return OTIS_OK;
}
