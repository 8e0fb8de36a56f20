#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/random.h"
#include "core/text.h"
#include "tests/support/scratch.h"

TEST(reals_are_those_of_strtod_to_the_last_bit) {
    Random random = random_stream(1, 0);
    for (int trial = 0; trial < 100000; trial++) {
        char text[64];
        double scale = (double)((int64_t)1 << random_below(&random, 50));
        snprintf(text, sizeof text, "%.*f", trial % 18, scale * random_normal(&random));
        double value;
        double expected = strtod(text, NULL);
        assert_true(text_to_real(text, &value));
        assert_memory_equal(&value, &expected, sizeof value);
    }
}

TEST(so_are_long_reals_next_to_the_middle_of_two_doubles) {
    Random random = random_stream(2, 0);
    for (int trial = 0; trial < 100000; trial++) {
        char text[64];
        double low = ldexp(random_normal(&random), (int)random_below(&random, 100) - 40);
        long double middle = ((long double)low + nextafter(low, INFINITY)) / 2;
        snprintf(text, sizeof text, trial % 2 ? "%.*Le" : "%.*Lg", 16 + trial % 5, middle);
        double value;
        double expected = strtod(text, NULL);
        assert_true(text_to_real(text, &value));
        assert_memory_equal(&value, &expected, sizeof value);
    }
}

TEST(only_a_whole_finite_decimal_is_a_real) {
    const char *bad[] = {"",    "-",   ".",    "1.2.3", "1x",  " 1", "1 ",
                         "nan", "inf", "0x10", "1e999", "--1", "1e", "1,5"};
    double value;
    for (int k = 0; k < COUNT_OF(bad); k++)
        assert_false(text_to_real(bad[k], &value));
}

TEST(integers_are_exact_or_refused) {
    int64_t value;
    assert_true(text_to_integer("9007199254740993", &value) && value == 9007199254740993);
    assert_true(text_to_integer("-3.000000e+00", &value) && value == -3);
    assert_false(text_to_integer("9223372036854775808", &value));
    assert_false(text_to_integer("1.5", &value));
    assert_false(text_to_integer("1e18", &value));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reals_are_those_of_strtod_to_the_last_bit),
        cmocka_unit_test(so_are_long_reals_next_to_the_middle_of_two_doubles),
        cmocka_unit_test(only_a_whole_finite_decimal_is_a_real),
        cmocka_unit_test(integers_are_exact_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
