#include <stdio.h>

#include "io/collection_file.h"
#include "io/operand.h"
#include "tests/support/scratch.h"

static Hdf5File *create(const char *path) {
    Hdf5File *file;
    assert_ok(hdf5_create(path, true, &file, &scratch_error));
    return file;
}

static void save(const char *path, const Collection *collection) {
    SCOPED(hdf5_close) Hdf5File *file = create(path);
    assert_ok(collection_file_write(file, collection, &scratch_error));
    assert_ok(hdf5_commit(file, &scratch_error));
}

static otis_code try_operand(const char *operand) {
    SCOPED(collection_free) Collection collection = {0};
    return operand_read(operand, AS_POINTS, &collection, &scratch_error);
}

static otis_code try_file(Hdf5File *file) {
    SCOPED(collection_free) Collection collection = {0};
    return collection_file_read(file, &collection, &scratch_error);
}

TEST(reading_undoes_writing) {
    for (int seed = 0; seed < 100; seed++) {
        SCOPED(collection_free) Collection original = scratch_collection(seed);
        SCOPED(collection_free) Collection copy = {0};
        save("spaces.h5", &original);
        assert_ok(operand_read("./spaces.h5", AS_POINTS, &copy, &scratch_error));
        assert_ok(collection_name_spaces(&original, "spaces.h5", &scratch_error));
        assert_same_collection(&original, &copy);
    }
}

TEST(a_file_cut_anywhere_is_refused) {
    SCOPED(collection_free) Collection collection = scratch_collection(1);
    save("whole.h5", &collection);
    SCOPED(buffer_free) Buffer bytes = scratch_read("whole.h5");
    for (int64_t size = bytes.size - 1; size >= 0; size -= 97) {
        scratch_write_bytes("cut.h5", bytes.data, size);
        assert_refused(try_operand("cut.h5"), "cut.h5");
    }
}

/* Two spaces of three points each. */
static Hdf5File *two_spaces(void) {
    Hdf5File *file = create("two.h5");
    assert_ok(hdf5_write(file, "/offsets", HDF5_REAL, (Shape){2, {1, 3}}, (double[]){0, 3, 6},
                         &scratch_error));
    return file;
}

static void add_zeros(Hdf5File *file, const char *name, Shape shape) {
    static const double zeros[64];
    assert_ok(hdf5_write(file, name, HDF5_REAL, shape, zeros, &scratch_error));
}

TEST(shapes_are_checked_against_the_offsets) {
    const struct {
        const char *name;
        Shape shape;
        const char *words; /* NULL if it is accepted */
    } cases[] = {
        {"/features", {1, {6}}, NULL},
        {"/labels", {2, {1, 6}}, NULL},
        {"/classes", {2, {2, 1}}, NULL},
        {"/structure", {3, {2, 3, 3}}, NULL},
        {"/structure", {3, {3, 3, 2}}, "call for 18"},
        {"/features", {2, {5, 2}}, "two.h5: /features has the shape 5 x 2"},
        {"/features", {2, {6, 0}}, "6 x 0"},
        {"/coords", {2, {2, 6}}, "transpose"},
        {"/coords", {3, {6, 1, 2}}, "/coords"},
        {"/weights", {2, {6, 2}}, "/weights"},
        {"/weights", {1, {6}}, "space 0: the weights are all 0"},
        {"/classes", {1, {3}}, "call for 2"},
        {"/edges", {2, {1, 2}}, "/edge_offsets is missing"},
        {"/edge_offsets", {1, {2}}, "call for 3"},
        {"/edge_weights", {1, {1}}, "/edge_weights"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        SCOPED(hdf5_close) Hdf5File *file = two_spaces();
        add_zeros(file, cases[k].name, cases[k].shape);
        if (cases[k].words)
            assert_refused(try_file(file), cases[k].words);
        else
            assert_ok(try_file(file));
    }
}

TEST(another_format_or_a_newer_version_is_refused) {
    SCOPED(hdf5_close) Hdf5File *file = two_spaces();
    assert_ok(hdf5_write_integer(file, "version", FILE_VERSION + 1, &scratch_error));
    assert_refused(try_file(file), "version is 2");
    assert_ok(hdf5_write_text(file, "format", "otis-pairwise", &scratch_error));
    assert_refused(try_file(file), "'otis-pairwise'");
}

static void save_five_spaces(const char *path) {
    save(path, &(Collection){.count = 5, .offsets = (int64_t[]){0, 1, 3, 6, 10, 15}});
}

TEST(an_operand_selects_spaces) {
    const struct {
        const char *operand;
        int64_t count;
        const char *first;
    } cases[] = {
        {"a.h5@4", 1, "a.h5@4"},  {"a.h5@1:3", 2, "a.h5@1"}, {"a.h5@:2", 2, "a.h5@0"},
        {"a.h5@2:", 3, "a.h5@2"}, {"b@1", 5, "b@1@0"},       {"b@1@3", 1, "b@1@3"},
    };
    save_five_spaces("a.h5");
    save_five_spaces("b@1");
    for (int k = 0; k < COUNT_OF(cases); k++) {
        SCOPED(collection_free) Collection collection = {0};
        char *absolute;
        assert_ok(operand_absolute(cases[k].operand, &collection.pool, &absolute, &scratch_error));
        assert_int_equal(absolute[0], '/');
        assert_ok(operand_read(absolute, AS_POINTS, &collection, &scratch_error));
        assert_int_equal(collection.count, cases[k].count);
        assert_string_equal(collection.names[0], cases[k].first);
    }
    assert_true(operand_reads_file("a.h5@1", "./a.h5"));
    assert_false(operand_reads_file("a.h5@1", "b@1"));
}

TEST(a_bad_selection_is_refused) {
    const char *selections[] = {
        "5", "0:6", "3:3", "3:1", "-1", "", "x", "1:2:3", "99999999999999999999"};
    save_five_spaces("a.h5");
    for (int k = 0; k < COUNT_OF(selections); k++) {
        char operand[64];
        snprintf(operand, sizeof operand, "a.h5@%s", selections[k]);
        assert_refused(try_operand(operand), operand);
    }
    assert_refused(try_operand("absent.h5@1"), "absent.h5: No such file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(reading_undoes_writing),
        IN_SCRATCH(a_file_cut_anywhere_is_refused),
        IN_SCRATCH(shapes_are_checked_against_the_offsets),
        IN_SCRATCH(another_format_or_a_newer_version_is_refused),
        IN_SCRATCH(an_operand_selects_spaces),
        IN_SCRATCH(a_bad_selection_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
