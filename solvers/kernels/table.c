/* The kernels of the instruction set being compiled for. */
#include "solvers/kernels/simd.h"

#define QUOTE(word) #word
#define NAME_OF(isa) QUOTE(isa)

const Kernels KERNEL(KERNELS) = {
    .name = NAME_OF(ISA),
    .vector_bytes = VECTOR_BYTES,
    .combine = KERNEL(combine),
    .add_rows = KERNEL(add_rows),
    .price_range = KERNEL(price_range),
    .lower_minima = KERNEL(lower_minima),
    .finite_range = KERNEL(finite_range),
    .mask_tree_potentials = KERNEL(mask_tree_potentials),
    .mask_tree_pivot = KERNEL(mask_tree_pivot),
    .exponentials = KERNEL(exponentials),
    .row_peak = KERNEL(row_peak),
    .row_build = KERNEL(row_build),
    .row_dot = KERNEL(row_dot),
    .row_add = KERNEL(row_add),
};
