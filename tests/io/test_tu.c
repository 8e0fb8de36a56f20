#include <stdio.h>
#include <string.h>

#include "core/random.h"
#include "core/text.h"
#include "io/tu.h"
#include "tests/support/scratch.h"

/* A path of three nodes, and an edge. */
static void write_toy(void) {
    scratch_write("T_graph_indicator.txt", "1\n1\n1\n2\n2\n");
    scratch_write("T_A.txt", "3, 1\n1, 3\n1, 2\n2, 1\n4, 5\n5, 4\n");
    scratch_write("T_graph_labels.txt", "1\n-1\n");
    scratch_write("T_node_labels.txt", "7\n8\n9\n7\n7\n");
    scratch_write("T_node_attributes.txt", "0.5, 1\n2, 3\n4, 5\n6, 7\n8, -9\n");
}

static void assert_toy(void) {
    const Collection expected = {
        .count = 2,
        .offsets = (int64_t[]){0, 3, 5},
        .features = (double[]){0.5, 1, 2, 3, 4, 5, 6, 7, 8, -9},
        .feature_dim = 2,
        .labels = (int64_t[]){7, 8, 9, 7, 7},
        .label_dim = 1,
        .edge_offsets = (int64_t[]){0, 2, 3},
        .edges = (int64_t[]){0, 1, 0, 2, 0, 1},
        .classes = (int64_t[]){1, -1},
        .names = (char *[]){"T@0", "T@1"},
    };
    SCOPED(collection_free) Collection collection = {0};
    assert_ok(tu_read(".", &collection, &scratch_error));
    assert_same_collection(&collection, &expected);
}

static otis_code try_folder(void) {
    SCOPED(collection_free) Collection collection = {0};
    return tu_read(".", &collection, &scratch_error);
}

TEST(the_way_a_file_is_saved_changes_nothing) {
    const char *cases[][2] = {
        {"T_A.txt", "5,4\n1,2\n3,1"},
        {"T_A.txt", "1,2\n1,2\n2,1\n1,3\n4,5\n"},
        {"T_A.txt", "\xef\xbb\xbf"
                    "1, 2\r\n1, 3\r\n\r\n4, 5\r\n\r\n"},
        {"T_A.txt", "1\t2\r1\t3\r4\t5\r"},
        {"T_A.txt", "# from to\n 1.0e+00  2.0e+00 \n1 3\n4 5\n"},
        {"T_A.txt", "\"1\";\"2\";\n;;\n1;3;\n4;5;\n"},
        {"T_node_attributes.txt", " .5,+1\n2.,3\n4E0,5\n6,7\n8,-9"},
        {"T_edge_attributes.txt", "5.5\n5.5\n2\n2\n3\n3\n"},
        {"._T_graph_indicator.txt", "from macOS"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        write_toy();
        scratch_write(cases[k][0], cases[k][1]);
        assert_toy();
        remove(cases[k][0]);
    }
}

TEST(values_stay_with_their_nodes_when_graphs_are_mixed) {
    write_toy();
    scratch_write("T_graph_indicator.txt", "2\n1\n1\n2\n1\n");
    scratch_write("T_A.txt", "5, 2\n1, 4\n2, 3\n");
    scratch_write("T_node_labels.txt", "7\n7\n8\n7\n9\n");
    scratch_write("T_node_attributes.txt", "6, 7\n0.5, 1\n2, 3\n8, -9\n4, 5\n");
    assert_toy();
}

TEST(a_refusal_names_the_file_and_the_line) {
    const char *cases[][3] = {
        {"T_A.txt", "1, 2\n\n1, 6\n", "T_A.txt: line 3: node 6 is out of range"},
        {"T_A.txt", "0, 1\n", "line 1: node 0"},
        {"T_A.txt", "1, 2\r\n3, 4\r\n", "line 2: the edge (3, 4) joins graph 1 to graph 2"},
        {"T_A.txt", "1, 2\n2,", "line 2: has 1 value"},
        {"T_A.txt", "1, 2, 1\n", "line 1: has 3 values"},
        {"T_A.txt", "1, 2\n#N/A, 3\n", "line 2: '#N/A'"},
        {"T_graph_indicator.txt", "", "is empty"},
        {"T_graph_indicator.txt", "0\n0\n0\n1\n1\n", "line 1: graph 0"},
        {"T_graph_indicator.txt", "1\n1\n1\n3\n3\n", "no line names graph 2"},
        {"T_graph_indicator.txt", "1\n1\n1\n2\n99999999999\n", "line 5"},
        {"T_graph_labels.txt", "1\n", "T_graph_labels.txt: has 1 line of values"},
        {"T_node_labels.txt", "7\n8.5\n", "line 2: '8.5' is not a whole number"},
        {"T_node_attributes.txt", "1, nan\n", "line 1: 'nan'"},
        {"T_node_attributes.txt", "1,,2\n", "line 1: a value is missing"},
        {"T_node_attributes.txt", "0,5;1\n", "write decimals with a point"},
        {"T_node_attributes.txt", "1, 2\n", "truncated"},
        {"T_edge_labels.txt", "0\n", "T_A.txt has 6 edges"},
        {"U_graph_indicator.txt", "1\n", "more than one data set"},
    };
    assert_refused(try_folder(), "not a TU folder");
    for (int k = 0; k < COUNT_OF(cases); k++) {
        write_toy();
        scratch_write(cases[k][0], cases[k][1]);
        assert_refused(try_folder(), cases[k][2]);
        remove(cases[k][0]);
    }
    write_toy();
    scratch_write_bytes("T_A.txt", "1, 2\n\0\0\0", 8);
    assert_refused(try_folder(), "NUL");
    remove("T_A.txt");
    assert_refused(try_folder(), "T_A.txt: No such file");
}

TEST(edges_that_stop_early_are_noticed) {
    enum { GRAPHS = 12 };
    char indicator[256] = "";
    char edges[256] = "";
    for (int graph = 0; graph < GRAPHS; graph++)
        text_append(indicator, sizeof indicator, "%d\n%d\n", graph + 1, graph + 1);
    scratch_write("T_graph_indicator.txt", indicator);
    for (int line = 0; line < 2 * GRAPHS; line++) {
        scratch_write("T_A.txt", edges);
        /* One graph without edges at the end is no sign of anything. */
        if (line == 2 * GRAPHS - 2)
            assert_ok(try_folder());
        else
            assert_refused(try_folder(), "looks truncated");
        text_append(edges, sizeof edges, "%d, %d\n", line + 1, (line ^ 1) + 1);
    }
    scratch_write("T_A.txt", "1, 2\n");
    scratch_write("T_edge_labels.txt", "0\n");
    assert_ok(try_folder());
}

TEST(real_data_sets_have_their_known_sizes) {
    const struct {
        const char *folder;
        int64_t graphs, nodes, edges, feature_dim, label_dim;
    } sets[] = {
        {"graphs/BZR", 405, 14479, 15535, 3, 1},
        {"graphs/COX2", 467, 19252, 20289, 3, 1},
        {"graphs/Cuneiform", 267, 5680, 11961, 3, 2},
        {"graphs/ENZYMES", 600, 19580, 37282, 18, 1},
        {"graphs/IMDB-BINARY", 1000, 19773, 96531, 0, 0},
        {"graphs/IMDB-MULTI", 1500, 19502, 98903, 0, 0},
        {"graphs/MUTAG", 188, 3371, 3721, 0, 1},
        {"graphs/NCI1", 4110, 122747, 132753, 0, 1},
        {"graphs/PROTEINS_full", 1113, 43471, 81044, 29, 1},
        {"graphs/PTC_MR", 344, 4915, 5054, 0, 1},
        {"graphs/SYNTHETIC", 300, 30000, 58800, 1, 1},
    };
    for (int k = 0; k < COUNT_OF(sets); k++) {
        SCOPED(collection_free) Collection read = {0};
        assert_ok(tu_read(scratch_data_path(sets[k].folder), &read, &scratch_error));
        assert_int_equal(read.count, sets[k].graphs);
        assert_int_equal(read.offsets[read.count], sets[k].nodes);
        assert_int_equal(read.edge_offsets[read.count], sets[k].edges);
        assert_int_equal(read.feature_dim, sets[k].feature_dim);
        assert_int_equal(read.label_dim, sets[k].label_dim);
        assert_true(read.classes && !read.edge_weights);
    }
}

TEST(real_edges_cut_at_random_are_refused) {
    SCOPED(buffer_free)
    Buffer indicator = scratch_read(scratch_data_path("graphs/MUTAG/MUTAG_graph_indicator.txt"));
    SCOPED(buffer_free) Buffer edges = scratch_read(scratch_data_path("graphs/MUTAG/MUTAG_A.txt"));
    scratch_write_bytes("T_graph_indicator.txt", indicator.data, indicator.size);
    Random random = random_stream(1, 0);
    for (int trial = 0; trial < 200; trial++) {
        /* A cut within the last two graphs can leave a file that looks whole. */
        scratch_write_bytes("T_A.txt", edges.data, random_below(&random, edges.size * 98 / 100));
        assert_refused(try_folder(), "T_A.txt");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_way_a_file_is_saved_changes_nothing),
        IN_SCRATCH(values_stay_with_their_nodes_when_graphs_are_mixed),
        IN_SCRATCH(a_refusal_names_the_file_and_the_line),
        IN_SCRATCH(edges_that_stop_early_are_noticed),
        IN_SCRATCH(real_data_sets_have_their_known_sizes),
        IN_SCRATCH(real_edges_cut_at_random_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
