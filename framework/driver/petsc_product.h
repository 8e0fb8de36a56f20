/* The cross product of entropic GW, between matrices whose rows are spread over ranks. */
#pragma once

#include "framework/team.h"
#include "solvers/entropic_gromov/problem.h"

/* Both are borrowed. PETSc runs on the team. */
typedef struct {
    const Team *team;
    const EntropicGromov *problem;
} PetscProduct;

/* Refuses a rank's share that PETSc or MPI could not count. */
otis_code petsc_product_check(int64_t own_rows, int64_t size, otis_error *error);

CrossProduct petsc_product(PetscProduct *product);

/* What a rank holds during a product, for so many of the plan's rows x cols. */
double petsc_product_bytes(int64_t own_rows, int64_t rows, int64_t cols);
