#include <hdf5.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/hdf5.h"
#include "io/option_attributes.h"
#include "tests/support/scratch.h"

static otis_code write_sample(const char *path, bool overwrite) {
    static const double values[6000];
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    TRY(hdf5_create(path, overwrite, &file, &scratch_error));
    TRY(hdf5_write_text(file, "note", "été", &scratch_error));
    TRY(hdf5_write(file, "/a/b/values", HDF5_REAL, (Shape){3, {10, 20, 30}}, values,
                   &scratch_error));
    return hdf5_commit(file, &scratch_error);
}

static Hdf5File *open_file(const char *path) {
    Hdf5File *file;
    assert_ok(hdf5_open(path, &file, &scratch_error));
    return file;
}

TEST(a_file_lists_what_was_written) {
    assert_ok(write_sample("out.h5", false));
    assert_int_equal(scratch_count_files(), 1);
    SCOPED(hdf5_close) Hdf5File *file = open_file("out.h5");
    SCOPED(pool_free) Pool pool = {0};
    char **names;
    int64_t count;
    assert_ok(hdf5_list(file, &pool, &names, &count, &scratch_error));
    assert_int_equal(count, 2);
    assert_string_equal(names[0], "note");
    assert_string_equal(names[1], "/a/b/values");
    assert_false(hdf5_has(file, "/x/y/values"));

    double real;
    assert_refused(hdf5_read_real(file, "/a", &real, &scratch_error), "/a: is not a dataset");
    assert_refused(hdf5_read_real(file, "note", &real, &scratch_error), "note: holds text");
    assert_refused(hdf5_read_real(file, "/x", &real, &scratch_error), "out.h5: /x: is missing");
    assert_refused(hdf5_read_real(file, names[1], &real, &scratch_error), "10 x 20 x 30");
}

TEST(every_run_of_entries_is_read) {
    int64_t numbers[3 * 4 * 2];
    for (int64_t k = 0; k < COUNT_OF(numbers); k++)
        numbers[k] = k * k;
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    SCOPED(pool_free) Pool pool = {0};
    assert_ok(hdf5_create("out.h5", false, &file, &scratch_error));
    assert_ok(hdf5_write(file, "/x", HDF5_INTEGER, (Shape){3, {3, 4, 2}}, numbers, &scratch_error));
    int64_t *run;
    for (int64_t first = 0; first < COUNT_OF(numbers); first++) {
        for (int64_t count = 0; first + count <= COUNT_OF(numbers); count++) {
            assert_ok(hdf5_read_block(file, "/x", HDF5_INTEGER, first, count, &pool, (void *)&run,
                                      &scratch_error));
            assert_memory_equal(run, numbers + first, count * sizeof *run);
        }
    }
    assert_refused(
        hdf5_read_block(file, "/x", HDF5_INTEGER, 20, 5, &pool, (void *)&run, &scratch_error),
        "out.h5: /x: has 24 entries");
}

TEST(files_have_no_time_stamps) {
    assert_ok(write_sample("first.h5", false));
    sleep(1);
    assert_ok(write_sample("second.h5", false));
    SCOPED(buffer_free) Buffer first = scratch_read("first.h5");
    SCOPED(buffer_free) Buffer second = scratch_read("second.h5");
    assert_int_equal(first.size, second.size);
    assert_memory_equal(first.data, second.data, first.size);
}

TEST(only_a_regular_file_is_replaced_and_only_on_request) {
    scratch_write("old.h5", "old");
    assert_int_equal(mkdir("folder", 0777), 0);
    assert_int_equal(mkfifo("pipe", 0666), 0);
    assert_int_equal(symlink("old.h5", "link.h5"), 0);
    assert_refused(hdf5_check_output("old.h5", false, &scratch_error), "--overwrite");
    assert_refused(write_sample("folder", true), "directory");
    assert_refused(write_sample("pipe", true), "not a regular file");
    assert_refused(write_sample("absent/out.h5", true), "absent/out.h5");
    assert_refused(write_sample("", true), "empty");
    assert_ok(hdf5_check_output("new.h5", false, &scratch_error));
    assert_ok(write_sample("link.h5", true));
    SCOPED(hdf5_close) Hdf5File *through_link = open_file("old.h5");
    assert_true(hdf5_has(through_link, "note"));
    assert_int_equal(scratch_count_files(), 4);
}

TEST(a_file_that_appears_meanwhile_is_kept) {
    Hdf5File *file;
    assert_ok(hdf5_create("out.h5", false, &file, &scratch_error));
    assert_int_not_equal(access("out.h5", F_OK), 0);
    scratch_write("out.h5", "theirs");
    assert_refused(hdf5_commit(file, &scratch_error), "already exists");
    hdf5_close(&file);
    SCOPED(buffer_free) Buffer kept = scratch_read("out.h5");
    assert_int_equal(kept.size, strlen("theirs"));
    assert_int_equal(scratch_count_files(), 1);
}

/* HDF5 leaks a file that it fails to close. These exist only under LeakSanitizer. */
void __lsan_disable(void) __attribute__((weak));
void __lsan_enable(void) __attribute__((weak));

/* A limit on the size of files fails writes as a full disk does. */
TEST(a_full_disk_leaves_nothing_behind) {
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit original;
    getrlimit(RLIMIT_FSIZE, &original);
    if (__lsan_disable)
        __lsan_disable();
    for (rlim_t size = 0; size < 48000; size = 2 * size + 100) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, original.rlim_max});
        otis_code code = write_sample("out.h5", false);
        setrlimit(RLIMIT_FSIZE, &original);
        scratch_expect(code, OTIS_FAILED, "out.h5: cannot write", __FILE__, __LINE__);
        assert_int_equal(scratch_count_files(), 0);
    }
    if (__lsan_enable)
        __lsan_enable();
    assert_ok(write_sample("out.h5", false));
}

/* Writes foreign.h5 with the dataset /x, as another program might. */
static Hdf5File *foreign(hid_t file_type, hid_t memory_type, hsize_t count, const void *data) {
    hid_t file = H5Fcreate("foreign.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(1, &count, NULL);
    hid_t dataset = H5Dcreate2(file, "x", file_type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    assert_true(!data || H5Dwrite(dataset, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) >= 0);
    H5Dclose(dataset);
    H5Sclose(space);
    H5Fclose(file);
    return open_file("foreign.h5");
}

/* Closes the file. */
static otis_code expect_x(Hdf5File *file, Hdf5Type type, const void *expected, size_t size) {
    SCOPED(pool_free) Pool pool = {0};
    Shape shape;
    void *data;
    otis_code code = hdf5_read(file, "/x", type, &pool, &shape, (void *)&data, &scratch_error);
    hdf5_close(&file);
    if (code == OTIS_OK)
        assert_memory_equal(data, expected, size);
    return code;
}

TEST(any_type_of_number_is_read) {
    const hid_t types[] = {H5T_STD_U8LE,  H5T_STD_I8LE,   H5T_STD_I16BE, H5T_STD_U32LE,
                           H5T_STD_U64BE, H5T_IEEE_F32LE, H5T_IEEE_F64BE};
    const int64_t integers[] = {0, 7, 100};
    const double reals[] = {0, 7, 100};
    for (int k = 0; k < COUNT_OF(types); k++) {
        assert_ok(expect_x(foreign(types[k], H5T_NATIVE_DOUBLE, 3, reals), HDF5_INTEGER, integers,
                           sizeof integers));
        assert_ok(expect_x(foreign(types[k], H5T_NATIVE_DOUBLE, 3, reals), HDF5_REAL, reals,
                           sizeof reals));
        assert_ok(expect_x(foreign(types[k], H5T_NATIVE_DOUBLE, 3, reals), HDF5_BYTE,
                           (uint8_t[]){0, 7, 100}, 3));
    }
}

static otis_code read_foreign(hid_t type, hsize_t count, const void *data, Hdf5Type as) {
    return expect_x(foreign(type, type, count, data), as, "", 0);
}

TEST(a_conversion_that_loses_something_is_refused) {
    assert_refused(read_foreign(H5T_NATIVE_DOUBLE, 2, (double[]){1, 2.5}, HDF5_INTEGER),
                   "entry 1 is 2.5");
    assert_refused(read_foreign(H5T_NATIVE_UINT64, 1, &(uint64_t){UINT64_MAX}, HDF5_INTEGER),
                   "too large");
    assert_refused(read_foreign(H5T_NATIVE_INT, 1, &(int){256}, HDF5_BYTE), "0 to 255");
    assert_refused(read_foreign(H5T_NATIVE_INT, 1, &(int){1}, HDF5_TEXT), "holds numbers");
}

TEST(a_shape_without_data_is_refused) {
    assert_refused(read_foreign(H5T_NATIVE_DOUBLE, 1000000000000, NULL, HDF5_REAL), "no data");
}

TEST(strings_of_fixed_length_lose_their_padding) {
    const struct {
        H5T_str_t padding;
        char bytes[9];
    } cases[] = {{H5T_STR_NULLPAD, "fullab\0\0"}, {H5T_STR_SPACEPAD, "fullab  "}};
    for (int k = 0; k < COUNT_OF(cases); k++) {
        hid_t type = H5Tcopy(H5T_C_S1);
        H5Tset_size(type, 4);
        H5Tset_strpad(type, cases[k].padding);
        H5Tset_cset(type, k ? H5T_CSET_UTF8 : H5T_CSET_ASCII);
        SCOPED(hdf5_close) Hdf5File *file = foreign(type, type, 2, cases[k].bytes);
        H5Tclose(type);
        SCOPED(pool_free) Pool pool = {0};
        Shape shape;
        char **texts;
        assert_ok(hdf5_read(file, "/x", HDF5_TEXT, &pool, &shape, (void *)&texts, &scratch_error));
        assert_string_equal(texts[0], "full");
        assert_string_equal(texts[1], "ab");
    }
}

typedef struct {
    bool plans;
    int64_t max_iter;
    double tol;
    RealList alpha;
    int side;
    const char *metric;
} Settings;

TEST(options_return_from_their_attributes) {
    static const char *const sides[] = {"left", "right", NULL};
    Option options[] = {
        {"plans", OPTION_FLAG, .offset = offsetof(Settings, plans)},
        {"max-iter", OPTION_INTEGER, offsetof(Settings, max_iter), .max = 10},
        {"tol", OPTION_REAL, offsetof(Settings, tol), .max = 1},
        {"alpha", OPTION_REAL_LIST, offsetof(Settings, alpha), .max = 1},
        {"side", OPTION_CHOICE, offsetof(Settings, side), .choices = sides},
        {"metric", OPTION_TEXT, .offset = offsetof(Settings, metric)},
        {0},
    };
    Settings written = {true, 7, 1.0 / 3, {2, (double[]){0, 0.1}}, 1, "fgw"};
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    assert_ok(hdf5_create("out.h5", false, &file, &scratch_error));
    assert_ok(option_attributes_write(file, options, &written, &scratch_error));
    assert_true(hdf5_has(file, "max_iter"));

    SCOPED(pool_free) Pool pool = {0};
    Settings read = {0};
    assert_ok(option_attributes_read(file, options, &read, &pool, &scratch_error));
    assert_true(read.plans && read.max_iter == 7 && read.tol == 1.0 / 3 && read.side == 1);
    assert_int_equal(read.alpha.count, 2);
    assert_memory_equal(read.alpha.values, written.alpha.values, 2 * sizeof(double));
    assert_string_equal(read.metric, "fgw");

    assert_ok(hdf5_write_integer(file, "max_iter", 11, &scratch_error));
    assert_refused(option_attributes_read(file, options, &read, &pool, &scratch_error),
                   "out.h5: --max-iter");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_file_lists_what_was_written),
        IN_SCRATCH(every_run_of_entries_is_read),
        IN_SCRATCH(files_have_no_time_stamps),
        IN_SCRATCH(only_a_regular_file_is_replaced_and_only_on_request),
        IN_SCRATCH(a_file_that_appears_meanwhile_is_kept),
        IN_SCRATCH(a_full_disk_leaves_nothing_behind),
        IN_SCRATCH(any_type_of_number_is_read),
        IN_SCRATCH(a_conversion_that_loses_something_is_refused),
        IN_SCRATCH(a_shape_without_data_is_refused),
        IN_SCRATCH(strings_of_fixed_length_lose_their_padding),
        IN_SCRATCH(options_return_from_their_attributes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
