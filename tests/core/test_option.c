#include <math.h>

#include "core/option.h"
#include "tests/support/scratch.h"

typedef struct {
    int64_t starts;
    double tol;
    RealList alpha;
    otis_cost cost;
} Settings;

static const char *const COSTS[] = {"sqeuclidean", "euclidean", NULL};
enum { STARTS, TOL, ALPHA, COST };
static const Option OPTIONS[] = {
    {"starts", OPTION_INTEGER, offsetof(Settings, starts), .min = 1, .max = INFINITY},
    {"tol", OPTION_REAL, offsetof(Settings, tol), .max = INFINITY},
    {"alpha", OPTION_REAL_LIST, offsetof(Settings, alpha), .max = 1},
    {"cost", OPTION_CHOICE, offsetof(Settings, cost), .choices = COSTS},
    {0},
};

TEST(what_is_parsed_prints_as_it_was_typed) {
    const char *texts[] = {"12", "1e-09", "0,0.5,1", "euclidean"};
    SCOPED(pool_free) Pool pool = {0};
    Settings settings = {0};
    for (int k = 0; k < COUNT_OF(texts); k++) {
        assert_ok(option_parse(&OPTIONS[k], texts[k], &settings, &pool, &scratch_error));
        OptionText printed = option_value_text(&OPTIONS[k], &settings);
        assert_string_equal(printed.text, texts[k]);
    }
    assert_true(settings.alpha.count == 3 && settings.cost == OTIS_COST_EUCLIDEAN);
    assert_ok(options_check(OPTIONS, &settings, &scratch_error));
}

TEST(a_refusal_names_the_option_the_range_and_the_value) {
    const struct {
        int option;
        const char *text;
        const char *words;
    } cases[] = {
        {STARTS, "0", "--starts must be a whole number of at least 1, not '0'"},
        {STARTS, "2x", "'2x'"},
        {STARTS, "2.5", "'2.5'"},
        {TOL, "inf", "--tol must be a finite number"},
        {TOL, "", "''"},
        {ALPHA, "0,1.5", "from 0 to 1, not '0,1.5'"},
        {ALPHA, "0,,1", "'0,,1'"},
        {ALPHA, "0,", "'0,'"},
        {COST, "euclid", "--cost must be one of sqeuclidean, euclidean, not 'euclid'"},
    };
    SCOPED(pool_free) Pool pool = {0};
    Settings settings = {0};
    for (int k = 0; k < COUNT_OF(cases); k++)
        assert_refused(option_parse(&OPTIONS[cases[k].option], cases[k].text, &settings, &pool,
                                    &scratch_error),
                       cases[k].words);
}

TEST(fields_that_a_program_set_are_checked) {
    assert_refused(options_check(OPTIONS, &(Settings){.starts = 1, .tol = NAN}, &scratch_error),
                   "--tol");
    assert_refused(options_check(OPTIONS, &(Settings){.starts = 1, .cost = 3}, &scratch_error),
                   "not '3'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_parsed_prints_as_it_was_typed),
        cmocka_unit_test(a_refusal_names_the_option_the_range_and_the_value),
        cmocka_unit_test(fields_that_a_program_set_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
