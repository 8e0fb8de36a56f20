/* The result of one problem, in an HDF5 file. docs/solve.md has the layout. */
#pragma once

#include "core/hash.h"
#include "io/hdf5.h"
#include "io/operand.h"

/* The `format` attribute. */
#define SOLVE_FORMAT "otis-solve"

/* What an input is to the problem. */
typedef enum { ROLE_A, ROLE_B, ROLE_WEIGHTS_A, ROLE_WEIGHTS_B, ROLE_COST, ROLE_INIT, ROLES } Role;

extern const char *const ROLE_NAMES[ROLES];

/* What one process has of a solution that is spread by rows. */
typedef struct {
    RowRange rows;
    int64_t first_entry; /* these two are of a sparse plan */
    int64_t total_entries;
} SolvePart;

/* Every array is borrowed. */
typedef struct {
    otis_settings settings;
    MatrixRole as;
    bool root;                 /* the value, the bound and the start values are square roots */
    const char *inputs[ROLES]; /* NULL for one that was not given */
    ChecksumText input_checksums[ROLES];
    otis_solution solution;
    otis_space mapped;     /* its coords, features and labels are written, but not read */
    const SolvePart *part; /* NULL if the whole solution is here */
} SolveFile;

/* The plan and the potentials need none, as they are checked against the value. */
ChecksumText solve_file_checksum(const otis_solution *solution);

/* The datasets that are divided by rows: the plan, /u and /mapped. */
typedef struct {
    Hdf5Rows list[8];
    int count;
} SolveRows;

SolveRows solve_file_rows(const SolveFile *result);

/* The attributes of every output are the caller's. With a `part`, it only reserves the datasets of
 * solve_file_rows. */
otis_code solve_file_write(Hdf5File *file, const SolveFile *result, otis_error *error);

/* `pool` owns the arrays. Values that do not match their checksum are OTIS_FAILED. The potentials,
 * if any, have the lengths that the plan's shape says. */
otis_code solve_file_read(Hdf5File *file, Pool *pool, SolveFile *result, otis_error *error);
