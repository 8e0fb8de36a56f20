/* otis solve: one problem, between two spaces or with a matrix of costs. */
#include "framework/solve.h"

#include <inttypes.h>
#include <math.h>

#include "cli/progress.h"
#include "cli/solve_save.h"
#include "cli/summary.h"
#include "core/clock.h"
#include "core/settings.h"
#include "core/text.h"
#include "framework/driver/petsc.h"
#include "framework/driver/spread_gromov.h"
#include "framework/mapping.h"
#include "io/plan_file.h"

typedef struct {
    SolveFile result;
    SolveInputs inputs;
    double alpha; /* NAN unless given */
    bool bound;
    bool map;

    bool gromov; /* is regularised GW or FGW under a launcher */
    otis_plan init;
    Task task;
    Progress progress;
    double seconds;
} Request;

static const Option SOLVE_OPTIONS[] = {
    {"alpha", OPTION_REAL, offsetof(Request, alpha),
     "the weight of structure (default: 0.5 in fgw, 1 in tlb)", .max = 1},
    {"init", OPTION_TEXT, offsetof(Request, inputs.operands[ROLE_INIT]),
     .help = "start gw or fgw from the plan in this file"},
    {"bound", OPTION_FLAG, offsetof(Request, bound),
     .help = "also find a lower bound (TLB) of gw or fgw"},
    {"map", OPTION_FLAG, offsetof(Request, map),
     .help = "carry the coords, features and labels of B over to the points of A"},
    {"root", OPTION_FLAG, offsetof(Request, result.root),
     .help = "report the square root of the value"},
    {0},
};

static void request_free(Request *request) {
    progress_end(&request->progress);
    solve_inputs_free(&request->inputs);
}

static otis_code take_operands(const Invocation *invocation, Request *request, otis_error *error) {
    const char **operands = request->inputs.operands;
    bool stored = operands[ROLE_COST] != NULL;
    REQUIRE(invocation->operand_count == (stored ? 0 : 2), error,
            "solve needs either A B or --cost-matrix C; see 'otis solve --help'");
    REQUIRE(!stored || !request->map, error,
            "--map carries over what the points of B hold, and a cost matrix has no points");
    for (int side = 0; side < invocation->operand_count; side++)
        operands[ROLE_A + side] = invocation->operands[side];
    /* A plan may be refined in place. */
    for (int role = ROLE_WEIGHTS_A; role < ROLE_INIT && invocation->team->rank == 0; role++)
        if (operands[role])
            TRY(command_spare_input(invocation, operands[role], error));
    return OTIS_OK;
}

static otis_code resolve_alpha(Request *request, otis_error *error) {
    otis_settings *settings = &request->result.settings;
    if (!settings->metric && request->inputs.operands[ROLE_COST])
        settings->metric = "w";
    const Metric *metric;
    TRY(metric_find(settings->metric, &metric, error));
    settings->alpha = isnan(request->alpha) ? metric->usual_alpha : request->alpha;
    return metric_check_alphas(metric, (RealList){1, &settings->alpha}, error);
}

/* Whether the ranks divide the rows among them, and not the starts. Spread GW skips the canonical
 * order, and does so on one rank too, so that its answer does not depend on their number. */
static otis_code choose_route(const Team *team, Request *request, otis_error *error) {
    const otis_settings *settings = &request->result.settings;
    if (!team->ranks || !is_regularised(settings) || !regularised_can_share(settings))
        return OTIS_OK;
    const Metric *metric;
    TRY(metric_find(settings->metric, &metric, error));
    double alpha = isnan(metric->alpha) ? settings->alpha : metric->alpha;
    request->gromov = metric->kind == METRIC_FUSED && alpha > 0;
    request->inputs.spread =
        request->gromov ? !request->bound && !request->inputs.operands[ROLE_INIT]
                        : metric->kind == METRIC_FUSED || metric->kind == METRIC_DIVERGENCE;
    return OTIS_OK;
}

static bool spreads_gromov(const Request *request) {
    return request->gromov && request->inputs.spread;
}

static otis_code read_inputs(const Team *team, Request *request, otis_error *error) {
    SolveInputs *inputs = &request->inputs;
    TRY(solve_inputs_read(team, request->result.as, inputs, error));
    if (!spreads_gromov(request) || inputs->cost || spread_gromov_suits(inputs->spaces))
        return OTIS_OK;
    solve_inputs_free(inputs);
    inputs->spread = false;
    return solve_inputs_read(team, request->result.as, inputs, error);
}

static otis_code read_init(Invocation *invocation, Request *request, otis_error *error) {
    const char *operand = request->inputs.operands[ROLE_INIT];
    otis_plan *plan = &request->init;
    *plan = (otis_plan){request->inputs.spaces[0].size, request->inputs.spaces[1].size, .count = 0};
    TRY(plan_operand_read(operand, &invocation->pool, plan, error));
    int64_t bytes = plan->count * (int64_t)sizeof(int64_t);
    uint64_t hash = hash_bytes(hash_bytes(0, plan->row, bytes), plan->col, bytes);
    request->inputs.checksums[ROLE_INIT] = checksum_text(hash_bytes(hash, plan->mass, bytes));
    return OTIS_OK;
}

static otis_code set_up(Invocation *invocation, Request *request, otis_error *error) {
    otis_settings settings = request->result.settings;
    settings.progress = invocation->quiet ? NULL : progress_show;
    settings.progress_context = &request->progress;
    otis_extras extras = {.bound = request->bound};
    if (request->inputs.operands[ROLE_INIT] && invocation->team->rank == 0) {
        TRY(read_init(invocation, request, error));
        extras.init = &request->init;
    }
    TRY(solve_inputs_task(&request->inputs, &settings, extras, &request->task, error));
    const Comparison *comparison = &request->task.comparison;
    const otis_space *b = task_space(&request->task, 1);
    REQUIRE(!request->map || b->coords || b->features || b->labels, error,
            "%s: has no coords, features or labels for --map to carry", comparison->second.name);
    request->result.settings = comparison->settings;
    request->progress = progress_begin(
        invocation, task_descends(&request->task) ? MAX(1, settings.starts) : 1, "starts");
    return OTIS_OK;
}

static otis_code take_roots(otis_solution *solution, otis_error *error) {
    REQUIRE(solution->value >= 0, error, "the value is %g, which has no square root for --root",
            solution->value);
    solution->value = sqrt(solution->value);
    solution->bound = sqrt(solution->bound);
    for (int64_t k = 0; k < solution->start_count; k++)
        solution->start_values[k] = sqrt(solution->start_values[k]);
    return OTIS_OK;
}

static void say_starts(const Invocation *invocation, const otis_solution *solution) {
    double worst = solution->value;
    int64_t ties = 0;
    for (int64_t k = 0; k < solution->start_count; k++) {
        worst = MAX(worst, solution->start_values[k]);
        ties += solution->start_values[k] <= solution->value * (1 + 1e-9);
    }
    command_say(invocation,
                "reached by %" PRId64 " of %" PRId64 " starts; the worst ended at %.6g\n", ties,
                solution->start_count, worst);
}

static void say_regularised(const Invocation *invocation, const Task *task,
                            const otis_solution *solution) {
    const otis_regularised *found = &solution->regularised;
    command_say(invocation,
                "%" PRId64 " iteration%s; the marginals were off by %.1e before rounding\n",
                found->iterations, plural(found->iterations), found->marginal_error);
    double asked = task->comparison.settings.eps;
    if (asked > 0 && found->eps > asked && solution->status == OTIS_CONVERGED)
        command_say(invocation,
                    "solved at eps %.3g: a smaller one is lost in the rounding of the costs\n",
                    found->eps);
    if (!solution->dense_plan && !solution->plan.mass)
        command_say(invocation, "the plan is too large, and is given by /u, /v and /mapped\n");
}

static void say_summary(const Invocation *invocation, const Request *request) {
    const Task *task = &request->task;
    const otis_solution *solution = &request->result.solution;
    if (task->cost)
        command_say(invocation, "w; cost: the given matrix\n");
    else
        say_problem(invocation, &task->comparison, 1);
    command_say(invocation, "%" PRId64 " against %" PRId64 " points", task_space(task, 0)->size,
                task_space(task, 1)->size);
    say_effort(invocation, request->seconds);
    command_say(invocation, "value%s: %.15g\n", request->result.root ? " (square root)" : "",
                solution->value);
    if (is_regularised(&task->comparison.settings))
        say_regularised(invocation, task, solution);
    if (solution->start_count > 1)
        say_starts(invocation, solution);
    if (!isnan(solution->bound))
        command_say(invocation, "lower bound: %.15g, so the optimum is at most %.3g%% lower\n",
                    solution->bound,
                    solution->value > 0 ? 100 * (1 - solution->bound / solution->value) : 0);
    if (solution->status != OTIS_CONVERGED)
        command_say(invocation, "%s: the plan is feasible, but can be bettered\n",
                    task->comparison.settings.max_iter > 0 ? "stopped at --max-iter"
                                                           : "did not converge");
    command_say(invocation, "wrote %s\n", invocation->output);
}

static otis_code finish(Invocation *invocation, Request *request, otis_error *error) {
    otis_solution *solution = &request->result.solution;
    request->result.mapped = solution->mapped;
    if (request->map && (solution->plan.mass || solution->dense_plan || solution->map_matrix))
        TRY(mapping_build(&request->task, solution, &invocation->pool, &request->result.mapped,
                          error));
    return request->result.root ? take_roots(solution, error) : OTIS_OK;
}

static otis_code solve_and_save(Invocation *invocation, Team *team, Request *request,
                                otis_error *error) {
    const Task *task = &request->task;
    otis_solution *solution = &request->result.solution;
    petsc_stage("Read");
    TRY(read_inputs(team, request, error));
    TRY(team_agree(team, set_up(invocation, request, error), error));
    uint64_t checksum = 0;
    for (int role = 0; role < ROLES; role++)
        checksum = hash_bytes(checksum, request->inputs.checksums + role, sizeof(ChecksumText));
    TRY(command_resume(invocation, team, checksum, error));

    petsc_stage("Solve");
    double start = clock_seconds();
    TRY((spreads_gromov(request) ? spread_gromov_solve : solve_task)(team, task, &invocation->pool,
                                                                     solution, error));
    bool writes = team->rank == 0 || task->spread;
    TRY(team_agree(team, writes ? finish(invocation, request, error) : OTIS_OK, error));
    request->seconds = clock_seconds() - start;
    progress_end(&request->progress);

    petsc_stage("Write");
    if (writes)
        TRY(solve_save(invocation, &request->inputs, task, request->seconds, &request->result,
                       error));
    if (team->rank == 0)
        say_summary(invocation, request);
    invocation->not_converged = solution->status != OTIS_CONVERGED;
    return OTIS_OK;
}

static otis_code run_on(Invocation *invocation, Team *team, Request *request, otis_error *error) {
    TRY(petsc_start_if_asked(team, error));
    otis_code code = solve_and_save(invocation, team, request, error);
    petsc_stage(NULL);
    return code;
}

static otis_code run_solve(Invocation *invocation, otis_error *error) {
    Team *team = invocation->team;
    SCOPED(request_free)
    Request request = {.result.settings = otis_default_settings(), .alpha = NAN};
    OptionGroup groups[] = {{SETTINGS_OPTIONS, &request.result.settings},
                            {SOLVE_OPTIONS, &request},
                            {SOLVE_INPUT_OPTIONS, &request.inputs},
                            {AS_OPTIONS, &request.result.as}};
    TRY(command_parse(invocation, groups, COUNT_OF(groups), error));
    if (invocation->helped)
        return OTIS_OK;
    TRY(team_agree(team, take_operands(invocation, &request, error), error));
    TRY(resolve_alpha(&request, error));
    TRY(choose_route(team, &request, error));
    if (!request.inputs.operands[ROLE_COST] || request.inputs.spread)
        return run_on(invocation, team, &request, error);
    Team alone = team_local(team);
    return team->rank == 0 ? run_on(invocation, &alone, &request, error) : OTIS_OK;
}

const Command SOLVE_COMMAND = {
    .name = "solve",
    .operands = "{A B | --cost-matrix C}",
    .summary = "Solve one problem: the value, the plan and, for w, the potentials",
    .example = "otis solve source.csv target.csv --metric w -o plan.h5",
    .max_operands = 2,
    .writes = true,
    .distributed = true,
    .run = run_solve,
    .resumable = true,
};
