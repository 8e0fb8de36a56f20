#include <math.h>

#include "core/space.h"
#include "tests/support/scratch.h"

TEST(zero_weights_loops_and_negative_structure_are_allowed) {
    otis_space space = {.size = 2,
                        .weights = (double[]){0, 1e10},
                        .structure = (double[]){0, -1, 5, 0},
                        .edges = (int64_t[]){1, 1},
                        .edge_count = 1,
                        .edge_weights = (double[]){0}};
    assert_ok(space_check(&space, &scratch_error));
}

TEST(a_refusal_names_the_entry) {
    const double with_nan[] = {0, 1, NAN, 0};
    const int64_t edges[] = {0, 1, 1, 2};
    const struct {
        otis_space space;
        const char *words;
    } cases[] = {
        {{.size = 0}, "no points"},
        {{.size = -1}, "-1 points"},
        {{2, .weights = (double[]){1, -1}}, "weights[1] is -1"},
        {{2, .weights = (double[]){0, 0}}, "all 0"},
        {{2, .weights = (double[]){1e308, 1e308}}, "overflows"},
        {{4, .weights = with_nan}, "weights[2] is NaN"},
        {{2, .features = with_nan, .feature_dim = 2}, "features[1, 0] is NaN"},
        {{2, .features = with_nan}, "features cannot have 0 columns"},
        {{2, .labels = edges, .label_dim = INT64_MAX}, "labels cannot have"},
        {{1, .coords = (double[]){INFINITY}, .coord_dim = 1}, "coords[0, 0] is infinite"},
        {{2, .structure = with_nan}, "structure[1, 0]"},
        {{2, .edges = edges, .edge_count = 2}, "edges[1] is (1, 2)"},
        {{2, .edge_count = 1}, "edges is NULL"},
        {{2, .edges = edges, .edge_count = 1, .edge_weights = (double[]){-2}}, "edge_weights[0]"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        assert_refused(space_check(&cases[k].space, &scratch_error), cases[k].words);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zero_weights_loops_and_negative_structure_are_allowed),
        cmocka_unit_test(a_refusal_names_the_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
