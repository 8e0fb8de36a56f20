/* otis classify: an SVM and nearest neighbours on a matrix of distances. */
#include "cli/classify.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/progress.h"
#include "core/clock.h"
#include "core/hash.h"
#include "core/sort.h"

/* The output records each list in an attribute, which has little room. */
enum { GRID_SIZE = 15, LONGEST_LIST = 1000 };

static const char *const SCALING_NAMES[] = {"median", "max", "none", NULL};
static const double USUAL_NEIGHBORS[] = {1, 3, 5, 7, 9, 15, 25};

#define FIELD(name) offsetof(Protocol, name)

const Option PROTOCOL_OPTIONS[] = {
    {"repeats", OPTION_INTEGER, FIELD(repeats), "test splits; may be 0 with --predict", .max = 1e6},
    {"test-share", OPTION_REAL, FIELD(test_share), "of the spaces, in each test split", .min = 1e-9,
     .max = 1},
    {"folds", OPTION_INTEGER, FIELD(folds), "of the inner cross-validation", .min = 2, .max = 1e9},
    {"seed", OPTION_INTEGER, FIELD(seed), "of the splits", .max = 0x1p63},
    {"c", OPTION_REAL_LIST, FIELD(cs), "the SVM's penalties (default: 15 from 1e-4 to 1e4)",
     .min = 1e-12, .max = 1e12},
    {"gamma", OPTION_REAL_LIST, FIELD(gammas),
     "of the kernel exp(-gamma D / scale) (default: 15 from 2^-10 to 2^10)", .min = 1e-300,
     .max = 1e300},
    {"scale", OPTION_CHOICE, FIELD(scaling), "of each layer, from its training spaces",
     .choices = SCALING_NAMES},
    {"k", OPTION_REAL_LIST, FIELD(neighbors), "the numbers of neighbours that vote", .min = 1,
     .max = 1e9},
    {0},
};

static const Option INPUT_OPTIONS[] = {
    {"classes", OPTION_TEXT, offsetof(Classification, classes_path),
     .help = "a file with a class for each space, in place of /classes"},
    {"predict", OPTION_TEXT, offsetof(Classification, queries_path),
     .help = "also classify the rows of this result of 'pairwise QUERIES DATA'"},
    {0},
};

static void classification_free(Classification *run) {
    distances_free(&run->training);
    distances_free(&run->queries);
    node_block_free(run->blocks);
    node_block_free(run->blocks + 1);
    pool_free(&run->findings.pool);
}

/* Into increasing order, with each value once. */
static otis_code sort_list(RealList *list, Pool *pool, otis_error *error) {
    double *values;
    ALLOCATE(pool, values, list->count, error);
    for (int64_t k = 0; k < list->count; k++)
        values[k] = list->values[k];
    qsort(values, list->count, sizeof *values, order_reals);
    int64_t count = 0;
    for (int64_t k = 0; k < list->count; k++)
        if (count == 0 || values[k] != values[count - 1])
            values[count++] = values[k];
    *list = (RealList){count, values};
    return OTIS_OK;
}

/* A list that was not given runs from base^-power to base^power. */
static otis_code settle_grid(RealList *list, double base, double power, Pool *pool,
                             otis_error *error) {
    double usual[GRID_SIZE];
    for (int k = 0; k < GRID_SIZE; k++)
        usual[k] = pow(base, power * (2 * k - (GRID_SIZE - 1)) / (GRID_SIZE - 1));
    RealList grid = list->count > 0 ? *list : (RealList){GRID_SIZE, usual};
    TRY(sort_list(&grid, pool, error));
    *list = grid;
    return OTIS_OK;
}

static otis_code settle_protocol(Classification *run, Pool *pool, otis_error *error) {
    Protocol *protocol = &run->study.protocol;
    REQUIRE(protocol->repeats > 0 || run->queries_path, error,
            "--repeats 0 leaves nothing to do without --predict");
    REQUIRE(MAX(MAX(protocol->cs.count, protocol->gammas.count), protocol->neighbors.count) <=
                LONGEST_LIST,
            error, "--c, --gamma and --k may each list at most %d values", LONGEST_LIST);
    for (int64_t k = 0; k < protocol->neighbors.count; k++)
        REQUIRE(protocol->neighbors.values[k] == floor(protocol->neighbors.values[k]), error,
                "--k must be whole numbers, not %.15g", protocol->neighbors.values[k]);
    TRY(settle_grid(&protocol->cs, 10, 4, pool, error));
    TRY(settle_grid(&protocol->gammas, 2, 10, pool, error));
    return sort_list(&protocol->neighbors, pool, error);
}

static otis_code read_inputs(const Invocation *invocation, Classification *run, otis_error *error) {
    if (run->classes_path)
        TRY(command_spare_input(invocation, run->classes_path, error));
    TRY(distances_read_training(invocation->operands[0], run->classes_path, &run->training, error));
    if (!run->queries_path)
        return OTIS_OK;
    TRY(command_spare_input(invocation, run->queries_path, error));
    TRY(distances_read_queries(run->queries_path, &run->training, &run->queries, error));
    /* The queries' own classes are of the kind that --classes replaces. */
    if (run->classes_path)
        run->queries.classes = NULL;
    return OTIS_OK;
}

/* Collective. Moves rank 0's values to a block on each node, and extends the checksum by them. */
static otis_code share_values(const Team *team, Distances *distances, NodeBlock *block,
                              uint64_t *checksum, otis_error *error) {
    int64_t cells = (int64_t)distances->layers * distances->rows * distances->cols;
    Buffer values = {distances->values, .size = cells * (int64_t)sizeof(double)};
    *checksum = hash_bytes(*checksum, values.data, values.size);
    TRY(team_share_block(team, &values, block, error));
    pool_free(&distances->values_pool);
    distances->values = NULL;
    return OTIS_OK;
}

static otis_code share_inputs(Invocation *invocation, Classification *run, otis_error *error) {
    const Team *team = invocation->team;
    Study *study = &run->study;
    int32_t sizes[] = {run->training.layers, run->training.rows, run->queries.rows};
    team_broadcast(team, sizes, sizeof sizes, 0);
    TRY(share_values(team, &run->training, run->blocks, &run->checksum, error));
    if (run->queries_path)
        TRY(share_values(team, &run->queries, run->blocks + 1, &run->checksum, error));
    study->layers = sizes[0];
    study->query_count = sizes[2];
    study->values = (const double *)run->blocks[0].bytes;
    study->queries = (const double *)run->blocks[1].bytes;

    SCOPED(buffer_free) Buffer classes = {0};
    int64_t size = run->training.rows * (int64_t)sizeof(int64_t);
    TRY(team_agree(team,
                   size > 0 ? buffer_append(&classes, run->training.classes, size, error) : OTIS_OK,
                   error));
    TRY(team_share(team, &classes, error));
    run->checksum = hash_bytes(run->checksum, classes.data, classes.size);
    return team_agree(
        team, classes_number(classes.data, sizes[1], &invocation->pool, &study->classes, error),
        error);
}

static otis_code check_sizes(const Invocation *invocation, const Classification *run,
                             otis_error *error) {
    const Study *study = &run->study;
    const char *path = invocation->operands[0];
    int32_t spaces = study->classes.spaces;
    int32_t tested = nested_test_count(&study->protocol, spaces);
    REQUIRE(study->classes.count > 1, error, "%s: every space is of class %" PRId64,
            run->classes_path ? run->classes_path : path, study->classes.numbers[0]);
    REQUIRE(spaces - tested >= study->protocol.folds, error,
            "%s: has %d spaces, and with %d set aside for the test, too few are left for --folds "
            "%" PRId64,
            path, spaces, tested, study->protocol.folds);
    return OTIS_OK;
}

static otis_code search(Invocation *invocation, Classification *run, otis_error *error) {
    Study *study = &run->study;
    SCOPED(progress_end)
    Progress progress = progress_begin(invocation, nested_units(study), "steps");
    study->progress = invocation->quiet ? NULL : progress_show;
    study->progress_context = &progress;
    double start = clock_seconds();
    otis_code code = nested_run(invocation->team, study, &run->findings, error);
    run->seconds = clock_seconds() - start;
    study->progress_context = NULL;
    return code;
}

static otis_code run_classify(Invocation *invocation, otis_error *error) {
    Team *team = invocation->team;
    SCOPED(classification_free)
    Classification run = {
        .study.protocol = {.repeats = 10,
                           .test_share = 0.1,
                           .folds = 10,
                           .neighbors = {COUNT_OF(USUAL_NEIGHBORS), USUAL_NEIGHBORS}}};
    OptionGroup groups[] = {{PROTOCOL_OPTIONS, &run.study.protocol}, {INPUT_OPTIONS, &run}};
    TRY(command_parse(invocation, groups, COUNT_OF(groups), error));
    if (invocation->helped)
        return OTIS_OK;
    TRY(team_agree(team, settle_protocol(&run, &invocation->pool, error), error));
    TRY(team_agree(team, team->rank == 0 ? read_inputs(invocation, &run, error) : OTIS_OK, error));
    TRY(share_inputs(invocation, &run, error));
    TRY(check_sizes(invocation, &run, error));
    TRY(command_resume(invocation, team, run.checksum, error));
    TRY(search(invocation, &run, error));
    invocation->not_converged = run.findings.effort.unsettled > 0;
    return team->rank == 0 ? classify_report(invocation, &run, error) : OTIS_OK;
}

const Command CLASSIFY_COMMAND = {
    .name = "classify",
    .operands = "RESULT.h5",
    .summary = "Cross-validate an SVM and nearest neighbours on a result of pairwise",
    .example = "mpirun -n 2 otis classify mutag.h5 --repeats 50 -o accuracy.h5",
    .min_operands = 1,
    .max_operands = 1,
    .writes = true,
    .distributed = true,
    .run = run_classify,
    .resumable = true,
};
