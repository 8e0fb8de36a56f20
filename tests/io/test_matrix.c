#include <math.h>
#include <stdio.h>
#include <string.h>

#include "io/matrix.h"
#include "io/operand.h"
#include "tests/support/scratch.h"

static void assert_reads(const char *text, Matrix expected) {
    SCOPED(pool_free) Pool pool = {0};
    Matrix found;
    scratch_write("m.csv", text);
    if (matrix_read("m.csv", &pool, &found, &scratch_error) != OTIS_OK)
        fail_msg("%s\n%s", scratch_error.message, text);
    else if (found.rows != expected.rows || found.cols != expected.cols)
        fail_msg("another shape from\n%s", text);
    else
        assert_memory_equal(found.values, expected.values,
                            found.rows * found.cols * sizeof(double));
}

static otis_code try_matrix(const char *operand) {
    SCOPED(pool_free) Pool pool = {0};
    Matrix matrix;
    return matrix_read(operand, &pool, &matrix, &scratch_error);
}

TEST(a_matrix_is_the_same_however_it_is_saved) {
    const char *texts[] = {
        "1.5,2\n-3,4\n5,6",
        "1.5 2\r-3 4\r5 6\r",
        "  1.5e+00   2\n -3   4\n  5   6\n",
        "1.5,\t2\n-3,\t4\n5,\t6\n",
        "# x y\n1.5 2\n\n-3 4\n5 6\n",
        "\xef\xbb\xbfx;y;\r\n1.5;2;\r\n;;\r\n-3;4;\r\n5;6;\r\n",
        "\"1.5\",\"2\"\n\"-3\",\"4\"\n\"5\",\"6\"\n",
        "\"1.5\",2\n-3,4\n5,6\n",
        "\"x, in m\",\"y; \"\"up\"\"\"\n1.5,2\n-3,4\n5,6\n",
        /* pandas */
        ",0,1\n0,1.5,2\n1,-3,4\n2,5,6\n",
        ",0,1\n7,1.5,2\n3,-3,4\n9,5,6\n",
        ",x,y\n7,1.5,2\n3,-3,4\n9,5,6\n",
        ",10,20\na,1.5,2\nb,-3,4\nc,5,6\n",
        "\tx 1\ty 1\nNew York\t1.5\t2\nRome, IT\t-3\t4\nOslo\t5\t6\n",
        "city,x,y\nNew York,1.5,2\n\"Rome, IT\",-3,4\nOslo,5,6\n",
        "ID,x,y\n7,1.5,2\n3,-3,4\n9,5,6\n",
        "cell_id,x,y\n7,1.5,2\n3,-3,4\n9,5,6\n",
        "a,1.5,2\nb,-3,4\nc,5,6\n",
        /* R */
        "\"\",\"V1\",\"V2\"\n\"1\",1.5,2\n\"2\",-3,4\n\"3\",5,6\n",
        "\"V1\" \"V2\"\n\"1\" 1.5 2\n\"2\" -3 4\n\"3\" 5 6\n",
        "\"10\" \"20\"\n\"a b\" 1.5 2\n\"c\" -3 4\n\"d\" 5 6\n",
        "V1 V2\n1 1.5 2\n2 -3 4\n3 5 6\n",
        "\"10\",\"20\"\n1.5,2\n-3,4\n5,6\n",
    };
    for (int k = 0; k < COUNT_OF(texts); k++)
        assert_reads(texts[k], (Matrix){3, 2, (double[]){1.5, 2, -3, 4, 5, 6}});
}

TEST(infinities_are_values_and_not_names) {
    assert_reads("inf,Inf\n-Infinity,1\n",
                 (Matrix){2, 2, (double[]){INFINITY, INFINITY, -INFINITY, 1}});
}

TEST(whole_numbers_may_count) {
    assert_reads("0,1\n1,0\n", (Matrix){2, 2, (double[]){0, 1, 1, 0}});
    assert_reads("0,1,2\n1,0,1\n", (Matrix){2, 3, (double[]){0, 1, 2, 1, 0, 1}});
    assert_reads("0\n1\n2\n", (Matrix){3, 1, (double[]){0, 1, 2}});
    assert_reads("0.0,1\n0.5,0.25\n", (Matrix){2, 2, (double[]){0, 1, 0.5, 0.25}});
}

TEST(faulty_or_ambiguous_text_is_refused) {
    const char *cases[][2] = {
        {"", "m.csv: is empty"},
        {"x,y\n", "holds no numbers"},
        {"1,2\n3\n", "line 2: has 1 value,"},
        {"1,2\n3,4,5\n", "line 2: has 3 values"},
        {"1,2\n3,nan\n", "m.csv: line 2: column 2: 'nan'"},
        {"NA\n1\n", "line 1: column 1: 'NA'"},
        {"#N/A,1\n#N/A,2\n", "'#N/A'"},
        {"$1,5\n$2,6\n", "'$1'"},
        {"w\n1\n\"\"\n2\n", "line 3: column 1: a value is missing"},
        {",1\n2,3\n", "a value is missing"},
        {"1\t\t3\n4\t\t6\n", "a value is missing"},
        {"1,x\n2,3\n", "'x' is not a number"},
        {"a,1\n2,3\n", "'a' is not a number"},
        {"Title\n5,6\n7,8\n", "start a title with '# '"},
        {"x,y,z\n1,2,\n3,4,\n", "has 3 names"},
        {"0,1\n0.5,0.25\n1.0,2.0\n", "header=False"},
        {"0,1\n5,2\n3,3\n", "header=False"},
        {"0\n0.5\n0.25\n", "header=False"},
        {"0,0.5\n1,0.25\n2,1.0\n", "as an index does"},
        {"0,5;1,5\n", "decimals with a point"},
        {"0,5\t1,5\n", "decimals with a point"},
        {"\"0,5\",\"1,5\"\n", "decimals with a point"},
        {"w\n0,5\n0,25\n", "decimals with a point"},
        {"2,5\n3,05\n", "decimals with a point"},
        {"a,1\nb,2\nTotal,3\n", "line 3: looks like a row of totals"},
        {"PK\3\4", "NPZ"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        scratch_write("m.csv", cases[k][0]);
        assert_refused(try_matrix("m.csv"), cases[k][1]);
    }
}

TEST(a_vector_is_a_row_or_a_column) {
    const char *texts[] = {"0\n0.25\n0.75\n", "0,0.25,0.75", "my weights\n0\n.25\n.75\n",
                           ",0\n0,0.0\n1,0.25\n2,0.75\n"};
    const double expected[] = {0, 0.25, 0.75};
    SCOPED(pool_free) Pool pool = {0};
    Matrix vector;
    for (int k = 0; k < COUNT_OF(texts); k++) {
        scratch_write("w.csv", texts[k]);
        assert_ok(vector_read("w.csv", &pool, &vector, &scratch_error));
        assert_true(vector.rows == 3 && vector.cols == 1);
        assert_memory_equal(vector.values, expected, sizeof expected);
    }
    scratch_write("w.csv", "0,5\n0,25\n");
    assert_refused(vector_read("w.csv", &pool, &vector, &scratch_error), "is 2 x 2");
}

/* Its values are the bytes 1 to 4. */
static int64_t write_npy(const char *shape, char *bytes, size_t capacity) {
    char header[100];
    int length = snprintf(header, sizeof header,
                          "{'descr': '|u1', 'fortran_order': False, 'shape': %s, }\n", shape);
    int64_t size = snprintf(bytes, capacity, "\x93NUMPY\1%c%c%c%s\1\2\3\4", 0, length, 0, header);
    scratch_write_bytes("m.npy", bytes, size);
    return size;
}

TEST(an_npy_file_must_match_its_header) {
    char bytes[200];
    int64_t size = write_npy("(2, 2)", bytes, sizeof bytes);
    assert_ok(try_matrix("m.npy"));
    for (int64_t cut = (int64_t)strlen("\x93NUMPY"); cut < size; cut++) {
        scratch_write_bytes("m.npy", bytes, cut);
        assert_refused(try_matrix("m.npy"), "m.npy: is truncated");
    }
    const char *cases[][2] = {{"(3,)", "more than one array"},
                              {"(9999999999, 9999999999)", "is truncated"},
                              {"(1, 1, 2, 2)", "more than 3 dimensions"},
                              {"(-2, -2)", "damaged"}};
    for (int k = 0; k < COUNT_OF(cases); k++) {
        write_npy(cases[k][0], bytes, sizeof bytes);
        assert_refused(try_matrix("m.npy"), cases[k][1]);
    }
}

TEST(a_slice_of_a_stack_is_a_matrix) {
    char bytes[200];
    SCOPED(pool_free) Pool pool = {0};
    Matrix matrix;
    write_npy("(2, 1, 2)", bytes, sizeof bytes);
    assert_refused(try_matrix("m.npy"), "as in m.npy@0");
    assert_ok(matrix_read("m.npy@1", &pool, &matrix, &scratch_error));
    assert_true(matrix.rows == 1 && matrix.cols == 2 && matrix.values[0] == 3);
}

TEST(a_name_is_not_part_of_the_path) {
    SCOPED(pool_free) Pool pool = {0};
    char *absolute;
    scratch_write("12:30.h5", "");
    assert_ok(operand_absolute("12:30.h5:a/b@0:2", &pool, &absolute, &scratch_error));
    assert_string_equal(strstr(absolute, "/12:30"), "/12:30.h5:a/b@0:2");
    assert_true(operand_reads_file(absolute, "12:30.h5"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_matrix_is_the_same_however_it_is_saved),
        IN_SCRATCH(infinities_are_values_and_not_names),
        IN_SCRATCH(whole_numbers_may_count),
        IN_SCRATCH(faulty_or_ambiguous_text_is_refused),
        IN_SCRATCH(a_vector_is_a_row_or_a_column),
        IN_SCRATCH(an_npy_file_must_match_its_header),
        IN_SCRATCH(a_slice_of_a_stack_is_a_matrix),
        IN_SCRATCH(a_name_is_not_part_of_the_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
