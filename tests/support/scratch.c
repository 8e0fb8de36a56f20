#include "tests/support/scratch.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/collection_arrays.h"
#include "core/random.h"

otis_error scratch_error;

static char scratch_folder[PATH_MAX];
static char starting_folder[PATH_MAX];

int scratch_enter(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(scratch_folder, sizeof scratch_folder, "%s/otis-test-XXXXXX",
             parent ? parent : "/tmp");
    if (!getcwd(starting_folder, sizeof starting_folder) || !mkdtemp(scratch_folder))
        return -1;
    return chdir(scratch_folder);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

int scratch_leave(void **state) {
    (void)state;
    if (chdir(starting_folder) != 0)
        return -1;
    return nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void scratch_write_bytes(const char *path, const void *bytes, int64_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void scratch_write(const char *path, const char *text) {
    scratch_write_bytes(path, text, (int64_t)strlen(text));
}

Buffer scratch_read(const char *path) {
    struct stat status;
    Buffer bytes = {0};
    assert_int_equal(stat(path, &status), 0);
    assert_ok(buffer_resize(&bytes, status.st_size, &scratch_error));
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(fread(bytes.data, 1, bytes.size, file), bytes.size);
    fclose(file);
    return bytes;
}

int scratch_count_files(void) {
    DIR *folder = opendir(".");
    if (!folder)
        return -1;
    int count = -2; /* . and .. */
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

const char *scratch_data_path(const char *name) {
    static char path[PATH_MAX];
    const char *data = getenv("DATA");
    if (data && *data)
        snprintf(path, sizeof path, "%s/%s", data, name);
    else
        skip();
    return path;
}

void scratch_expect(otis_code code, otis_code expected, const char *words, const char *file,
                    int line) {
    if (code == expected && strstr(scratch_error.message, words))
        return;
    print_error("expected code %d with '%s', but got %d with '%s'\n", expected, words, code,
                code == OTIS_OK ? "" : scratch_error.message);
    _fail(file, line);
}

static void draw_offsets(int64_t *offsets, int64_t count, int64_t least, Random *random) {
    for (int64_t k = 0; k < count; k++)
        offsets[k + 1] = offsets[k] + least + random_below(random, 5);
}

static void draw_edges(Collection *collection, Random *random) {
    for (int64_t k = 0; k < collection->count; k++)
        for (int64_t end = 2 * collection->edge_offsets[k];
             end < 2 * collection->edge_offsets[k + 1]; end++)
            collection->edges[end] =
                random_below(random, collection->offsets[k + 1] - collection->offsets[k]);
}

static void draw_array(const CollectionArray *array, Collection *collection, Random *random) {
    int64_t width = array->width ? array->width : 1 + random_below(random, 3);
    assert_ok(array_allocate(array, collection, width, &scratch_error));
    void *data = array_data(array, collection);
    if (array->extent == PER_BOUNDARY)
        draw_offsets(data, collection->count, data == collection->offsets, random);
    else if (data == collection->edges)
        draw_edges(collection, random);
    else
        for (int64_t k = 0; k < array_items(array, collection); k++)
            if (array->type == ITEM_REAL)
                ((double *)data)[k] = random_uniform(random);
            else
                ((int64_t *)data)[k] = random_below(random, INT64_MAX) - INT64_MAX / 2;
}

Collection scratch_collection(uint64_t seed) {
    Random random = random_stream(seed, 0);
    Collection collection = {.count = 1 + random_below(&random, 6)};
    for (const CollectionArray *array = COLLECTION_ARRAYS; array->name; array++) {
        bool wanted = array == COLLECTION_ARRAYS || random_below(&random, 3) > 0;
        if (array->extent == PER_EDGE)
            wanted = collection.edge_offsets && (wanted || !collection.edges);
        if (wanted && array->type == ITEM_TEXT)
            assert_ok(collection_name_spaces(&collection, "données", &scratch_error));
        else if (wanted)
            draw_array(array, &collection, &random);
    }
    assert_ok(collection_finish(&collection, &scratch_error));
    return collection;
}

void assert_same_collection(const Collection *first, const Collection *second) {
    assert_int_equal(first->count, second->count);
    for (const CollectionArray *array = COLLECTION_ARRAYS; array->name; array++) {
        const void *a = array_data(array, first);
        const void *b = array_data(array, second);
        assert_int_equal(!a, !b);
        if (!a || !b)
            continue;
        int64_t items = array_items(array, first);
        assert_int_equal(items, array_items(array, second));
        if (array->type == ITEM_TEXT)
            for (int64_t k = 0; k < items; k++)
                assert_string_equal(((char *const *)a)[k], ((char *const *)b)[k]);
        else
            assert_memory_equal(a, b, items * ITEM_SIZE);
    }
}
