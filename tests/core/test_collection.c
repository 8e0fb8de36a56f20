#include "core/census.h"
#include "core/collection_arrays.h"
#include "core/collection_join.h"
#include "tests/support/scratch.h"

enum { SEEDS = 200 };

TEST(unpacking_undoes_packing) {
    SCOPED(buffer_free) Buffer bytes = {0};
    for (int seed = 0; seed < SEEDS; seed++) {
        SCOPED(collection_free) Collection original = scratch_collection(seed);
        SCOPED(collection_free) Collection copy = {0};
        assert_ok(collection_pack(&original, &bytes, &scratch_error));
        assert_ok(collection_unpack(&bytes, &copy, &scratch_error));
        assert_same_collection(&original, &copy);

        collection_free(&copy);
        bytes.size--;
        assert_int_equal(collection_unpack(&bytes, &copy, NULL), OTIS_FAILED);
    }
}

TEST(joining_undoes_splitting) {
    for (int seed = 0; seed < SEEDS; seed++) {
        SCOPED(collection_free) Collection original = scratch_collection(seed);
        SCOPED(collection_free) Collection tail = {0};
        SCOPED(collection_free) Collection joined = {0};
        int64_t cut = seed % original.count;
        CollectionPart rest = {&original, cut, original.count, "rest"};
        assert_ok(collection_join(&rest, 1, &tail, &scratch_error));
        CollectionPart parts[] = {{&original, 0, cut, "head"}, {&tail, 0, tail.count, "tail"}};
        assert_ok(collection_join(parts, 2, &joined, &scratch_error));
        assert_same_collection(&original, &joined);
    }
}

TEST(the_checksum_covers_all_but_names_and_classes) {
    for (int seed = 0; seed < SEEDS; seed++) {
        SCOPED(collection_free) Collection collection = scratch_collection(seed);
        uint64_t checksum = collection_checksum(&collection);
        for (const CollectionArray *array = COLLECTION_ARRAYS; array->name; array++) {
            unsigned char *bytes = array_data(array, &collection);
            int64_t items = array_items(array, &collection);
            if (!bytes || items == 0 || array->extent == PER_BOUNDARY)
                continue;
            bytes[items * ITEM_SIZE - 1] ^= 1;
            assert_int_equal(collection_checksum(&collection) == checksum,
                             array->extent == PER_SPACE);
            bytes[items * ITEM_SIZE - 1] ^= 1;
        }
    }
}

static void finish(Collection *collection) {
    assert_ok(collection_finish(collection, &scratch_error));
}

TEST(each_space_sees_its_own_rows) {
    SCOPED(collection_free)
    Collection collection = {2,
                             (int64_t[]){0, 2, 3},
                             .features = (double[]){1, 2, 3, 4, 5, 6},
                             .feature_dim = 2,
                             .edge_offsets = (int64_t[]){0, 1, 1},
                             .edges = (int64_t[]){0, 1},
                             .structure = (double[]){0, 1, 2, 3, 4}};
    finish(&collection);
    const otis_space *second = &collection.spaces[1];
    assert_true(second->size == 1 && second->features[0] == 5 && second->structure[0] == 4);
    assert_true(second->edges && second->edge_count == 0 && !second->weights);
}

TEST(joining_supplies_weights_and_refuses_other_gaps) {
    int64_t offsets[] = {0, 2};
    double reals[] = {3, 4, 5, 6};
    SCOPED(collection_free) Collection plain = {1, offsets, .coords = reals, .coord_dim = 1};
    SCOPED(collection_free) Collection weighted = plain;
    SCOPED(collection_free) Collection wide = plain;
    SCOPED(collection_free) Collection bare = {.count = 1, .offsets = offsets};
    weighted.weights = reals;
    wide.coord_dim = 2;
    finish(&plain);
    finish(&weighted);
    finish(&wide);
    finish(&bare);

    SCOPED(collection_free) Collection joined = {0};
    CollectionPart parts[] = {{&plain, 0, 1, "A"}, {&weighted, 0, 1, "B"}};
    assert_ok(collection_join(parts, 2, &joined, &scratch_error));
    assert_memory_equal(joined.weights, ((double[]){0.5, 0.5, 3, 4}), sizeof reals);
    collection_free(&joined);
    parts[1].source = &wide;
    assert_refused(collection_join(parts, 2, &joined, &scratch_error), "B, whose coords have 2");
    collection_free(&joined);
    parts[1].source = &bare;
    assert_refused(collection_join(parts, 2, &joined, &scratch_error), "A, which has coords");
}

TEST(bad_offsets_are_refused) {
    struct {
        int64_t offsets[3];
        const char *words;
    } cases[] = {{{1, 2, 3}, "start at 0"}, {{0, 2, 1}, "offsets[2] is 1"}, {{0, 2, 2}, "space 1"}};
    for (int k = 0; k < COUNT_OF(cases); k++) {
        SCOPED(collection_free) Collection collection = {.count = 2, .offsets = cases[k].offsets};
        assert_refused(collection_finish(&collection, &scratch_error), cases[k].words);
    }
}

TEST(a_census_counts_classes_and_disconnected_graphs) {
    SCOPED(collection_free)
    Collection graphs = {3, (int64_t[]){0, 3, 4, 7}, .edge_offsets = (int64_t[]){0, 2, 2, 4},
                         .edges = (int64_t[]){0, 1, 1, 0, 2, 0, 1, 2},
                         .classes = (int64_t[]){5, -1, 5}};
    finish(&graphs);
    Census census;
    assert_ok(census_take(&graphs, &graphs.pool, &census, &scratch_error));
    assert_true(census.points.min == 1 && census.points.max == 3 && census.edges.total == 4);
    assert_true(census.disconnected == 1 && census.class_count == 2);
    assert_memory_equal(census.classes, ((ClassCount[]){{-1, 1}, {5, 2}}), 2 * sizeof(ClassCount));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unpacking_undoes_packing),
        cmocka_unit_test(joining_undoes_splitting),
        cmocka_unit_test(the_checksum_covers_all_but_names_and_classes),
        cmocka_unit_test(each_space_sees_its_own_rows),
        cmocka_unit_test(joining_supplies_weights_and_refuses_other_gaps),
        cmocka_unit_test(bad_offsets_are_refused),
        cmocka_unit_test(a_census_counts_classes_and_disconnected_graphs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
