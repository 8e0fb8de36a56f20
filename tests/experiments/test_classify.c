#include <math.h>

#include "experiments/classify/race.h"
#include "tests/support/numbers.h"

enum { SPACES = 44, TESTED = 12, FOLDS = 4, STEPS = 40, CASES = 48 };

/* Points on a line, the first `leading` in a class of their own that lies `gap` apart. At a power
 * above 2 the kernel is indefinite. With a `step`, places are rounded to it, and so there are twins
 * within the classes and across them. */
typedef struct {
    int32_t leading;
    double gap;
    double power;
    double gamma;
    double step;
} Case;

static Sample draw_sample(Case drawn, uint64_t seed, Pool *pool, Classes *classes, Split *split) {
    Random random = random_stream(seed, 0);
    double *places = numbers_normal(pool, &random, SPACES);
    int64_t given[SPACES];
    for (int i = 0; i < SPACES; i++) {
        given[i] = i >= drawn.leading;
        places[i] = places[i] + drawn.gap * (double)given[i];
        if (drawn.step > 0)
            places[i] = drawn.step * round(places[i] / drawn.step);
    }
    double *values = numbers_line(pool, places, SPACES);
    for (int k = 0; k < SPACES * SPACES; k++)
        values[k] = pow(values[k], drawn.power);
    assert_ok(classes_number(given, SPACES, pool, classes, &scratch_error));
    assert_ok(split_draw(classes, TESTED, FOLDS, random, pool, split, &scratch_error));
    return (Sample){classes, split, values, TESTED, split->test, values};
}

/* Returns the number of fits that the votes took. Decisions within `doubt` of 0 are not compared.
 */
static int64_t compare_with_plain_fits(Case drawn, uint64_t seed, RealList cs, double doubt) {
    SCOPED(pool_free) Pool pool = {0};
    SCOPED(voting_free) Voting voting = {0};
    SCOPED(svm_free) Svm plain = {0};
    Classes classes;
    Split split;
    Sample sample = draw_sample(drawn, seed, &pool, &classes, &split);
    assert_ok(gram_fill(&voting.gram, &sample, drawn.gamma, 1, &scratch_error));
    assert_ok(voting_run(&voting, &sample, TEST_FOLD, cs, NULL, &scratch_error));
    const SvmKernel *kernel = &voting.gram.kernel;
    const RowList *sides = voting.members;
    for (int k = 0; k < cs.count; k++) {
        assert_ok(svm_fit(&plain, kernel, sides[0], sides[1], cs.values[k], &scratch_error));
        for (int32_t t = 0; t < TESTED; t++) {
            double decision = svm_decide(&plain, kernel, voting.targets.rows[t]);
            if (fabs(decision) > doubt)
                assert_int_equal(voting_winner(&voting, k, t), decision <= 0);
        }
    }
    return voting.effort.fits;
}

/* The share of the fits that were made, over many cases like `drawn`, with C from `low` to `high`.
 */
static double compare_many(Case drawn, double low, double high, double doubt) {
    const int32_t leadings[] = {6, 20, 22, 30};
    const double gammas[] = {0.01, 0.3, 10};
    double cs[STEPS];
    for (int k = 0; k < STEPS; k++)
        cs[k] = low * pow(high / low, k / (STEPS - 1.0));
    int64_t fits = 0;
    for (int k = 0; k < CASES; k++) {
        drawn.leading = leadings[k % COUNT_OF(leadings)];
        drawn.gamma = gammas[k % COUNT_OF(gammas)];
        fits += compare_with_plain_fits(drawn, k, (RealList){STEPS, cs}, doubt);
    }
    return (double)fits / (CASES * STEPS);
}

TEST(a_small_c_needs_no_fit_whatever_the_kernel) {
    for (int power = 1; power <= 3; power++)
        for (int gap = 1; gap <= 9; gap += 8)
            assert_true(compare_many((Case){.gap = gap, .power = power}, 1e-3, 0.5, 1e-12) < 0.6);
}

TEST(a_large_c_needs_no_fit_once_it_holds_nothing_back) {
    assert_true(compare_many((Case){.gap = 3, .power = 1}, 1, 1e4, 0.01) < 0.6);
}

TEST(nor_does_it_with_twins_in_opposite_classes) {
    assert_true(compare_many((Case){.gap = 1, .power = 1, .step = 0.5}, 1, 1e4, 0.01) < 0.6);
}

/* A race polls before each fit. This allows so many of them. */
static bool count_down(void *context) {
    int64_t *left = context;
    return (*left)-- > 0;
}

TEST(a_race_goes_on_from_its_last_fold_and_ends_when_it_is_lost) {
    SCOPED(pool_free) Pool pool = {0};
    SCOPED(voting_free) Voting voting = {0};
    SCOPED(buffer_free) Buffer notes = {0};
    Classes classes;
    Split split;
    Race race = {draw_sample((Case){20, .gap = 1, .power = 2}, 0, &pool, &classes, &split),
                 FOLDS,
                 {3, (double[]){1, 3, 10}},
                 .gamma = 1,
                 .scale = 1,
                 .best.errors = INT32_MAX};
    race.sample.target_count = 0;
    Score whole;
    Score score;
    assert_ok(race_run(&race, &voting, NULL, &notes, &whole, &scratch_error));
    assert_int_equal(whole.effort.fits, 3 * FOLDS);

    notes.size = 0;
    int64_t left = 7;
    Poll poll = {count_down, &left};
    assert_int_equal(race_run(&race, &voting, &poll, &notes, &score, &scratch_error), OTIS_STOPPED);
    left = 6;
    assert_ok(race_run(&race, &voting, &poll, &notes, &score, &scratch_error));
    assert_memory_equal(&score, &whole, sizeof score);

    notes.size = 0;
    race.best.errors = 1;
    assert_ok(race_run(&race, &voting, NULL, &notes, &score, &scratch_error));
    assert_int_equal(score.best.errors, 1);
    assert_true(score.effort.fits < whole.effort.fits);
}

int main(void) {
    svm_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_c_needs_no_fit_whatever_the_kernel),
        cmocka_unit_test(a_large_c_needs_no_fit_once_it_holds_nothing_back),
        cmocka_unit_test(nor_does_it_with_twins_in_opposite_classes),
        cmocka_unit_test(a_race_goes_on_from_its_last_fold_and_ends_when_it_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
