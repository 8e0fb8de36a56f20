/* Small GW and FGW problems with known answers, under default settings. */
#include <math.h>

#include "tests/support/numbers.h"

static Pool pool;
static Random numbering;

static otis_space line(int64_t count, const double *x, double scale) {
    double *matrix = numbers_line(&pool, x, count);
    for (int64_t k = 0; k < count * count; k++)
        matrix[k] *= scale;
    return (otis_space){count, .structure = matrix};
}

static otis_space chain(int64_t size, bool closed) {
    int64_t *edges = (int64_t *)numbers_new(&pool, 2 * size);
    for (int64_t k = 0; k < 2 * size; k++)
        edges[k] = (k + 1) / 2 % size;
    return (otis_space){size, .edges = edges, .edge_count = size - !closed};
}

/* In both orders, and under several numberings. */
static void assert_value(otis_space x, otis_space y, const char *metric, double expected) {
    for (int round = 0; round < 5; round++) {
        double value = numbers_compare(x, y, metric);
        assert_close(value, expected, 1e-10);
        assert_true(numbers_compare(y, x, metric) == value);
        x = numbers_renumber(&pool, &numbering, x);
        y = numbers_renumber(&pool, &numbering, y);
    }
}

TEST(paths_and_cycles) {
    assert_value(chain(5, false), chain(5, false), "gw", 0);
    assert_value(chain(5, true), chain(5, true), "gw", 0);
    assert_value(chain(8, true), chain(8, true), "gw", 0);
    assert_value(chain(5, false), chain(5, true), "gw", 0.88);
    assert_value(chain(1, false), chain(5, false), "gw", 4);
}

TEST(points_on_a_line_in_any_units) {
    const double scales[] = {1, 1e-9, 1e-150, 3e100, 1e149};
    for (int k = 0; k < COUNT_OF(scales); k++)
        assert_value(line(5, (double[]){0, 1, 3, 7, 12}, scales[k]),
                     line(5, (double[]){0, 4, 5, 9, 11}, scales[k]), "gw",
                     3.68 * scales[k] * scales[k]);
    assert_value(line(2, (double[]){0, 1}, 1), line(2, (double[]){0, 3}, 1), "gw", 2);
    otis_space wide = line(3, (double[]){0, 1, 3}, 1e5);
    assert_value(wide, wide, "gw", 0);
}

TEST(a_space_is_matched_to_itself_by_the_identity) {
    otis_space space = line(3, (double[]){0, 1, 3}, 1);
    otis_settings settings = otis_default_settings();
    settings.metric = "gw";
    double value;
    SCOPED(otis_plans_free) otis_plans plans;
    assert_ok(otis_pairwise(&space, 1, &space, 1, &settings, &value, NULL, &plans, &scratch_error));
    assert_true(value == 0);
    assert_int_equal(plans.offsets[1], 3);
    for (int k = 0; k < 3; k++)
        assert_true(plans.row[k] == k && plans.col[k] == k && plans.mass[k] == 1.0 / 3);
}

TEST(an_asymmetric_matrix) {
    double matrix[] = {0, 1, 5, 2, 0, 1, 7, 3, 0};
    otis_space space = {3, .structure = matrix};
    assert_value(space, space, "gw", 0);
    for (int k = 0; k < 9; k++)
        matrix[k] *= 1e-12;
    assert_value(space, space, "gw", 0);
}

TEST(two_disjoint_edges) {
    otis_space space = {4, .edges = (int64_t[]){0, 1, 2, 3}, .edge_count = 2};
    assert_value(space, space, "gw", 0);
}

TEST(features_stay_with_their_nodes) {
    otis_space listed = {4, .features = (double[]){9, 5, 6, 7}, .feature_dim = 1,
                         .edges = (int64_t[]){3, 1, 1, 2}, .edge_count = 2};
    otis_space in_order = {4, .features = (double[]){7, 5, 6, 9}, .feature_dim = 1,
                           .edges = (int64_t[]){0, 1, 1, 2}, .edge_count = 2};
    assert_value(listed, in_order, "fgw", 0);
    in_order.features = listed.features;
    assert_true(numbers_compare(listed, in_order, "fgw") > 0.1);
}

TEST(squared_distances_where_no_sorted_matching_is_best) {
    otis_space spaces[] = {line(7, (double[]){0, 48, 49, 50, 51, 52, 100}, 1),
                           line(7, (double[]){0, 1, 51, 52, 53, 54, 55}, 1)};
    for (int k = 0; k < 2 * 49; k++)
        ((double *)spaces[k / 49].structure)[k % 49] *= spaces[k / 49].structure[k % 49];
    assert_value(spaces[0], spaces[1], "gw", 202161304.0 / 49);
}

/* The copy's distances differ by rounding, so it is no duplicate and has to be solved. */
TEST(a_cloud_against_its_rotation) {
    for (int64_t size = 3; size < 200; size += size / 2) {
        double *coords = numbers_normal(&pool, &numbering, 2 * size);
        double *turned = numbers_new(&pool, 2 * size);
        for (int64_t i = 0; i < size; i++) {
            turned[2 * i] = 0.6 * coords[2 * i] - 0.8 * coords[2 * i + 1] + 5;
            turned[2 * i + 1] = 0.8 * coords[2 * i] + 0.6 * coords[2 * i + 1];
        }
        otis_space copy = {size, .coords = turned, .coord_dim = 2};
        double value = numbers_compare((otis_space){size, .coords = coords, .coord_dim = 2},
                                       numbers_renumber(&pool, &numbering, copy), "gw");
        assert_true(value >= 0 && value < 1e-24);
    }
}

TEST(scaling_the_structure_scales_the_value) {
    for (int64_t size = 8; size < 40; size++) {
        const double *x = numbers_normal(&pool, &numbering, size);
        const double *y = numbers_normal(&pool, &numbering, size + 3);
        double value = numbers_compare(line(size, x, 1), line(size + 3, y, 1), "gw");
        double scale = pow(10, 9.0 * (double)(size - 24));
        assert_value(line(size, x, scale), line(size + 3, y, scale), "gw", value * scale * scale);
    }
}

static int free_pool(void **state) {
    (void)state;
    pool_free(&pool);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_and_cycles),
        cmocka_unit_test(points_on_a_line_in_any_units),
        cmocka_unit_test(a_space_is_matched_to_itself_by_the_identity),
        cmocka_unit_test(an_asymmetric_matrix),
        cmocka_unit_test(two_disjoint_edges),
        cmocka_unit_test(features_stay_with_their_nodes),
        cmocka_unit_test(squared_distances_where_no_sorted_matching_is_best),
        cmocka_unit_test(a_cloud_against_its_rotation),
        cmocka_unit_test(scaling_the_structure_scales_the_value),
    };
    return cmocka_run_group_tests(tests, NULL, free_pool);
}
