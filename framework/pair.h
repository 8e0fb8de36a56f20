/* One pair of prepared spaces, solved alike whichever of the two is named first. */
#pragma once

#include "framework/comparison.h"

/* One for each thread of a rank. {0} is empty. */
typedef struct {
    int count;
    struct PairSolver {
        Workspace work;
        Buffer identity;
    } * threads;
    Pool pool;
} PairSolvers;

otis_code pair_solvers_init(PairSolvers *solvers, int threads, const Kernels *kernels,
                            otis_error *error);

/* The plan has x's points, in canonical order, as its rows. It is the thread's, until its next
 * pair. */
otis_code pair_solve(PairSolvers *solvers, int thread, const Comparison *comparison,
                     const Prepared *x, const Prepared *y, const Poll *poll, Solution *solution,
                     otis_error *error);

/* Swaps rows and columns. */
void plan_transpose(Plan plan);

/* Turns canonical places into the numbers that the points were given, and sorts by those. */
void plan_renumber(Plan plan, const Prepared *x, const Prepared *y);

void pair_solvers_free(PairSolvers *solvers);
