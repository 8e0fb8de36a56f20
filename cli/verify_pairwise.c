/* Checks a sample of a result of pairwise, against GLPK and the naive objective. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cli/inputs.h"
#include "cli/progress.h"
#include "cli/verify.h"
#include "core/hash.h"
#include "core/text.h"
#include "framework/driver/glpk.h"
#include "framework/driver/verification.h"
#include "framework/pairwise.h"

/* What every rank must know of the result. It is sent as bytes. */
typedef struct {
    otis_settings settings;
    int input_count;
    int64_t sample_size;
    char metric[32];
    char solver[32];
    char instruction_set[32];
    char otis_version[32];
} Header;

typedef struct {
    const VerifyOptions *options;
    const char *operands[2];
    PairwiseFile result; /* on rank 0 */
    Header header;
    Inputs inputs;
    Comparison comparison;
    Progress progress;
} Request;

static void request_free(Request *request) {
    progress_end(&request->progress);
    inputs_free(&request->inputs);
}

static otis_code read_result(Invocation *invocation, Hdf5File *file, Request *request,
                             otis_error *error) {
    Pool *pool = &invocation->pool;
    PairwiseFile *result = &request->result;
    const char *instruction_set;
    const char *version;
    TRY(pairwise_file_read(file, pool, result, error));
    TRY(hdf5_read_text(file, "instruction_set", pool, &instruction_set, error));
    TRY(hdf5_read_text(file, "otis_version", pool, &version, error));
    REQUIRE(result->settings.metric, error, "%s: names no metric", hdf5_path(file));
    REQUIRE(result->input_count == 2 || !request->operands[1], error,
            "%s: has only one input, so --other does not apply", hdf5_path(file));
    for (int role = ROLE_WEIGHTS_A; role < ROLES; role++)
        REQUIRE(!request->options->moved[role], error,
                "%s: is a result of pairwise, which has no weights or cost matrix to name",
                hdf5_path(file));

    Header *header = &request->header;
    *header = (Header){.settings = result->settings, .input_count = result->input_count};
    text_append(header->metric, sizeof header->metric, "%s", result->settings.metric);
    text_append(header->solver, sizeof header->solver, "%s",
                result->settings.solver ? result->settings.solver : "auto");
    text_append(header->instruction_set, sizeof header->instruction_set, "%s", instruction_set);
    text_append(header->otis_version, sizeof header->otis_version, "%s", version);
    for (int k = 0; k < result->input_count; k++)
        if (!request->operands[k])
            request->operands[k] = result->inputs[k];
    return OTIS_OK;
}

static otis_code read_inputs(const Team *team, Request *request, otis_error *error) {
    otis_code code = inputs_read(team, request->operands, request->header.input_count,
                                 request->result.as, &request->inputs, error);
    if (code == OTIS_BAD_INPUT)
        text_append(error->message, sizeof error->message,
                    "; if an input has moved, name it with --data or --other");
    return code;
}

static otis_code check_inputs(const Invocation *invocation, Request *request, otis_error *error) {
    const PairwiseFile *result = &request->result;
    const Inputs *inputs = &request->inputs;
    for (int k = 0; k < inputs->count; k++) {
        ChecksumText found = checksum_text(collection_checksum(inputs->collections + k));
        TRY(verify_checksum(invocation, inputs->operands[k], found, result->input_checksums[k],
                            error));
    }
    otis_settings settings = result->settings;
    for (int64_t k = 0; k < result->alphas.count; k++) {
        settings.alpha = result->alphas.values[k];
        TRY(comparison_init(&request->comparison, inputs_list(inputs, 0), inputs_list(inputs, 1),
                            &settings, error));
        settings.use = request->header.settings.use = request->comparison.settings.use;
    }
    const Comparison *comparison = &request->comparison;
    int64_t pairs = result->alphas.count * pair_count(comparison);
    REQUIRE(result->rows == comparison->first.count && result->cols == comparison_cols(comparison),
            error, "%s: /values does not have a row and a column for each space",
            invocation->operands[0]);
    REQUIRE(!result->has_plans || result->plan_count == pairs, error,
            "%s: /plans/pairs does not have a row for each pair", invocation->operands[0]);
    request->header.sample_size =
        request->options->all ? pairs : MIN(pairs, request->options->sample_size);
    return OTIS_OK;
}

/* Rank 0 has checked the settings against the spaces, so the others take them as they are. */
static otis_code share_settings(const Team *team, Request *request, otis_error *error) {
    Header *header = &request->header;
    Comparison *comparison = &request->comparison;
    team_broadcast(team, header, sizeof *header, 0);
    *comparison = (Comparison){.first = inputs_list(&request->inputs, 0),
                               .second = inputs_list(&request->inputs, 1),
                               .settings = header->settings};
    comparison->settings.metric = header->metric;
    comparison->settings.solver = header->solver;
    comparison->settings.progress = progress_show;
    comparison->settings.progress_context = &request->progress;
    return metric_find(header->metric, &comparison->metric, error);
}

static otis_code report(const Invocation *invocation, const Request *request, const Team *team,
                        const Verdict *verdict, otis_error *error) {
    const Header *header = &request->header;
    bool stored = request->result.has_plans;
    if (verdict->faults > 0) {
        error_write(error, "%s: %" PRId64 " of %" PRId64 " pairs fail; the first is of %s",
                    invocation->operands[0], verdict->faults, verdict->checked,
                    verdict->first_fault.message);
        if (!stored && (strcmp(header->instruction_set, team->kernels->name) != 0 ||
                        strcmp(header->otis_version, OTIS_VERSION) != 0))
            text_append(error->message, sizeof error->message,
                        ". It holds no plans, and only otis %s on %s is sure to find the same ones",
                        header->otis_version, header->instruction_set);
        return OTIS_FAILED;
    }
    command_say(invocation, "%s: the checksums match, and %" PRId64 " of %" PRId64 " pairs pass\n",
                invocation->operands[0], verdict->checked,
                request->result.alphas.count * pair_count(&request->comparison));
    if (is_regularised(&request->comparison.settings)) {
        command_say(invocation, "with a regulariser, that is of their plans' marginals%s alone\n",
                    request->comparison.metric->kind == METRIC_DIVERGENCE ? "" : " and values");
        return OTIS_OK;
    }
    command_say(invocation,
                "largest errors of the %s plans: marginals %.1e, value %.1e, gap by GLPK %s %.1e\n",
                stored ? "stored" : "recomputed", verdict->largest.marginals,
                verdict->largest.value, glpk_version(), verdict->largest.gap);
    if (verdict->unconverged > 0)
        command_say(invocation,
                    "%" PRId64 " of them stopped at --max-iter, so no gap was checked there\n",
                    verdict->unconverged);
    return OTIS_OK;
}

otis_code verify_pairwise(Invocation *invocation, Hdf5File *file, const VerifyOptions *options,
                          otis_error *error) {
    SCOPED(request_free)
    Request request = {options, .operands = {options->moved[ROLE_A], options->moved[ROLE_B]}};
    Team team = *invocation->team;
    bool leads = team.rank == 0;
    TRY(team_agree(&team, leads ? read_result(invocation, file, &request, error) : OTIS_OK, error));
    team_broadcast(&team, &request.header, sizeof request.header, 0);
    TRY(read_inputs(&team, &request, error));
    TRY(team_agree(&team, leads ? check_inputs(invocation, &request, error) : OTIS_OK, error));
    TRY(share_settings(&team, &request, error));

    /* Another instruction set may round otherwise, and so end in another local optimum. */
    const Kernels *original = kernels_named(request.header.instruction_set);
    if (original)
        team.kernels = original;
    Verdict verdict;
    Sample sample = {file, &request.result, request.header.sample_size, options->seed};
    TRY(command_resume_check(invocation, &team, invocation->operands[0],
                             hash_next(hash_next(0, sample.count), sample.seed), error));
    request.progress = progress_begin(invocation, sample.count, "pairs");
    TRY(sample_verify(&team, &request.comparison, &sample, &verdict, error));
    invocation->concluded = true;
    progress_end(&request.progress);
    return leads ? report(invocation, &request, &team, &verdict, error) : OTIS_OK;
}
