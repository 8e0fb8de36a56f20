/* otis pairwise: all pairs of one collection, or of two. */
#include "framework/pairwise.h"

#include <inttypes.h>

#include "cli/inputs.h"
#include "cli/progress.h"
#include "cli/summary.h"
#include "core/clock.h"
#include "core/settings.h"
#include "core/text.h"
#include "framework/driver/assembly.h"
#include "io/pairwise_file.h"

typedef struct {
    otis_settings settings;
    RealList alphas;
    bool plans;
    bool root;
    MatrixRole as;

    Inputs inputs;
    Progress progress;
    Comparison *comparisons; /* one for each alpha */
    PairwiseResult result;
    uint64_t checksums[2]; /* of the inputs, on rank 0 */
    double seconds;
} Request;

static const Option PAIRWISE_OPTIONS[] = {
    {"alpha", OPTION_REAL_LIST, offsetof(Request, alphas),
     "the weight of structure; a list gives a matrix for each (default: 0.5 in fgw, 1 in tlb)",
     .max = 1},
    {"plans", OPTION_FLAG, offsetof(Request, plans), .help = "keep the sparse plan of every pair"},
    {"root", OPTION_FLAG, offsetof(Request, root), .help = "report the square roots of the values"},
    {0},
};

static void request_free(Request *request) {
    progress_end(&request->progress);
    inputs_free(&request->inputs);
    pairwise_result_free(&request->result);
}

static otis_code resolve_alphas(Request *request, otis_error *error) {
    const Metric *metric;
    TRY(metric_find(request->settings.metric, &metric, error));
    RealList *alphas = &request->alphas;
    if (alphas->count == 0)
        *alphas = (RealList){1, &metric->usual_alpha};
    return metric_check_alphas(metric, *alphas, error);
}

static otis_code set_up(Invocation *invocation, Request *request, otis_error *error) {
    int64_t count = request->alphas.count;
    otis_settings settings = request->settings;
    settings.progress = invocation->quiet ? NULL : progress_show;
    settings.progress_context = &request->progress;
    ALLOCATE(&invocation->pool, request->comparisons, count, error);
    for (int64_t k = 0; k < count; k++) {
        settings.alpha = request->alphas.values[k];
        TRY(comparison_init(request->comparisons + k, inputs_list(&request->inputs, 0),
                            inputs_list(&request->inputs, 1), &settings, error));
        request->settings.tol = request->comparisons[k].settings.tol;
        request->settings.solver = request->comparisons[k].settings.solver;
        settings.use = request->settings.use = request->comparisons[k].settings.use;
    }
    const Comparison *comparison = request->comparisons;
    request->progress = progress_begin(invocation, count * pair_count(comparison), "pairs");
    request->result.keep_plans = request->plans;
    request->result.stays = true;
    return OTIS_OK;
}

static PairwiseFile describe(const Request *request) {
    const Inputs *inputs = &request->inputs;
    PairwiseFile result = {.settings = request->settings,
                           .alphas = request->alphas,
                           .as = request->as,
                           .root = request->root,
                           .input_count = inputs->count,
                           .rows = request->comparisons->first.count,
                           .cols = comparison_cols(request->comparisons),
                           .has_plans = request->plans};
    for (int k = 0; k < inputs->count; k++) {
        result.inputs[k] = inputs->paths[k];
        result.input_checksums[k] = checksum_text(request->checksums[k]);
    }
    return result;
}

/* Collective, since the result is still in the checkpoint. */
static otis_code save(Invocation *invocation, Request *request, otis_error *error) {
    const Team *team = invocation->team;
    bool leads = team->rank == 0;
    PairwiseFile result = describe(request);
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    TRY(team_agree(team,
                   leads ? hdf5_create(invocation->output, invocation->overwrite, &file, error)
                         : OTIS_OK,
                   error));
    TRY(assembly_run(team, &invocation->checkpoint, request->comparisons, &request->result, &result,
                     file, error));
    if (!leads)
        return OTIS_OK;
    TRY(command_record(invocation, file, PAIRWISE_FORMAT, request->seconds, error));
    TRY(hdf5_write_integer(file, "unsettled", request->result.unsettled, error));
    TRY(pairwise_file_write(file, &result, request->inputs.collections, error));
    return hdf5_commit(file, error);
}

static void say_summary(const Invocation *invocation, const Request *request) {
    const PairwiseResult *result = &request->result;
    int64_t pairs = request->alphas.count * pair_count(request->comparisons);
    say_problem(invocation, request->comparisons, request->alphas.count);
    command_say(invocation, "%" PRId64 " pair%s", pairs, plural(pairs));
    if (result->solved < pairs)
        command_say(invocation, " (%" PRId64 " without duplicates)", result->solved);
    say_effort(invocation, request->seconds);
    if (result->unsettled > 0)
        command_say(invocation, "%" PRId64 " %s, and are marked in /status\n", result->unsettled,
                    request->settings.max_iter > 0 ? "stopped at --max-iter" : "did not converge");
    command_say(invocation, "wrote %s\n", invocation->output);
}

static otis_code run_pairwise(Invocation *invocation, otis_error *error) {
    const Team *team = invocation->team;
    SCOPED(request_free) Request request = {.settings = otis_default_settings()};
    OptionGroup groups[] = {{SETTINGS_OPTIONS, &request.settings},
                            {PAIRWISE_OPTIONS, &request},
                            {AS_OPTIONS, &request.as}};
    TRY(command_parse(invocation, groups, COUNT_OF(groups), error));
    if (invocation->helped)
        return OTIS_OK;
    TRY(resolve_alphas(&request, error));
    TRY(inputs_read(team, invocation->operands, invocation->operand_count, request.as,
                    &request.inputs, error));
    TRY(team_agree(team, set_up(invocation, &request, error), error));
    for (int k = 0; team->rank == 0 && k < request.inputs.count; k++)
        request.checksums[k] = collection_checksum(request.inputs.collections + k);
    TRY(command_resume(invocation, invocation->team,
                       hash_next(request.checksums[0], request.checksums[1]), error));

    double start = clock_seconds();
    TRY(pairwise_run(team, request.comparisons, request.alphas.count, &request.result, error));
    request.seconds = clock_seconds() - start;
    progress_end(&request.progress);
    TRY(save(invocation, &request, error));
    say_summary(invocation, &request);
    invocation->not_converged = request.result.unsettled > 0;
    return OTIS_OK;
}

const Command PAIRWISE_COMMAND = {
    .name = "pairwise",
    .operands = "DATA [OTHER]",
    .summary = "Compare all pairs of a collection, or each of its spaces with each of another",
    .example = "mpirun -n 2 otis pairwise MUTAG --metric fgw --alpha 0.5 -o mutag.h5",
    .min_operands = 1,
    .max_operands = 2,
    .writes = true,
    .distributed = true,
    .run = run_pairwise,
    .resumable = true,
};
