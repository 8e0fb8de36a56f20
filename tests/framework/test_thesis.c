/* The two examples of section 3.4 of Vayer's thesis, which only FGW tells apart. */
#include <math.h>

#include "tests/support/numbers.h"

/* Two full binary trees with four leaves of each colour. Sibling leaves are alike in one, and
 * differ in the other. */
TEST(trees_with_one_structure_and_one_set_of_features) {
    enum { NODES = 15, FIRST_LEAF = 7 };
    int64_t edges[NODES - 1][2];
    double colors[2][NODES] = {0};
    for (int node = 1; node < NODES; node++) {
        edges[node - 1][0] = node;
        edges[node - 1][1] = (node - 1) / 2;
    }
    for (int leaf = 0; leaf < NODES - FIRST_LEAF; leaf++) {
        colors[0][FIRST_LEAF + leaf] = leaf / 2 % 2 ? 1 : -1;
        colors[1][FIRST_LEAF + leaf] = leaf % 2 ? 1 : -1;
    }
    otis_space alike = {NODES, .features = colors[0], .feature_dim = 1, .edges = edges[0],
                        .edge_count = NODES - 1};
    otis_space mixed = alike;
    mixed.features = colors[1];
    assert_true(numbers_compare(alike, mixed, "w") == 0);
    assert_true(numbers_compare(alike, mixed, "gw") == 0);
    assert_true(numbers_compare(alike, mixed, "fgw") > 0.05);
}

enum { SERIES = 25, LENGTH = 60 };

static double hump(int time, int center) {
    return fmax(0, 1 - pow((time - center) / 5.0, 2));
}

/* The share of the series whose nearest other is of their own class. */
static double accuracy(const otis_space *series, const char *metric, double *largest) {
    otis_settings settings = otis_default_settings();
    settings.metric = metric;
    double values[SERIES][SERIES];
    assert_ok(
        otis_pairwise(series, SERIES, NULL, 0, &settings, values[0], NULL, NULL, &scratch_error));
    int right = 0;
    *largest = 0;
    for (int i = 0; i < SERIES; i++) {
        int nearest = i == 0;
        for (int j = 0; j < SERIES; j++) {
            *largest = fmax(*largest, values[i][j]);
            if (j != i && values[i][j] < values[i][nearest])
                nearest = j;
        }
        right += nearest % 2 == i % 2;
    }
    return (double)right / SERIES;
}

/* Two humps of random heights. The classes differ by a shift in time. */
TEST(time_series_in_two_classes) {
    Random random = random_stream(0, 0);
    double times[LENGTH];
    double signals[SERIES][LENGTH];
    otis_space series[SERIES];
    for (int k = 0; k < SERIES; k++) {
        double heights[2] = {0.5 + random_uniform(&random) / 2, 0.5 + random_uniform(&random) / 2};
        int shift = k % 2 * 14;
        for (int t = 0; t < LENGTH; t++) {
            times[t] = t / 10.0;
            signals[k][t] = heights[0] * hump(t, 7 + shift) + heights[1] * hump(t, 21 + shift);
        }
        series[k] = (otis_space){LENGTH, .features = signals[k], .feature_dim = 1, .coords = times,
                                 .coord_dim = 1};
    }
    double largest;
    assert_true(accuracy(series, "fgw", &largest) == 1);
    assert_true(accuracy(series, "w", &largest) < 0.75);
    accuracy(series, "gw", &largest);
    assert_true(largest == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trees_with_one_structure_and_one_set_of_features),
        cmocka_unit_test(time_series_in_two_classes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
