/* The public entry points: they check their arguments, and run on a team of threads. */
#include "core/space.h"
#include "framework/pairwise.h"
#include "framework/solve.h"

static otis_code check_list(SpaceList list, otis_error *error) {
    REQUIRE(list.spaces && list.count > 0, error, "%s has no spaces", list.name);
    for (int64_t k = 0; k < list.count; k++)
        TRY(error_within(space_check(list.spaces + k, error), error, "%s: space %lld", list.name,
                         (long long)k));
    return OTIS_OK;
}

otis_code otis_pairwise(const otis_space *first, int64_t first_count, const otis_space *second,
                        int64_t second_count, const otis_settings *settings, double *values,
                        uint8_t *status, otis_plans *plans, otis_error *error) {
    if (plans)
        *plans = (otis_plans){0};
    REQUIRE(settings && values, error, "`settings` and `values` must not be NULL");
    SpaceList rows = {first, first_count, "the first list"};
    SpaceList cols = {second, second ? second_count : 0, "the second list"};
    TRY(check_list(rows, error));
    if (second)
        TRY(check_list(cols, error));
    Team team;
    Comparison comparison;
    TRY(team_of_threads(settings->threads, &team, error));
    TRY(comparison_init(&comparison, rows, cols, settings, error));

    SCOPED(pairwise_result_free)
    PairwiseResult result = {.values = values, .status = status, .keep_plans = plans != NULL};
    TRY(pairwise_run(&team, &comparison, 1, &result, error));
    if (plans) {
        *plans = result.plans;
        result.plans = (otis_plans){0};
    }
    return OTIS_OK;
}

/* `names` are those of the two spaces in messages. */
static otis_code solve_pair(const otis_space spaces[2], const char *const names[2],
                            const double *cost, const otis_settings *settings, otis_extras extras,
                            otis_solution *solution, otis_error *error) {
    Team team;
    Task task;
    for (int side = 0; side < 2; side++)
        TRY(error_within(space_check(spaces + side, error), error, "%s", names[side]));
    TRY(team_of_threads(settings->threads, &team, error));
    TRY(task_init(&task, (SpaceList){spaces, 1, cost ? "the cost matrix" : names[0]},
                  (SpaceList){spaces + 1, 1, names[1]}, cost, settings, extras, error));
    Pool pool = {0};
    otis_code code = solve_task(&team, &task, &pool, solution, error);
    solution->memory = pool.newest;
    if (code != OTIS_OK)
        otis_solution_free(solution);
    return code;
}

otis_code otis_solve(const otis_space *a, const otis_space *b, const otis_settings *settings,
                     const otis_extras *extras, otis_solution *solution, otis_error *error) {
    if (solution)
        *solution = (otis_solution){0};
    REQUIRE(a && b && settings && solution, error,
            "`a`, `b`, `settings` and `solution` must not be NULL");
    return solve_pair((otis_space[]){*a, *b}, (const char *[]){"`a`", "`b`"}, NULL, settings,
                      extras ? *extras : (otis_extras){0}, solution, error);
}

otis_code otis_solve_cost(const otis_cost_matrix *problem, const otis_settings *settings,
                          otis_solution *solution, otis_error *error) {
    if (solution)
        *solution = (otis_solution){0};
    REQUIRE(problem && problem->cost && settings && solution, error,
            "`problem`, its `cost`, `settings` and `solution` must not be NULL");
    otis_space spaces[] = {{problem->rows, .weights = problem->a},
                           {problem->cols, .weights = problem->b}};
    return solve_pair(spaces, (const char *[]){"the rows", "the columns"}, problem->cost, settings,
                      (otis_extras){0}, solution, error);
}

void otis_solution_free(otis_solution *solution) {
    if (!solution)
        return;
    pool_free(&(Pool){solution->memory});
    *solution = (otis_solution){0};
}
