#include <math.h>

#include "core/census.h"
#include "core/collection_join.h"
#include "experiments/generate.h"
#include "tests/support/scratch.h"

typedef otis_code (*Generator)(const GenerateSettings *, Collection *, otis_error *);
static const Generator GENERATORS[] = {generate_block_models, generate_clouds};

static Collection generated(Generator generate, GenerateSettings settings) {
    Collection collection = {0};
    assert_ok(generate(&settings, &collection, &scratch_error));
    return collection;
}

TEST(a_space_depends_on_the_seed_and_not_on_the_count) {
    for (int k = 0; k < COUNT_OF(GENERATORS); k++) {
        GenerateSettings settings = GENERATE_DEFAULTS;
        SCOPED(collection_free) Collection many = generated(GENERATORS[k], settings);
        settings.count = 9;
        SCOPED(collection_free) Collection few = generated(GENERATORS[k], settings);
        settings.seed++;
        SCOPED(collection_free) Collection other = generated(GENERATORS[k], settings);
        SCOPED(collection_free) Collection start = {0};
        assert_ok(collection_join(&(CollectionPart){&many, 0, 9, ""}, 1, &start, &scratch_error));
        assert_same_collection(&few, &start);
        assert_int_not_equal(collection_checksum(&few), collection_checksum(&other));
    }
}

TEST(sizes_fill_the_spread_and_classes_are_even) {
    SCOPED(collection_free) Collection clouds = generated(generate_clouds, GENERATE_DEFAULTS);
    Census census;
    assert_ok(census_take(&clouds, &clouds.pool, &census, &scratch_error));
    assert_true(census.points.min == 24 && census.points.max == 36);
    assert_true(census.class_count == 4 && census.classes[3].spaces == 50);
}

TEST(edges_have_the_probabilities_asked_for) {
    const double cases[][2] = {{0.7, 0.05}, {1, 0}, {0, 1}, {0, 0}};
    for (int k = 0; k < COUNT_OF(cases); k++) {
        GenerateSettings settings = GENERATE_DEFAULTS;
        settings.p_in = cases[k][0];
        settings.p_out = cases[k][1];
        SCOPED(collection_free) Collection graphs = generated(generate_block_models, settings);
        double pairs[2] = {0}; /* within communities, and between them */
        double edges[2] = {0};
        for (int64_t g = 0; g < graphs.count; g++) {
            const otis_space *graph = &graphs.spaces[g];
            const int64_t *label = graph->labels;
            assert_int_equal(label[graph->size - 1], graphs.classes[g]);
            for (int64_t i = 0; i < graph->size; i++)
                for (int64_t j = 0; j < i; j++)
                    pairs[label[i] != label[j]]++;
            for (int64_t e = 0; e < graph->edge_count; e++)
                edges[label[graph->edges[2 * e]] != label[graph->edges[2 * e + 1]]]++;
        }
        for (int between = 0; between < 2; between++) {
            double p = cases[k][between];
            double deviation = sqrt(p * (1 - p) * pairs[between]);
            assert_true(fabs(edges[between] - p * pairs[between]) <= 4 * deviation);
        }
    }
}

TEST(a_ring_stays_round_in_any_dimension) {
    GenerateSettings settings = {.count = 5, .classes = 1, .size = 10, .dim = 6};
    SCOPED(collection_free) Collection rings = generated(generate_clouds, settings);
    for (int64_t point = 0; point < rings.offsets[rings.count]; point++) {
        double square = 0;
        for (int64_t axis = 0; axis < settings.dim; axis++)
            square += pow(rings.coords[point * settings.dim + axis], 2);
        assert_true(fabs(square - 1) < 1e-12);
    }
}

TEST(extreme_settings_work_or_are_refused) {
    for (int k = 0; k < COUNT_OF(GENERATORS); k++) {
        GenerateSettings tiny = {.count = 20, .classes = 50, .size = 1, .spread = 1, .dim = 1};
        SCOPED(collection_free) Collection collection = generated(GENERATORS[k], tiny);
        assert_int_equal(collection.offsets[20], 20);
        collection_free(&collection);
        GenerateSettings huge = {.count = 1000000000, .classes = 1, .size = 1000000, .dim = 1};
        assert_refused(GENERATORS[k](&huge, &collection, &scratch_error), "memory");
        assert_refused(GENERATORS[k](&(GenerateSettings){0}, &collection, &scratch_error),
                       "--count");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_space_depends_on_the_seed_and_not_on_the_count),
        cmocka_unit_test(sizes_fill_the_spread_and_classes_are_even),
        cmocka_unit_test(edges_have_the_probabilities_asked_for),
        cmocka_unit_test(a_ring_stays_round_in_any_dimension),
        cmocka_unit_test(extreme_settings_work_or_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
