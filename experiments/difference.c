#include "experiments/difference.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"

enum { BLOCK_ENTRIES = 1 << 18 };

typedef struct {
    char text[80];
} EntryText;

/* One pass over both files. */
typedef struct {
    const char *name;
    Tolerance tolerance;
    Hdf5Type type; /* in which both are read */
    Shape shape;
    void *blocks[2];
    int64_t disagreeing;
    int64_t worst_place;
    EntryText worst_entries[2];
    Difference *difference;
} Scan;

/* With no more digits than it takes to tell the value from every other. */
static EntryText real_text(double value) {
    EntryText entry;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(entry.text, sizeof entry.text, "%.*g", digits, value);
        if (strtod(entry.text, NULL) == value)
            break;
    }
    return entry;
}

static EntryText entry_text(Hdf5Type type, const void *block, int64_t k) {
    if (type == HDF5_REAL)
        return real_text(((const double *)block)[k]);
    EntryText entry = {""};
    if (type == HDF5_TEXT)
        text_append(entry.text, sizeof entry.text, "'%.70s'", ((char *const *)block)[k]);
    else
        text_append(entry.text, sizeof entry.text, "%" PRId64, ((const int64_t *)block)[k]);
    return entry;
}

static bool reals_agree(double a, double b, Tolerance tolerance, double *gap) {
    if (a == b || (isnan(a) && isnan(b)))
        return true;
    bool finite = isfinite(a) && isfinite(b);
    *gap = finite ? fabs(a - b) : INFINITY;
    return finite && *gap <= tolerance.absolute + tolerance.relative * MAX(fabs(a), fabs(b));
}

static bool entries_agree(const Scan *scan, int64_t k, double *gap) {
    *gap = 0;
    if (scan->type == HDF5_REAL)
        return reals_agree(((double *)scan->blocks[0])[k], ((double *)scan->blocks[1])[k],
                           scan->tolerance, gap);
    if (scan->type == HDF5_TEXT)
        return strcmp(((char **)scan->blocks[0])[k], ((char **)scan->blocks[1])[k]) == 0;
    int64_t a = ((int64_t *)scan->blocks[0])[k];
    int64_t b = ((int64_t *)scan->blocks[1])[k];
    *gap = (double)((uint64_t)MAX(a, b) - (uint64_t)MIN(a, b));
    return a == b;
}

static void scan_block(Scan *scan, int64_t first, int64_t count) {
    Difference *difference = scan->difference;
    int64_t worst = -1;
    for (int64_t k = 0; k < count; k++) {
        double gap;
        if (entries_agree(scan, k, &gap)) {
            difference->largest = MAX(difference->largest, gap);
        } else if (scan->disagreeing++ == 0 || gap > difference->worst) {
            difference->worst = gap;
            worst = k;
        }
    }
    if (worst < 0)
        return;
    scan->worst_place = first + worst;
    for (int side = 0; side < 2; side++)
        scan->worst_entries[side] = entry_text(scan->type, scan->blocks[side], worst);
}

/* An attribute is small, and can only be read whole. */
static otis_code scan_all(Hdf5File *const files[2], Scan *scan, const Poll *poll,
                          otis_error *error) {
    int64_t entries = scan->difference->entries;
    bool in_blocks = scan->name[0] == '/' && entries > BLOCK_ENTRIES;
    for (int64_t first = 0, count; first < entries; first += count) {
        SCOPED(pool_free) Pool pool = {0};
        count = in_blocks ? MIN(entries - first, BLOCK_ENTRIES) : entries;
        TRY(poll_caller(poll, error));
        for (int side = 0; side < 2; side++)
            TRY(in_blocks ? hdf5_read_block(files[side], scan->name, scan->type, first, count,
                                            &pool, (void *)(scan->blocks + side), error)
                          : hdf5_read_exactly(files[side], scan->name, scan->type, count, &pool,
                                              (void *)(scan->blocks + side), error));
        scan_block(scan, first, count);
    }
    return OTIS_OK;
}

static void describe_worst(const Scan *scan, char *text, size_t capacity) {
    int64_t stride = scan->difference->entries;
    text_append(text, capacity, "%s", scan->name);
    for (int axis = 0; axis < scan->shape.rank; axis++) {
        stride /= scan->shape.dims[axis];
        text_append(text, capacity, "%s%" PRId64, axis ? ", " : "[",
                    scan->worst_place / stride % scan->shape.dims[axis]);
    }
    text_append(text, capacity, "%s is %s against %s", scan->shape.rank ? "]" : "",
                scan->worst_entries[0].text, scan->worst_entries[1].text);
    if (scan->difference->entries > 1)
        text_append(text, capacity, "; %" PRId64 " of %" PRId64 " entries differ",
                    scan->disagreeing, scan->difference->entries);
}

/* Says in the difference's text why the entries cannot be paired, if they cannot. */
static otis_code match_layouts(Hdf5File *const files[2], Scan *scan, otis_error *error) {
    char *text = scan->difference->text;
    const size_t capacity = sizeof scan->difference->text;
    Hdf5Type types[2];
    Shape shapes[2];
    for (int side = 0; side < 2; side++) {
        if (!hdf5_has(files[side], scan->name)) {
            text_append(text, capacity, "%s is missing from %s", scan->name,
                        hdf5_path(files[side]));
            return OTIS_OK;
        }
        TRY(hdf5_describe(files[side], scan->name, types + side, shapes + side, error));
    }
    if (strcmp(shape_text(shapes[0]).text, shape_text(shapes[1]).text) != 0)
        text_append(text, capacity, "%s has the shape %s against %s", scan->name,
                    shape_text(shapes[0]).text, shape_text(shapes[1]).text);
    else if ((types[0] == HDF5_TEXT) != (types[1] == HDF5_TEXT))
        text_append(text, capacity, "%s is text in one file and numbers in the other", scan->name);
    scan->shape = shapes[0];
    scan->type = types[0] == HDF5_TEXT                            ? HDF5_TEXT
                 : types[0] == HDF5_REAL || types[1] == HDF5_REAL ? HDF5_REAL
                                                                  : HDF5_INTEGER;
    return OTIS_OK;
}

otis_code difference_find(Hdf5File *const files[2], const char *name, Tolerance tolerance,
                          const Poll *poll, Difference *difference, otis_error *error) {
    *difference = (Difference){0};
    Scan scan = {name, tolerance, .difference = difference};
    TRY(match_layouts(files, &scan, error));
    if (*difference->text) {
        difference->worst = INFINITY;
    } else {
        difference->entries = shape_count(scan.shape);
        TRY(scan_all(files, &scan, poll, error));
    }
    if (scan.disagreeing > 0)
        describe_worst(&scan, difference->text, sizeof difference->text);
    difference->found = *difference->text != '\0';
    return OTIS_OK;
}
