/* Checks a result of solve. */
#include "cli/progress.h"
#include "cli/solve_inputs.h"
#include "cli/verify.h"
#include "core/text.h"
#include "framework/driver/glpk.h"
#include "framework/driver/inspection.h"

/* What every rank must know of the result. It is sent as bytes. */
typedef struct {
    otis_settings settings;
    char metric[32];
    char solver[32];
    MatrixRole as;
    bool given[ROLES];
} Header;

typedef struct {
    SolveFile result; /* on rank 0 */
    Header header;
    SolveInputs inputs;
    Task task;
    Progress progress;
} Request;

static void request_free(Request *request) {
    progress_end(&request->progress);
    solve_inputs_free(&request->inputs);
}

static otis_code locate_inputs(const Hdf5File *file, const VerifyOptions *options, Request *request,
                               otis_error *error) {
    static const char *const OPTION_NAMES[] = {"data", "other", "weights-a", "weights-b",
                                               "cost-matrix"};
    const char *const *recorded = request->result.inputs;
    const char **operands = request->inputs.operands;
    for (int role = 0; role < ROLE_INIT; role++)
        operands[role] = recorded[role];
    for (int role = 0; role < ROLE_INIT; role++) {
        int meant = role == ROLE_A && recorded[ROLE_COST] ? ROLE_COST : role;
        REQUIRE(!options->moved[role] || recorded[meant], error,
                "%s: has no input to which --%s applies", hdf5_path(file), OPTION_NAMES[role]);
        if (options->moved[role])
            operands[meant] = options->moved[role];
        request->header.given[role] = recorded[role] != NULL;
    }
    return OTIS_OK;
}

static otis_code read_result(Invocation *invocation, Hdf5File *file, const VerifyOptions *options,
                             Request *request, otis_error *error) {
    SolveFile *result = &request->result;
    TRY(solve_file_read(file, &invocation->pool, result, error));
    REQUIRE(result->settings.metric, error, "%s: names no metric", hdf5_path(file));
    Header *header = &request->header;
    *header = (Header){result->settings, .as = result->as};
    text_append(header->metric, sizeof header->metric, "%s", result->settings.metric);
    text_append(header->solver, sizeof header->solver, "%s",
                result->settings.solver ? result->settings.solver : "auto");

    otis_solution *solution = &result->solution;
    if (result->root) {
        solution->value *= solution->value;
        solution->bound *= solution->bound;
        for (int64_t k = 0; k < solution->start_count; k++)
            solution->start_values[k] *= solution->start_values[k];
    }
    return locate_inputs(file, options, request, error);
}

static otis_code set_up(const Invocation *invocation, Request *request, otis_error *error) {
    const SolveInputs *inputs = &request->inputs;
    for (int role = 0; role < ROLES && invocation->team->rank == 0; role++)
        if (inputs->operands[role])
            TRY(verify_checksum(invocation, inputs->operands[role], inputs->checksums[role],
                                request->result.input_checksums[role], error));
    otis_settings settings = request->header.settings;
    settings.metric = request->header.metric;
    settings.solver = request->header.solver;
    settings.progress = progress_show;
    settings.progress_context = &request->progress;
    request->progress = progress_begin(invocation, inputs->spaces[0].size, "rows");
    return solve_inputs_task(inputs, &settings, (otis_extras){0}, &request->task, error);
}

static void report(const Invocation *invocation, const Request *request,
                   const Inspection *inspection) {
    const Task *task = &request->task;
    const Deviations *off = &inspection->deviations;
    command_say(invocation, "%s: the checksums match, and the result passes\n",
                invocation->operands[0]);
    if (task->comparison.metric->kind == METRIC_MOMENTS) {
        command_say(invocation, "error of the value against the closed form: %.1e\n", off->value);
        return;
    }
    if (task->comparison.metric->kind == METRIC_DIVERGENCE)
        command_say(
            invocation,
            "the divergence itself was not checked, only the problem between the two spaces\n");
    else if (request->result.solution.plan.mass)
        command_say(invocation, "errors of the plan: marginals %.1e, value %.1e\n", off->marginals,
                    off->value);
    if (inspection->certified)
        command_say(invocation, "by the dual certificate, no plan is better by more than %.1e\n",
                    inspection->proven);
    if (inspection->by_glpk)
        command_say(invocation, "%s by GLPK %s: %.1e\n",
                    task_descends(task) ? "Frank-Wolfe gap" : "gap to the optimum", glpk_version(),
                    off->gap);
    else if (inspection->entropic)
        command_say(invocation,
                    "its potentials are optimal, to an error of %.1e in the marginals\n",
                    inspection->proven);
    else if (is_regularised(&task->comparison.settings))
        command_say(invocation, "whether it is optimal was not checked\n");
    else if (request->result.solution.status != OTIS_CONVERGED)
        command_say(invocation, "it stopped at --max-iter, so no gap was checked\n");
    else
        command_say(invocation, "it is too large for GLPK%s\n",
                    inspection->certified ? "" : ", so no gap was checked");
}

static otis_code check(const Invocation *invocation, const Team *team, Request *request,
                       otis_error *error) {
    otis_code code = solve_inputs_read(team, request->header.as, &request->inputs, error);
    if (code == OTIS_BAD_INPUT)
        text_append(error->message, sizeof error->message,
                    "; if an input has moved, name it with --data, --other, --weights-a or "
                    "--weights-b");
    TRY(code);
    TRY(team_agree(team, set_up(invocation, request, error), error));
    Inspection inspection;
    code = inspection_run(team, &request->task, &request->result.solution, &inspection, error);
    TRY(error_within(code, error, "%s", invocation->operands[0]));
    progress_end(&request->progress);
    report(invocation, request, &inspection);
    return OTIS_OK;
}

otis_code verify_solve(Invocation *invocation, Hdf5File *file, const VerifyOptions *options,
                       otis_error *error) {
    SCOPED(request_free) Request request = {0};
    const Team *team = invocation->team;
    bool leads = team->rank == 0;
    TRY(team_agree(team, leads ? read_result(invocation, file, options, &request, error) : OTIS_OK,
                   error));
    team_broadcast(team, &request.header, sizeof request.header, 0);
    for (int role = 0; role < ROLES && !leads; role++)
        request.inputs.operands[role] = request.header.given[role] ? "an input" : NULL;
    if (!request.header.given[ROLE_COST])
        return check(invocation, team, &request, error);
    /* Sending a stored matrix would take longer than checking it. */
    Team alone = team_local(team);
    return leads ? check(invocation, &alone, &request, error) : OTIS_OK;
}
