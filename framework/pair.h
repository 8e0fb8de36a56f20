/* One pair of prepared spaces. A symmetric problem is solved alike whichever is named first. */
#pragma once

#include "framework/comparison.h"

/* One for each thread of a rank. {0} is empty. */
typedef struct {
    int count;
    bool skips_plans; /* a regularised plan, which takes work to list, may be left empty */
    struct PairSolver {
        Workspace work;
        Buffer entries;    /* of an identity plan, or of a given one */
        Buffer zeros;      /* the potentials of an identity plan */
        double multiplier; /* of the mass constraint, after a partial linear problem */
    } * threads;
    Pool pool;
} PairSolvers;

otis_code pair_solvers_init(PairSolvers *solvers, int threads, const Kernels *kernels,
                            otis_error *error);

/* The plan has x's points, in canonical order, as its rows, and so has `u`. It is the thread's,
 * until its next pair. Potentials come with every linear problem: those of a partial one are as in
 * partial_solve, and in a semi-relaxed one v is 0. METRIC_MOMENTS has an empty plan. */
otis_code pair_solve(PairSolvers *solvers, int thread, const Comparison *comparison,
                     const Prepared *x, const Prepared *y, const Poll *poll, Solution *solution,
                     otis_error *error);

/* Whether the solver takes y as its rows, as a plan that is left in its workspace then does. */
bool pair_is_turned(const Comparison *comparison, const Prepared *x, const Prepared *y);

/* The number of starts that pair_solve takes the best of: 1 unless it descends. */
int64_t pair_starts(const Comparison *comparison, const Prepared *x, const Prepared *y);

/* As pair_solve, from start number `start` alone. Going through the starts in order, and keeping
 * each that starts_beats the one kept, gives the answer of pair_solve. */
otis_code pair_solve_start(PairSolvers *solvers, int thread, const Comparison *comparison,
                           const Prepared *x, const Prepared *y, int64_t start, const Poll *poll,
                           Solution *solution, otis_error *error);

/* As pair_solve, by one descent from a plan, which is copied. The caller has checked that it is
 * feasible; it need not be a vertex. It is numbered and scaled like the plan of a solution. A
 * problem with no descent ignores it. */
otis_code pair_solve_from(PairSolvers *solvers, int thread, const Comparison *comparison,
                          const Prepared *x, const Prepared *y, Plan plan, const Poll *poll,
                          Solution *solution, otis_error *error);

/* Refuses a comparison for which pair_bound has no answer. */
otis_code pair_check_bound(const Comparison *comparison, otis_error *error);

/* TLB, which no plan of this GW or FGW problem is below. It ends the life of the thread's plan. */
otis_code pair_bound(PairSolvers *solvers, int thread, const Comparison *comparison,
                     const Prepared *x, const Prepared *y, const Poll *poll, double *bound,
                     otis_error *error);

/* The moments and the linear map from x to y, for METRIC_MOMENTS. pair_solve gives the value. */
otis_code pair_gaussian_map(PairSolvers *solvers, int thread, const Prepared *x, const Prepared *y,
                            GaussianMap *map, otis_error *error);

/* Swaps rows and columns. */
void plan_transpose(Plan plan);

/* Turns canonical places into the numbers that the points were given, and sorts by those. */
void plan_renumber(Plan plan, const Prepared *x, const Prepared *y);

void pair_solvers_free(PairSolvers *solvers);
