/* The adapter for HDF5. Every message names the file and the dataset or attribute. */
#pragma once

#include "core/memory.h"
#include "io/portion.h"

/* Types in memory: double, int64_t, uint8_t, char *. A file may hold any type that converts without
 * loss of meaning; a fraction where an integer belongs is refused. */
typedef enum { HDF5_REAL, HDF5_INTEGER, HDF5_BYTE, HDF5_TEXT } Hdf5Type;

/* Rank 0 is a scalar. */
typedef struct {
    int rank;
    int64_t dims[3];
} Shape;

static inline Shape vector_shape(int64_t count) {
    return (Shape){1, {count}};
}

int64_t shape_count(Shape shape);

/* "188 x 188", or "1" for a scalar. */
typedef struct {
    char text[72];
} ShapeText;

ShapeText shape_text(Shape shape);

typedef struct Hdf5File Hdf5File;

/* Starts the library. Opening a file does that too, but a program that uses MPI must call this
 * before MPI_Init, or else MPI_Finalize crashes after a write to a full disk. */
void hdf5_start(void);

/* Whether the file has the signature of HDF5. */
bool hdf5_recognises(const char *path);

otis_code hdf5_open(const char *path, Hdf5File **file, otis_error *error);

/* Refuses, as bad input, an output that could not be created, or that exists without `overwrite`.
 * Call it before the work starts. It leaves nothing behind. */
otis_code hdf5_check_output(const char *path, bool overwrite, otis_error *error);

/* Starts a file under a temporary name. It appears at `path`, complete and synced, only through
 * hdf5_commit; closing it before that removes it. */
otis_code hdf5_create(const char *path, bool overwrite, Hdf5File **file, otis_error *error);
otis_code hdf5_commit(Hdf5File *file, otis_error *error);

/* Accepts a NULL handle, and leaves one. */
void hdf5_close(Hdf5File **file);

const char *hdf5_path(const Hdf5File *file);

/* A name that starts with '/' is a dataset ("/plans/row"; groups are made as needed). Any other is
 * an attribute: of the root, or as in "plan/shape" of a group that exists. */
bool hdf5_has(Hdf5File *file, const char *name);
otis_code hdf5_write(Hdf5File *file, const char *name, Hdf5Type type, Shape shape, const void *data,
                     otis_error *error);

/* Makes a dataset without writing it. Its items, row-major and as in memory, belong at `offset` in
 * the file at hdf5_temporary_path, where any process may write them before hdf5_commit. */
otis_code hdf5_reserve(Hdf5File *file, const char *name, Hdf5Type type, Shape shape,
                       int64_t *offset, otis_error *error);
const char *hdf5_temporary_path(const Hdf5File *file);

/* The rows that one process has of a vector or a matrix of numbers. */
typedef struct {
    const char *name;
    Hdf5Type type;
    Shape shape; /* of the whole */
    RowRange own;
    const void *data;
} Hdf5Rows;

/* Ends this process's own writing. The file keeps its temporary name until hdf5_commit. */
otis_code hdf5_hand_over(Hdf5File *file, otis_error *error);

/* Fills in reserved datasets of a file that was handed over, by parallel HDF5. It is collective in
 * `communicator`, which is from MPI_Comm_c2f, but may fail on some processes alone. All must have
 * passed the check, and list the same datasets. `path` is for messages. */
otis_code hdf5_check_joinable(const char *path, const char *temporary, otis_error *error);
otis_code hdf5_write_together(const char *path, const char *temporary, int communicator,
                              const Hdf5Rows *list, int count, otis_error *error);

/* Stores in *(void **)data an array that `pool` owns. */
otis_code hdf5_read(Hdf5File *file, const char *name, Hdf5Type type, Pool *pool, Shape *shape,
                    void *data, otis_error *error);

/* The same, for an array that must have `count` items. */
otis_code hdf5_read_exactly(Hdf5File *file, const char *name, Hdf5Type type, int64_t count,
                            Pool *pool, void *data, otis_error *error);

/* The same, for `count` entries of a dataset from number `first` on, in row-major order. */
otis_code hdf5_read_block(Hdf5File *file, const char *name, Hdf5Type type, int64_t first,
                          int64_t count, Pool *pool, void *data, otis_error *error);

/* The shape, and the type that suits the values best, without reading them. */
otis_code hdf5_describe(Hdf5File *file, const char *name, Hdf5Type *type, Shape *shape,
                        otis_error *error);

/* The names of the root's attributes, of the groups' and of all datasets, each sorted. `pool` owns
 * them. */
otis_code hdf5_list(Hdf5File *file, Pool *pool, char ***names, int64_t *count, otis_error *error);

/* Single values. */
otis_code hdf5_write_real(Hdf5File *file, const char *name, double value, otis_error *error);
otis_code hdf5_write_integer(Hdf5File *file, const char *name, int64_t value, otis_error *error);
otis_code hdf5_write_text(Hdf5File *file, const char *name, const char *value, otis_error *error);
otis_code hdf5_read_real(Hdf5File *file, const char *name, double *value, otis_error *error);
otis_code hdf5_read_integer(Hdf5File *file, const char *name, int64_t *value, otis_error *error);
otis_code hdf5_read_text(Hdf5File *file, const char *name, Pool *pool, const char **value,
                         otis_error *error);

/* The `version` attribute of the files that this program writes. */
enum { FILE_VERSION = 1 };

/* Refuses a file whose attributes name another `format` or a newer `version`. Both may be absent.
 */
otis_code hdf5_check_format(Hdf5File *file, const char *format, otis_error *error);

/* "1.10.8", say. */
const char *hdf5_version(void);
