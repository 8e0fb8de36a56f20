#include <math.h>

#include "experiments/classify/voting.h"
#include "tests/support/numbers.h"

enum { SPACES = 44, TESTED = 12, STEPS = 70 };

/* Points on a line, the first `leading` in a class of their own that lies `gap` apart. At a power
 * above 2 the kernel is indefinite. */
typedef struct {
    int32_t leading;
    double gap;
    double power;
    double gamma;
} Case;

static Sample draw_sample(Case drawn, uint64_t seed, Pool *pool, Classes *classes, Split *split) {
    Random random = random_stream(seed, 0);
    double *places = numbers_normal(pool, &random, SPACES);
    int64_t given[SPACES];
    for (int i = 0; i < SPACES; i++) {
        given[i] = i >= drawn.leading;
        places[i] = places[i] + drawn.gap * (double)given[i];
    }
    double *values = numbers_line(pool, places, SPACES);
    for (int k = 0; k < SPACES * SPACES; k++)
        values[k] = pow(values[k], drawn.power);
    assert_ok(classes_number(given, SPACES, pool, classes, &scratch_error));
    assert_ok(split_draw(classes, TESTED, 2, random, pool, split, &scratch_error));
    return (Sample){classes, split, values, TESTED, split->test, values};
}

/* Returns the number of fits that the votes took. Past a machine with no weight at C, an indefinite
 * kernel may have other stationary points, so the comparison ends there. */
static int64_t compare_with_plain_fits(Case drawn, uint64_t seed) {
    SCOPED(pool_free) Pool pool = {0};
    SCOPED(voting_free) Voting voting = {0};
    SCOPED(svm_free) Svm plain = {0};
    Classes classes;
    Split split;
    Sample sample = draw_sample(drawn, seed, &pool, &classes, &split);
    double cs[STEPS];
    for (int k = 0; k < STEPS; k++)
        cs[k] = 1e-3 * pow(1.2, k);
    assert_ok(gram_fill(&voting.gram, &sample, drawn.gamma, 1, &scratch_error));
    assert_ok(voting_run(&voting, &sample, TEST_FOLD, (RealList){STEPS, cs}, NULL, &scratch_error));
    const SvmKernel *kernel = &voting.gram.kernel;
    for (int k = 0; k < STEPS && (k == 0 || plain.bounded || drawn.power <= 2); k++) {
        assert_ok(
            svm_fit(&plain, kernel, voting.members[0], voting.members[1], cs[k], &scratch_error));
        for (int32_t t = 0; t < TESTED; t++) {
            double decision = svm_decide(&plain, kernel, voting.targets.rows[t]);
            if (plain.bounded || fabs(decision) > 0.01)
                assert_int_equal(voting_winner(&voting, k, t), decision <= 0);
        }
    }
    return voting.effort.fits;
}

TEST(skipped_fits_would_have_voted_alike) {
    const int32_t leadings[] = {6, 20, 22, 30};
    const double gammas[] = {0.01, 0.3, 10};
    int64_t fits = 0;
    int64_t cases = 0;
    for (int l = 0; l < COUNT_OF(leadings); l++)
        for (int g = 0; g < COUNT_OF(gammas); g++)
            for (int gap = 1; gap <= 9; gap += 4)
                for (int power = 1; power <= 3; power++)
                    fits += compare_with_plain_fits((Case){leadings[l], gap, power, gammas[g]},
                                                    cases++);
    assert_true(fits < cases * STEPS / 2);
}

int main(void) {
    svm_start();
    const struct CMUnitTest tests[] = {cmocka_unit_test(skipped_fits_would_have_voted_alike)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
