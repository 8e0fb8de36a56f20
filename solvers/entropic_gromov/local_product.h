/* The cross product on one process, which has the whole of both structures. */
#pragma once

#include "solvers/entropic_gromov/problem.h"

/* A workspace. Set `kernels` and `threads`, and zero the rest. */
typedef struct {
    const Kernels *kernels;
    int threads;
    const EntropicGromov *problem;
    Scratch arrays;
} LocalProduct;

/* The problem must outlast its use. */
CrossProduct local_product(LocalProduct *work, const EntropicGromov *problem);

void local_product_free(LocalProduct *work);
