/* The public API, with its answers audited by naive sums and GLPK. */
#include <math.h>
#include <string.h>

#include "framework/driver/audit.h"
#include "tests/support/numbers.h"

enum { ASYMMETRIC = 1, WEIGHTED = 2, OUTLIER = 4, TIED = 8, VARIANTS = 16 };

/* Some weights are 0. An outlier makes a few costs 1e18 times the rest. */
static otis_space draw_space(Pool *pool, Random *random, int64_t size, int variant) {
    double *features = numbers_normal(pool, random, size);
    double *coords = numbers_normal(pool, random, 2 * size);
    double *weights = numbers_new(pool, size);
    for (int64_t i = 0; i < size; i++) {
        weights[i] = (double)(random_below(random, 4) + (i == 0));
        for (int k = 0; variant & TIED && k < 2; k++)
            features[i] = coords[2 * i + k] = round(coords[2 * i + k]);
    }
    if (variant & OUTLIER)
        features[0] = 1e9;
    return (otis_space){size,
                        .weights = variant & WEIGHTED ? weights : NULL,
                        .features = features,
                        .feature_dim = 1,
                        .structure =
                            variant & ASYMMETRIC ? numbers_normal(pool, random, size * size) : NULL,
                        .coords = coords,
                        .coord_dim = 2};
}

static otis_settings settings_for(const char *metric, double alpha) {
    otis_settings settings = otis_default_settings();
    settings.metric = metric;
    settings.alpha = alpha;
    settings.use = OTIS_USE_FEATURES;
    settings.threads = 1;
    return settings;
}

static Answer solve_pair(Pool *pool, const otis_space *pair, const otis_settings *settings) {
    SCOPED(otis_plans_free) otis_plans plans;
    Answer answer;
    uint8_t status;
    assert_ok(otis_pairwise(pair, 1, pair + 1, 1, settings, &answer.value, &status, &plans,
                            &scratch_error));
    answer.status = status;
    answer.plan = (Plan){plans.offsets[1], (Entry *)numbers_new(pool, 2 * plans.offsets[1])};
    for (int64_t k = 0; k < answer.plan.count; k++)
        answer.plan.entries[k] =
            (Entry){(int32_t)plans.row[k], (int32_t)plans.col[k], plans.mass[k]};
    return answer;
}

static Finding audit(const otis_space *pair, const otis_settings *settings, Answer answer) {
    Finding finding;
    assert_ok(audit_answer(pair, pair + 1, settings, answer, NULL, &finding, &scratch_error));
    return finding;
}

TEST(random_pairs_pass_the_audit) {
    const double alphas[] = {0, 1e-3, 0.5, 0.999, 1};
    for (int seed = 0; seed < 1500; seed++) {
        SCOPED(pool_free) Pool pool = {0};
        Random random = random_stream(seed, 0);
        int64_t size = 1 + random_below(&random, 16);
        otis_space pair[2];
        pair[0] = draw_space(&pool, &random, size, seed % VARIANTS);
        size = seed % 3 ? 1 + random_below(&random, 16) : size;
        pair[1] = draw_space(&pool, &random, size, seed % VARIANTS);
        otis_settings settings = settings_for("fgw", alphas[seed % COUNT_OF(alphas)]);
        Answer answer = solve_pair(&pool, pair, &settings);
        assert_int_equal(answer.status, OTIS_CONVERGED);
        assert_string_equal(audit(pair, &settings, answer).fault.message, "");
    }
}

TEST(the_audit_finds_each_kind_of_fault) {
    for (int k = 0; k < 2; k++) {
        SCOPED(pool_free) Pool pool = {0};
        Random random = random_stream(1, 0);
        otis_space pair[] = {draw_space(&pool, &random, 30, ASYMMETRIC),
                             draw_space(&pool, &random, 25, ASYMMETRIC)};
        otis_settings settings = settings_for("fgw", k);
        pair[0].features = numbers_normal(&pool, &random, 60);
        pair[1].features = numbers_normal(&pool, &random, 50);
        pair[0].feature_dim = pair[1].feature_dim = 2;
        settings.max_iter = 1;
        Answer answer = solve_pair(&pool, pair, &settings);
        assert_int_equal(answer.status, OTIS_ITERATION_LIMIT);
        assert_string_equal(audit(pair, &settings, answer).fault.message, "");
        answer.status = OTIS_CONVERGED;
        assert_non_null(strstr(audit(pair, &settings, answer).fault.message, "GLPK"));
        answer.value *= 1 + 1e-8;
        assert_non_null(strstr(audit(pair, &settings, answer).fault.message, "objective"));
        answer.plan.entries[0].mass *= 1 + 1e-6;
        assert_non_null(strstr(audit(pair, &settings, answer).fault.message, "sums to"));
    }
}

static bool stop_at_once(void *calls, double done) {
    assert_true(done >= 0 && done <= 1);
    ++*(int *)calls;
    return false;
}

enum { COUNT = 24 };

static void draw_spaces(Pool *pool, otis_space spaces[COUNT]) {
    Random random = random_stream(2, 0);
    for (int k = 0; k < COUNT; k++)
        spaces[k] = draw_space(pool, &random, 5 + k, 0);
}

TEST(threads_change_no_bit) {
    SCOPED(pool_free) Pool pool = {0};
    otis_space spaces[COUNT];
    draw_spaces(&pool, spaces);
    otis_settings settings = settings_for("fgw", 0.5);
    double values[2][COUNT * COUNT];
    for (int k = 0; k < 2; k++, settings.threads = 5)
        assert_ok(otis_pairwise(spaces, COUNT, NULL, 0, &settings, values[k], NULL, NULL,
                                &scratch_error));
    assert_memory_equal(values[0], values[1], sizeof values[0]);
}

TEST(the_callback_stops_a_call) {
    SCOPED(pool_free) Pool pool = {0};
    otis_space spaces[COUNT];
    draw_spaces(&pool, spaces);
    int calls = 0;
    otis_settings settings = settings_for("gw", 1);
    settings.starts = 1000000;
    settings.threads = 3;
    settings.progress = stop_at_once;
    settings.progress_context = &calls;
    double values[COUNT * COUNT];
    otis_plans plans;
    assert_int_equal(otis_pairwise(spaces, COUNT, NULL, 0, &settings, values, NULL, &plans, NULL),
                     OTIS_STOPPED);
    assert_int_equal(calls, 1);
    assert_null(plans.offsets);
}

TEST(bad_arguments_are_refused) {
    otis_space spaces[] = {{2, .coords = (double[]){0, 1}, .coord_dim = 1},
                           {2, .coords = (double[]){0, NAN}, .coord_dim = 1}};
    otis_settings settings = otis_default_settings();
    double values[4];
    otis_error *error = &scratch_error;
    assert_refused(otis_pairwise(spaces, 1, NULL, 0, &settings, values, NULL, NULL, error),
                   "metric");
    settings.metric = "fgw";
    assert_refused(otis_pairwise(spaces, 2, NULL, 0, &settings, values, NULL, NULL, error),
                   "space 1");
    assert_refused(otis_pairwise(spaces, 0, NULL, 0, &settings, values, NULL, NULL, error),
                   "no spaces");
    assert_refused(otis_pairwise(spaces, 1, NULL, 0, &settings, NULL, NULL, NULL, error), "NULL");
    settings.alpha = NAN;
    assert_refused(otis_pairwise(spaces, 1, NULL, 0, &settings, values, NULL, NULL, error),
                   "alpha");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_pairs_pass_the_audit),
        cmocka_unit_test(the_audit_finds_each_kind_of_fault),
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(the_callback_stops_a_call),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
