/* The public entry points: they check their arguments, and run on a team of threads. */
#include "core/space.h"
#include "framework/pairwise.h"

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

    PairwiseResult result = {.values = values, .status = status, .keep_plans = plans != NULL};
    otis_code code = pairwise_run(&team, &comparison, 1, &result, error);
    if (code == OTIS_OK && plans)
        *plans = result.plans;
    else
        otis_plans_free(&result.plans);
    return code;
}
