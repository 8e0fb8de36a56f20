#include "io/npy.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Values are converted this many at a time, so that the file's own bytes are never all held. */
enum { CHUNK = 1 << 14 };

typedef void Convert(const void *items, int64_t count, double *values);

#define CONVERTER(name, type, expression)                                                          \
    static void name(const void *items, int64_t count, double *values) {                           \
        for (int64_t k = 0; k < count; k++)                                                        \
            values[k] = expression(((const type *)items)[k]);                                      \
    }

static double half_to_double(uint16_t bits) {
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double magnitude = ldexp(exponent ? 1024 + fraction : 2 * fraction, exponent - 25);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

CONVERTER(from_int8, int8_t, (double))
CONVERTER(from_int16, int16_t, (double))
CONVERTER(from_int32, int32_t, (double))
CONVERTER(from_int64, int64_t, (double))
CONVERTER(from_uint8, uint8_t, (double))
CONVERTER(from_uint16, uint16_t, (double))
CONVERTER(from_uint32, uint32_t, (double))
CONVERTER(from_uint64, uint64_t, (double))
CONVERTER(from_half, uint16_t, half_to_double)
CONVERTER(from_float, float, (double))
CONVERTER(from_double, double, (double))
CONVERTER(from_long_double, long double, (double))

typedef struct {
    char kind;
    int size;
    Convert *convert;
} Dtype;

static const Dtype DTYPES[] = {
    {'b', 1, from_uint8},
    {'i', 1, from_int8},
    {'i', 2, from_int16},
    {'i', 4, from_int32},
    {'i', 8, from_int64},
    {'u', 1, from_uint8},
    {'u', 2, from_uint16},
    {'u', 4, from_uint32},
    {'u', 8, from_uint64},
    {'f', 2, from_half},
    {'f', 4, from_float},
    {'f', 8, from_double},
    {'f', sizeof(long double), from_long_double},
};

typedef struct {
    FILE *file;
    int64_t bytes_left;
    const Dtype *dtype;
    bool swapped; /* the byte order is not the machine's */
    bool column_major;
    Pool pool;
} Reader;

static void reader_free(Reader *reader) {
    if (reader->file)
        fclose(reader->file);
    pool_free(&reader->pool);
}

static otis_code read_bytes(Reader *reader, void *bytes, int64_t size, otis_error *error) {
    REQUIRE(fread(bytes, 1, size, reader->file) == (size_t)size, error, "%s",
            ferror(reader->file) ? strerror(errno) : "is truncated");
    reader->bytes_left -= size;
    return OTIS_OK;
}

/* The header is a Python dictionary, after the magic, the version and its length. */
static otis_code read_header(Reader *reader, char **header, otis_error *error) {
    uint8_t start[8];
    uint8_t length[4] = {0};
    TRY(read_bytes(reader, start, sizeof start, error));
    int version = start[6];
    REQUIRE(version >= 1 && version <= 3, error, "is NPY version %d, and otis reads 1 to 3",
            version);
    TRY(read_bytes(reader, length, version == 1 ? 2 : 4, error));
    int64_t size = length[0] | length[1] << 8 | length[2] << 16 | (int64_t)length[3] << 24;
    REQUIRE(size <= reader->bytes_left, error, "is truncated");
    ALLOCATE(&reader->pool, *header, size + 1, error);
    return read_bytes(reader, *header, size, error);
}

/* Where the key's value starts; an empty text if there is none. */
static const char *find_value(const char *header, const char *key) {
    const char *found = strstr(header, key);
    if (!found)
        return "";
    found += strlen(key);
    return found + strspn(found, "'\": ");
}

static otis_code parse_dtype(Reader *reader, const char *text, otis_error *error) {
    REQUIRE(*text != '[', error, "holds records with named fields, where plain numbers are needed");
    REQUIRE(*text && strchr("<>|=", *text) && text[1], error, "its NPY header is damaged");
    reader->swapped = *text == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
    for (int k = 0; k < COUNT_OF(DTYPES) && !reader->dtype; k++)
        if (DTYPES[k].kind == text[1] && DTYPES[k].size == strtol(text + 2, NULL, 10))
            reader->dtype = &DTYPES[k];
    REQUIRE(reader->dtype, error, "has the dtype '%.*s', where real numbers are needed",
            (int)MIN(strcspn(text, "'\""), 20), text);
    return OTIS_OK;
}

static otis_code parse_shape(const char *text, Shape *shape, otis_error *error) {
    *shape = (Shape){0};
    REQUIRE(*text == '(', error, "its NPY header is damaged");
    for (text++; *text != ')'; text += strspn(text, "L, ")) { /* Python 2 wrote 3L */
        REQUIRE(*text >= '0' && *text <= '9', error, "its NPY header is damaged");
        REQUIRE(shape->rank < COUNT_OF(shape->dims), error, "has more than %d dimensions",
                shape->rank);
        char *end;
        shape->dims[shape->rank++] = strtoll(text, &end, 10);
        text = end;
    }
    return OTIS_OK;
}

static otis_code parse_header(Reader *reader, const char *header, Shape *shape, otis_error *error) {
    const char *order = find_value(header, "fortran_order");
    REQUIRE(*order == 'T' || *order == 'F', error, "its NPY header is damaged");
    reader->column_major = *order == 'T';
    TRY(parse_dtype(reader, find_value(header, "descr"), error));
    TRY(parse_shape(find_value(header, "shape"), shape, error));
    int64_t bytes = size_product(shape_count(*shape), reader->dtype->size);
    REQUIRE(bytes == reader->bytes_left, error,
            "%s: its shape, %s, calls for %" PRId64 " bytes of values, and it has %" PRId64,
            bytes > reader->bytes_left ? "is truncated" : "holds more than one array",
            shape_text(*shape).text, bytes, reader->bytes_left);
    return OTIS_OK;
}

static void swap_bytes(char *items, int64_t count, int size) {
    for (char *item = items; item < items + count * size; item += size) {
        for (int k = 0; k < size / 2; k++) {
            char byte = item[k];
            item[k] = item[size - 1 - k];
            item[size - 1 - k] = byte;
        }
    }
}

static otis_code read_values(Reader *reader, Array *array, otis_error *error) {
    int size = reader->dtype->size;
    char *items;
    double *converted;
    ALLOCATE(&reader->pool, items, (int64_t)CHUNK * size, error);
    ALLOCATE(&reader->pool, converted, CHUNK, error);
    ColumnMajor next = {0};
    int64_t total = reader->column_major ? shape_count(array->shape) : array->count;
    REQUIRE(reader->column_major || fseeko(reader->file, array->first * size, SEEK_CUR) == 0, error,
            "%s", strerror(errno));
    for (int64_t done = 0; done < total; done += CHUNK) {
        int64_t count = MIN(CHUNK, total - done);
        TRY(read_bytes(reader, items, count * size, error));
        if (reader->swapped)
            swap_bytes(items, count, size);
        reader->dtype->convert(items, count,
                               reader->column_major ? converted : array->values + done);
        if (reader->column_major)
            array_place(array, &next, converted, count);
    }
    return OTIS_OK;
}

otis_code npy_read(const char *path, Pool *pool, Array *array, otis_error *error) {
    SCOPED(reader_free) Reader reader = {.file = fopen(path, "rb")};
    struct stat status;
    REQUIRE(reader.file && stat(path, &status) == 0, error, "%s", strerror(errno));
    reader.bytes_left = status.st_size;
    char *header;
    TRY(read_header(&reader, &header, error));
    TRY(parse_header(&reader, header, &array->shape, error));
    array_choose_entries(array);
    ALLOCATE(pool, array->values, array->count, error);
    return read_values(&reader, array, error);
}
