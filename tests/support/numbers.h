/* Seeded inputs for the solvers, and assertions on reals. */
#pragma once

#include "core/plan.h"
#include "core/random.h"
#include "solvers/kernels/kernels.h"
#include "tests/support/scratch.h"

/* |actual - expected| <= tolerance |expected| */
#define assert_close(actual, expected, tolerance)                                                  \
    numbers_expect(actual, expected, tolerance, __FILE__, __LINE__)
void numbers_expect(double actual, double expected, double tolerance, const char *file, int line);

/* Zeroed and aligned. */
double *numbers_new(Pool *pool, int64_t count);

double *numbers_normal(Pool *pool, Random *random, int64_t count);

/* The instruction sets that this processor runs, in turn. */
const Kernels *numbers_kernels(int64_t turn);

/* The plan is positive, and its marginals are a and b scaled to sum to 1. NULL means uniform. */
void assert_feasible(Plan plan, int32_t rows, const double *a, int32_t cols, const double *b);

/* The n x n matrix |x_i - x_j|. */
double *numbers_line(Pool *pool, const double *x, int64_t count);

/* The same space with its points in a random order. */
otis_space numbers_renumber(Pool *pool, Random *random, otis_space space);

/* The value of one pair, by the public API. */
double numbers_compare(otis_space x, otis_space y, const char *metric);
