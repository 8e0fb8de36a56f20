#include "experiments/headlines.h"

#include <math.h>
#include <string.h>

#include "core/text.h"
#include "io/hdf5.h"

enum { BLOCK_ENTRIES = 1 << 20 };

/* The mean of (x - centre)^power, for a power of 1 or 2. */
static otis_code moment(Hdf5File *file, const char *name, int64_t count, double centre, int power,
                        double *mean, otis_error *error) {
    double total = 0;
    for (int64_t first = 0; first < count; first += BLOCK_ENTRIES) {
        SCOPED(pool_free) Pool pool = {0};
        int64_t size = MIN(count - first, BLOCK_ENTRIES);
        double *values;
        TRY(hdf5_read_block(file, name, HDF5_REAL, first, size, &pool, (void *)&values, error));
        double sum = 0;
        for (int64_t k = 0; k < size; k++)
            sum += (values[k] - centre) * (power == 2 ? values[k] - centre : 1);
        total += sum;
    }
    *mean = total / (double)count;
    return OTIS_OK;
}

static otis_code add(Headlines *headlines, const char *dataset, const char *ending, double value,
                     Pool *pool, otis_error *error) {
    if (headlines->count == MOST_HEADLINES)
        return OTIS_OK;
    headlines->values[headlines->count] = value;
    return text_format(pool, headlines->names + headlines->count++, error, "%s%s", dataset + 1,
                       ending);
}

static otis_code sum_up(Hdf5File *file, const char *name, Pool *pool, Headlines *headlines,
                        otis_error *error) {
    Hdf5Type type;
    Shape shape;
    TRY(hdf5_describe(file, name, &type, &shape, error));
    int64_t count = shape_count(shape);
    bool is_scalar = shape.rank == 0;
    bool is_accuracy = text_ends_with(name, "accuracy");
    if (type != HDF5_REAL || count == 0 ||
        !(is_scalar || is_accuracy || strcmp(name, "/values") == 0))
        return OTIS_OK;
    double mean;
    double variance;
    TRY(moment(file, name, count, 0, 1, &mean, error));
    TRY(add(headlines, name, is_scalar ? "" : "_mean", mean, pool, error));
    if (is_scalar || !is_accuracy)
        return OTIS_OK;
    TRY(moment(file, name, count, mean, 2, &variance, error));
    return add(headlines, name, "_std", sqrt(variance), pool, error);
}

otis_code headlines_read(const char *path, Pool *pool, Headlines *headlines, otis_error *error) {
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    char **names;
    int64_t count;
    *headlines = (Headlines){0};
    ALLOCATE(pool, headlines->names, MOST_HEADLINES, error);
    ALLOCATE(pool, headlines->values, MOST_HEADLINES, error);
    TRY(hdf5_open(path, &file, error));
    TRY(hdf5_list(file, pool, &names, &count, error));
    for (int64_t k = 0; k < count; k++)
        if (names[k][0] == '/')
            TRY(sum_up(file, names[k], pool, headlines, error));
    return OTIS_OK;
}
