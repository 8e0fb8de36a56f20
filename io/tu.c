#include "io/tu.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/collection_arrays.h"
#include "core/text.h"
#include "io/table.h"

static const char INDICATOR_ENDING[] = "_graph_indicator.txt";

/* In fewer graphs than this, one sign of a truncated file may well be chance. */
enum { MIN_GRAPHS_FOR_PATTERN = 10 };

/* The files number nodes from 1, and may mix those of different graphs. Here a node is that number
 * less 1, and a point is its row in the collection. */
typedef struct {
    const char *folder;
    char *name; /* that the files start with */
    Collection *collection;
    int64_t nodes;
    int64_t *point_of_node;
    int64_t *graph_of_point;
    Pool pool;
} Reader;

static void reader_free(Reader *reader) {
    pool_free(&reader->pool);
}

bool tu_reads_name(const char *file) {
    static const char *const ENDINGS[] = {
        INDICATOR_ENDING,       "_A.txt",           "_graph_labels.txt",   "_node_labels.txt",
        "_node_attributes.txt", "_edge_labels.txt", "_edge_attributes.txt"};
    /* Archives from macOS hold a hidden twin of each file. */
    for (int k = 0; file[0] != '.' && k < COUNT_OF(ENDINGS); k++)
        if (text_ends_with(file, ENDINGS[k]))
            return true;
    return false;
}

static otis_code consider_file(Reader *reader, const char *file, otis_error *error) {
    if (!tu_reads_name(file) || !text_ends_with(file, INDICATOR_ENDING))
        return OTIS_OK;
    REQUIRE(!reader->name, error, "%s: holds more than one data set: %s%s and %s", reader->folder,
            reader->name, INDICATOR_ENDING, file);
    return text_format(&reader->pool, &reader->name, error, "%.*s",
                       (int)(strlen(file) - strlen(INDICATOR_ENDING)), file);
}

static otis_code find_name(Reader *reader, otis_error *error) {
    DIR *folder = opendir(reader->folder);
    REQUIRE(folder, error, "%s: %s", reader->folder, strerror(errno));
    otis_code code = OTIS_OK;
    for (struct dirent *entry = readdir(folder); entry && code == OTIS_OK; entry = readdir(folder))
        code = consider_file(reader, entry->d_name, error);
    closedir(folder);
    TRY(code);
    REQUIRE(reader->name, error, "%s: not a TU folder: it has no file NAME%s", reader->folder,
            INDICATOR_ENDING);
    return OTIS_OK;
}

typedef enum { REQUIRED, OPTIONAL } Presence;

/* An optional file that is absent leaves the table's path NULL. */
static otis_code read_table(Reader *reader, const char *part, Presence presence, TableKind kind,
                            Table *table, otis_error *error) {
    char *path;
    TRY(text_format(&reader->pool, &path, error, "%s%s%s_%s.txt", reader->folder,
                    text_ends_with(reader->folder, "/") ? "" : "/", reader->name, part));
    struct stat status;
    if (presence == OPTIONAL && lstat(path, &status) != 0 && errno == ENOENT)
        return OTIS_OK;
    return table_read(path, kind, table, error);
}

static otis_code check_columns(const Table *table, int64_t columns, otis_error *error) {
    if (table->rows == 0 || table->columns == columns)
        return OTIS_OK;
    error_write(error, "has %" PRId64 " value%s, and must have %" PRId64, table->columns,
                plural(table->columns), columns);
    return table_within_row(OTIS_BAD_INPUT, table, 0, error);
}

/* `part` is the file that gives the count. */
static otis_code check_rows(const Reader *reader, const Table *table, int64_t count,
                            const char *things, const char *part, otis_error *error) {
    REQUIRE(table->rows == count, error,
            "%s: has %" PRId64 " line%s of values, but %s_%s.txt has %" PRId64
            " %s; is one of them truncated?",
            table->path, table->rows, plural(table->rows), reader->name, part, count, things);
    return OTIS_OK;
}

static otis_code check_graph_number(int64_t number, int64_t nodes, otis_error *error) {
    REQUIRE(number >= 1 && number <= nodes, error,
            "graph %" PRId64 " is out of range: graphs are numbered from 1, without gaps", number);
    return OTIS_OK;
}

static otis_code find_offsets(const Table *indicator, Collection *collection, otis_error *error) {
    const int64_t *numbers = indicator->values.data;
    for (int64_t node = 0; node < indicator->rows; node++) {
        TRY(table_within_row(check_graph_number(numbers[node], indicator->rows, error), indicator,
                             node, error));
        collection->count = MAX(collection->count, numbers[node]);
    }
    ALLOCATE(&collection->pool, collection->offsets, collection->count + 1, error);
    for (int64_t node = 0; node < indicator->rows; node++)
        collection->offsets[numbers[node]]++;
    for (int64_t number = 1; number <= collection->count; number++) {
        REQUIRE(collection->offsets[number] > 0, error,
                "%s: no line names graph %" PRId64 ": graphs are numbered from 1, without gaps",
                indicator->path, number);
        collection->offsets[number] += collection->offsets[number - 1];
    }
    return OTIS_OK;
}

static otis_code read_indicator(Reader *reader, otis_error *error) {
    SCOPED(table_free) Table table = {0};
    TRY(read_table(reader, "graph_indicator", REQUIRED, TABLE_INTEGERS, &table, error));
    REQUIRE(table.rows > 0, error, "%s: is empty", table.path);
    TRY(check_columns(&table, 1, error));
    TRY(find_offsets(&table, reader->collection, error));

    int64_t *placed;
    reader->nodes = table.rows;
    ALLOCATE(&reader->pool, placed, reader->collection->count, error);
    ALLOCATE(&reader->pool, reader->point_of_node, reader->nodes, error);
    ALLOCATE(&reader->pool, reader->graph_of_point, reader->nodes, error);
    const int64_t *numbers = table.values.data;
    for (int64_t node = 0; node < reader->nodes; node++) {
        int64_t graph = numbers[node] - 1;
        int64_t point = reader->collection->offsets[graph] + placed[graph]++;
        reader->point_of_node[node] = point;
        reader->graph_of_point[point] = graph;
    }
    return OTIS_OK;
}

/* If the file is there, stores in *(void **)array its rows in the order of the points. */
static otis_code read_node_values(Reader *reader, const char *part, TableKind kind, void *array,
                                  int64_t *width, otis_error *error) {
    SCOPED(table_free) Table table = {0};
    TRY(read_table(reader, part, OPTIONAL, kind, &table, error));
    if (!table.path)
        return OTIS_OK;
    TRY(check_rows(reader, &table, reader->nodes, "nodes", "graph_indicator", error));
    char *rows;
    int64_t row_size = table.columns * ITEM_SIZE;
    ALLOCATE(&reader->collection->pool, rows, table.values.size, error);
    for (int64_t node = 0; node < reader->nodes; node++)
        memcpy(rows + reader->point_of_node[node] * row_size,
               (const char *)table.values.data + node * row_size, row_size);
    memcpy(array, (const void *)&rows, sizeof rows);
    *width = table.columns;
    return OTIS_OK;
}

static otis_code read_classes(Reader *reader, otis_error *error) {
    Collection *collection = reader->collection;
    SCOPED(table_free) Table table = {0};
    TRY(read_table(reader, "graph_labels", OPTIONAL, TABLE_INTEGERS, &table, error));
    if (!table.path)
        return OTIS_OK;
    TRY(check_columns(&table, 1, error));
    TRY(check_rows(reader, &table, collection->count, "graphs", "graph_indicator", error));
    ALLOCATE(&collection->pool, collection->classes, collection->count, error);
    memcpy(collection->classes, table.values.data, table.values.size);
    return OTIS_OK;
}

enum { LOW, HIGH };
enum { UPWARD = 1, DOWNWARD = 2, BOTH_WAYS = UPWARD | DOWNWARD };

typedef struct {
    int64_t ends[2]; /* the LOW point and the HIGH one */
    int listed;      /* in which directions */
} Edge;

typedef struct {
    Edge *items;
    int64_t count;
} Edges;

static otis_code make_edge(const Reader *reader, const int64_t numbers[2], Edge *edge,
                           otis_error *error) {
    for (int end = 0; end < 2; end++)
        REQUIRE(numbers[end] >= 1 && numbers[end] <= reader->nodes, error,
                "node %" PRId64 " is out of range: %s%s has nodes 1 to %" PRId64, numbers[end],
                reader->name, INDICATOR_ENDING, reader->nodes);
    int64_t from = reader->point_of_node[numbers[0] - 1];
    int64_t to = reader->point_of_node[numbers[1] - 1];
    const int64_t *graph = reader->graph_of_point;
    REQUIRE(graph[from] == graph[to], error,
            "the edge (%" PRId64 ", %" PRId64 ") joins graph %" PRId64 " to graph %" PRId64,
            numbers[0], numbers[1], graph[from] + 1, graph[to] + 1);
    *edge = (Edge){{MIN(from, to), MAX(from, to)},
                   (from <= to ? UPWARD : 0) | (from >= to ? DOWNWARD : 0)};
    return OTIS_OK;
}

/* One edge for each line of NAME_A.txt. */
static otis_code list_edges(Reader *reader, Edges *edges, const char **path, otis_error *error) {
    SCOPED(table_free) Table table = {0};
    TRY(read_table(reader, "A", REQUIRED, TABLE_INTEGERS, &table, error));
    TRY(check_columns(&table, 2, error));
    *path = table.path;
    edges->count = table.rows;
    ALLOCATE(&reader->pool, edges->items, edges->count, error);
    const int64_t *numbers = table.values.data;
    for (int64_t row = 0; row < table.rows; row++)
        TRY(table_within_row(make_edge(reader, numbers + 2 * row, &edges->items[row], error),
                             &table, row, error));
    return OTIS_OK;
}

/* A stable counting sort. */
static otis_code sort_by_end(Edges from, int end, int64_t points, Edge *to, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    int64_t *place;
    ALLOCATE(&pool, place, points + 1, error);
    for (int64_t k = 0; k < from.count; k++)
        place[from.items[k].ends[end] + 1]++;
    for (int64_t point = 0; point < points; point++)
        place[point + 1] += place[point];
    for (int64_t k = 0; k < from.count; k++)
        to[place[from.items[k].ends[end]]++] = from.items[k];
    return OTIS_OK;
}

/* Sorts the edges, which also groups them by graph, and keeps each once. */
static otis_code merge_edges(Edges *edges, int64_t points, otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    Edges by_high = {.count = edges->count};
    ALLOCATE(&pool, by_high.items, by_high.count, error);
    TRY(sort_by_end(*edges, HIGH, points, by_high.items, error));
    TRY(sort_by_end(by_high, LOW, points, edges->items, error));

    Edge *items = edges->items;
    int64_t kept = 0;
    for (int64_t k = 0; k < edges->count; k++) {
        if (kept > 0 && memcmp(items[kept - 1].ends, items[k].ends, sizeof items[k].ends) == 0)
            items[kept - 1].listed |= items[k].listed;
        else
            items[kept++] = items[k];
    }
    edges->count = kept;
    return OTIS_OK;
}

static otis_code store_edges(Reader *reader, Edges edges, otis_error *error) {
    Collection *collection = reader->collection;
    ALLOCATE(&collection->pool, collection->edge_offsets, collection->count + 1, error);
    ALLOCATE(&collection->pool, collection->edges, 2 * edges.count, error);
    for (int64_t k = 0; k < edges.count; k++) {
        int64_t graph = reader->graph_of_point[edges.items[k].ends[LOW]];
        collection->edge_offsets[graph + 1]++;
        for (int end = LOW; end <= HIGH; end++)
            collection->edges[2 * k + end] = edges.items[k].ends[end] - collection->offsets[graph];
    }
    for (int64_t graph = 0; graph < collection->count; graph++)
        collection->edge_offsets[graph + 1] += collection->edge_offsets[graph];
    return OTIS_OK;
}

/* Values on edges go unused, but their number shows that NAME_A.txt is whole. */
static otis_code compare_edge_files(Reader *reader, int64_t lines, bool *confirmed,
                                    otis_error *error) {
    static const char *const PARTS[] = {"edge_labels", "edge_attributes"};
    for (int k = 0; k < COUNT_OF(PARTS); k++) {
        SCOPED(table_free) Table table = {0};
        TRY(read_table(reader, PARTS[k], OPTIONAL, TABLE_ROWS_ONLY, &table, error));
        if (table.path) {
            TRY(check_rows(reader, &table, lines, "edges", "A", error));
            *confirmed = true;
        }
    }
    return OTIS_OK;
}

/* Graphs among the first `count` that have several nodes, and yet no edge. */
static int64_t count_bare_graphs(const Collection *collection, int64_t count) {
    int64_t bare = 0;
    for (int64_t k = 0; k < count; k++)
        bare += collection->offsets[k + 1] - collection->offsets[k] > 1 &&
                collection->edge_offsets[k + 1] == collection->edge_offsets[k];
    return bare;
}

/* Whether one-way edges occur in `graph`, and before it only two-way ones, at least one. */
static bool turns_one_way(const Collection *collection, Edges edges, int64_t graph) {
    int64_t two_way = 0;
    while (two_way < edges.count && edges.items[two_way].listed == BOTH_WAYS)
        two_way++;
    int64_t earlier = collection->edge_offsets[graph];
    return earlier > 0 && two_way >= earlier && two_way < edges.count;
}

/* The format does not say how many edges there are. But files list them graph by graph, so one that
 * is cut short breaks, at its end, a habit that it has kept until there. */
static otis_code check_for_truncation(const Reader *reader, Edges edges, otis_error *error) {
    const Collection *collection = reader->collection;
    int64_t count = collection->count;
    int64_t reached = count; /* the graphs up to the last that has an edge */
    while (reached > 0 && collection->edge_offsets[reached - 1] == edges.count)
        reached--;
    int64_t bare_at_end =
        count_bare_graphs(collection, reached) > 0 ? 0 : count_bare_graphs(collection, count);
    bool one_way_at_end = reached > 0 && turns_one_way(collection, edges, reached - 1);
    bool many = count >= MIN_GRAPHS_FOR_PATTERN;

    REQUIRE(!(one_way_at_end && (many || bare_at_end > 0)), error,
            "it lists each edge in both directions until graph %" PRId64 ", where it ends",
            reached);
    REQUIRE(!(many && bare_at_end > 1), error, "it has no edges for graphs %" PRId64 " to %" PRId64,
            reached + 1, count);
    return OTIS_OK;
}

static otis_code read_edges(Reader *reader, otis_error *error) {
    Edges edges;
    const char *path;
    bool confirmed = false;
    TRY(list_edges(reader, &edges, &path, error));
    TRY(compare_edge_files(reader, edges.count, &confirmed, error));
    TRY(merge_edges(&edges, reader->nodes, error));
    TRY(store_edges(reader, edges, error));
    if (confirmed || check_for_truncation(reader, edges, error) == OTIS_OK)
        return OTIS_OK;
    return error_within(OTIS_BAD_INPUT, error,
                        "%s: looks truncated (if it is whole, add %s_edge_labels.txt with as many "
                        "lines)",
                        path, reader->name);
}

otis_code tu_read(const char *folder, Collection *collection, otis_error *error) {
    SCOPED(reader_free) Reader reader = {.folder = folder, .collection = collection};
    TRY(find_name(&reader, error));
    TRY(read_indicator(&reader, error));
    TRY(read_classes(&reader, error));
    TRY(read_node_values(&reader, "node_labels", TABLE_INTEGERS, (void *)&collection->labels,
                         &collection->label_dim, error));
    TRY(read_node_values(&reader, "node_attributes", TABLE_REALS, (void *)&collection->features,
                         &collection->feature_dim, error));
    TRY(read_edges(&reader, error));
    TRY(collection_name_spaces(collection, reader.name, error));
    return error_within(collection_finish(collection, error), error, "%s", folder);
}

otis_code tu_refuse_member(const char *path, otis_error *error) {
    const char *file = basename(path);
    if (!text_ends_with(file, ".txt") || access(path, F_OK) != 0)
        return OTIS_OK;
    SCOPED(reader_free) Reader reader = {0};
    char *folder;
    TRY(text_format(&reader.pool, &folder, error, "%.*s", (int)(file - path), path));
    reader.folder = *folder ? folder : ".";
    if (find_name(&reader, NULL) != OTIS_OK)
        return OTIS_OK;
    size_t length = strlen(reader.name);
    REQUIRE(strncmp(file, reader.name, length) != 0 || file[length] != '_', error,
            "%s: is one file of a TU data set; name its folder, %s", path, reader.folder);
    return OTIS_OK;
}
