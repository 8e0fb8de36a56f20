/* The LP holds only some of the n m arcs, and gains those that its duals do not rule out.
 *
 * glp_simplex is fast but has fixed tolerances, so it only finds a basis for glp_exact. That one
 * takes whole numbers as they are and rounds all others, so it is given the data times a power of
 * two that makes them whole. */
#include "framework/driver/glpk.h"

#include <float.h>
#include <glpk.h>
#include <math.h>
#include <setjmp.h>

#include "core/memory.h"

/* Rows are nodes 0 to rows - 1 and columns follow. One more node holds the mass of a partial
 * problem. GLPK counts from 1. */
typedef struct {
    const LinearProblem *problem;
    double partial; /* the mass to move, or 0 */
    bool semi_relaxed;
    bool seeking; /* a plan that avoids the forbidden pairs, whatever it costs */
    double leak;  /* the mass that rounding forces onto those */
    double shift; /* taken off every cost, so that glp_simplex sees their differences */
    glp_prob *lp;
    double *mass; /* by node */
    double total; /* that is moved */
    double *dual; /* by node, in units of the cost */
    bool *included;
    Buffer costs;     /* of the LP's arcs, in order */
    Buffer objective; /* what stands for those */
    Pool pool;
} Program;

static void program_free(Program *program) {
    glp_free_env();
    buffer_free(&program->costs);
    buffer_free(&program->objective);
    pool_free(&program->pool);
}

static long double sum_of(const double *weights, int32_t count) {
    long double sum = 0;
    for (int32_t k = 0; k < count; k++)
        sum += weights ? weights[k] : 1;
    return sum;
}

/* Each side is multiplied by the other's sum, so that whole weights stay exact. Both sums are first
 * brought near 1 by a power of two. */
static void set_masses(Program *program) {
    const LinearProblem *problem = program->problem;
    const double *weights[2] = {problem->a, problem->b};
    int32_t counts[2] = {problem->rows, problem->cols};
    int exponents[2];
    long double sums[2];
    for (int side = 0; side < 2; side++)
        sums[side] = frexpl(sum_of(weights[side], counts[side]), exponents + side);
    double *mass = program->mass;
    for (int side = 0; side < 2; side++)
        for (int32_t k = 0; k < counts[side]; k++)
            *mass++ = (double)(ldexpl(weights[side] ? weights[side][k] : 1, -exponents[side]) *
                               sums[1 - side]);
    program->total = (double)(sums[0] * sums[1]);
}

/* No point can use more than the whole mass. That is kept just within what the sides hold. */
static void set_partial_masses(Program *program) {
    const LinearProblem *problem = program->problem;
    const double *weights[2] = {problem->a, problem->b};
    int32_t counts[2] = {problem->rows, problem->cols};
    double *mass = program->mass;
    program->total = program->partial;
    for (int side = 0; side < 2; side++) {
        for (int32_t k = 0; k < counts[side]; k++)
            mass[k] = MIN(weights[side] ? weights[side][k] : 1.0 / counts[side], program->partial);
        double held = (double)(sum_of(mass, counts[side]) * (1 - 4 * DBL_EPSILON));
        program->total = MIN(program->total, held);
        mass += counts[side];
    }
    *mass = program->total;
}

static double objective_of(const Program *program, double cost) {
    if (program->seeking)
        return cost == INFINITY;
    return cost == INFINITY ? 0 : cost - program->shift;
}

static otis_code include_arc(Program *program, int32_t row, int32_t col, otis_error *error) {
    int64_t cell = (int64_t)row * program->problem->cols + col;
    if (program->included[cell])
        return OTIS_OK;
    program->included[cell] = true;
    int arc = glp_add_cols(program->lp, 1);
    glp_set_col_bnds(program->lp, arc, GLP_LO, 0, 0);
    int32_t rows = program->problem->rows;
    int nodes[] = {0, row + 1, rows + col + 1, rows + program->problem->cols + 1};
    glp_set_mat_col(program->lp, arc, program->partial > 0 ? 3 : 2, nodes, (double[]){0, 1, 1, 1});
    return buffer_append(&program->costs, program->problem->cost + cell, sizeof(double), error);
}

/* One marginal follows from the others, and would contradict them after rounding. */
static int32_t heaviest_row(const Program *program) {
    int32_t heaviest = 0;
    for (int32_t i = 1; i < program->problem->rows; i++)
        if (program->mass[i] > program->mass[heaviest])
            heaviest = i;
    return heaviest;
}

/* A staircase of arcs, a few steps wide, which holds a plan however the masses were rounded. */
static otis_code include_feasible_arcs(Program *program, otis_error *error) {
    const LinearProblem *problem = program->problem;
    const double *col_mass = program->mass + problem->rows;
    double slack = 1e-9 * program->total;
    double rows_sum = 0;
    double cols_sum = 0;
    for (int32_t i = 0, first = 0; i < problem->rows; i++) {
        while (first < problem->cols - 1 && cols_sum + col_mass[first] < rows_sum - slack)
            cols_sum += col_mass[first++];
        rows_sum += program->mass[i];
        double reached = cols_sum;
        for (int32_t j = first; j < problem->cols && reached <= rows_sum + slack; j++) {
            TRY(include_arc(program, i, j, error));
            reached += col_mass[j];
        }
    }
    return OTIS_OK;
}

/* The power of two that makes the values whole, or for `whole` false brings the largest near 1. */
static int exponent_for(const double *values, int64_t count, bool whole) {
    double smallest = DBL_MAX;
    double largest = 0;
    for (int64_t k = 0; k < count; k++) {
        largest = MAX(largest, fabs(values[k]));
        if (values[k] != 0)
            smallest = MIN(smallest, fabs(values[k]));
    }
    if (largest == 0)
        return 0;
    return whole ? MIN(DBL_MANT_DIG - ilogb(smallest), 900 - ilogb(largest)) : -ilogb(largest);
}

static int constraint_of(const Program *program, int32_t node, int32_t dropped) {
    const LinearProblem *problem = program->problem;
    if (node == problem->rows + problem->cols)
        return program->partial > 0 ? GLP_FX : GLP_FR;
    if (program->partial > 0)
        return GLP_UP;
    return (program->semi_relaxed ? node >= problem->rows : node == dropped) ? GLP_FR : GLP_FX;
}

static void set_constraints(const Program *program, int exponent) {
    int32_t dropped = heaviest_row(program);
    for (int32_t node = 0; node < glp_get_num_rows(program->lp); node++) {
        double mass = ldexp(program->mass[node], exponent);
        glp_set_row_bnds(program->lp, node + 1, constraint_of(program, node, dropped), mass, mass);
    }
    double leak = ldexp(2 * program->leak * program->total, exponent);
    for (int arc = 0; !program->seeking && arc < glp_get_num_cols(program->lp); arc++)
        if (((const double *)program->costs.data)[arc] == INFINITY)
            glp_set_col_bnds(program->lp, arc + 1, leak > 0 ? GLP_DB : GLP_FX, 0, leak);
}

/* Solves the LP as it stands, and sets the duals and `optimum`. */
static otis_code solve(Program *program, bool exactly, Optimum *optimum, otis_error *error) {
    glp_prob *lp = program->lp;
    int32_t nodes = glp_get_num_rows(lp);
    int arcs = glp_get_num_cols(lp);
    TRY(buffer_resize(&program->objective, program->costs.size, error));
    double *costs = program->objective.data;
    for (int arc = 0; arc < arcs; arc++)
        costs[arc] = objective_of(program, ((const double *)program->costs.data)[arc]);
    int mass_exponent = exponent_for(program->mass, nodes, exactly);
    int cost_exponent = exponent_for(costs, arcs, exactly);
    set_constraints(program, mass_exponent);
    for (int arc = 0; arc < arcs; arc++)
        glp_set_obj_coef(lp, arc + 1, ldexp(costs[arc], cost_exponent));

    glp_smcp options;
    glp_init_smcp(&options);
    options.msg_lev = GLP_MSG_OFF;
    int failure = exactly ? glp_exact(lp, &options) : glp_simplex(lp, &options);
    if (exactly && (failure || glp_get_status(lp) != GLP_OPT))
        return ERROR(error, OTIS_FAILED, "GLPK found no optimum (code %d, status %d)", failure,
                     glp_get_status(lp));
    for (int32_t node = 0; node < nodes; node++)
        program->dual[node] = ldexp(glp_get_row_dual(lp, node + 1), -cost_exponent);
    long double sum = 0;
    optimum->largest_cost = 0;
    for (int arc = 0; arc < arcs; arc++) {
        double mass = ldexp(glp_get_col_prim(lp, arc + 1), -mass_exponent);
        sum += (long double)costs[arc] * mass;
        if (mass > 0)
            optimum->largest_cost = MAX(optimum->largest_cost, fabs(costs[arc]));
    }
    optimum->value = (double)(sum / program->total);
    return OTIS_OK;
}

/* Includes the cheapest missing arc of each row, where its reduced cost is negative. After an exact
 * solve, also every arc whose sign the rounding of the duals leaves in doubt. */
static otis_code include_promising_arcs(Program *program, bool exactly, otis_error *error) {
    const LinearProblem *problem = program->problem;
    const double *v = program->dual + problem->rows;
    for (int32_t i = 0; i < problem->rows; i++) {
        int64_t first = (int64_t)i * problem->cols;
        double u = program->dual[i] + v[problem->cols];
        double lowest = 0;
        int32_t best = -1;
        for (int32_t j = 0; j < problem->cols; j++) {
            if (problem->cost[first + j] == INFINITY && !program->seeking)
                continue;
            double reduced = objective_of(program, problem->cost[first + j]) - u - v[j];
            double doubt =
                8 * DBL_EPSILON * (fabs(program->dual[i]) + fabs(v[j]) + fabs(v[problem->cols]));
            if (exactly && fabs(reduced) <= doubt)
                TRY(include_arc(program, i, j, error));
            if (reduced < -doubt && reduced < lowest && !program->included[first + j]) {
                lowest = reduced;
                best = j;
            }
        }
        if (best >= 0)
            TRY(include_arc(program, i, best, error));
    }
    return OTIS_OK;
}

static double nearest_to_zero(const LinearProblem *problem) {
    double nearest = DBL_MAX;
    for (int64_t k = 0; k < (int64_t)problem->rows * problem->cols; k++)
        if (fabs(problem->cost[k]) < fabs(nearest))
            nearest = problem->cost[k];
    return fabs(nearest) < 1e300 ? nearest : 0;
}

static otis_code minimize(Program *program, const Poll *poll, Optimum *optimum, otis_error *error) {
    for (int exactly = 0; exactly <= 1; exactly++) {
        program->shift = exactly ? 0 : nearest_to_zero(program->problem);
        for (int64_t before = -1; before < program->costs.size;) {
            before = program->costs.size;
            TRY(solve(program, exactly, optimum, error));
            if (!program->seeking || optimum->value > 0)
                TRY(include_promising_arcs(program, exactly, error));
            TRY(poll_caller(poll, error));
        }
    }
    return OTIS_OK;
}

/* Where pairs are forbidden, a first LP minimises the mass on them. */
static otis_code find_optimum(Program *program, const Poll *poll, Optimum *optimum,
                              otis_error *error) {
    const LinearProblem *problem = program->problem;
    int32_t nodes = problem->rows + problem->cols + 1;
    int64_t cells = (int64_t)problem->rows * problem->cols;
    ALLOCATE(&program->pool, program->mass, nodes, error);
    ALLOCATE(&program->pool, program->dual, nodes, error);
    ALLOCATE(&program->pool, program->included, cells, error);
    (program->partial > 0 ? set_partial_masses : set_masses)(program);
    program->lp = glp_create_prob();
    glp_add_rows(program->lp, nodes);
    TRY(include_feasible_arcs(program, error));
    for (int64_t cell = 0; cell < cells; cell++)
        program->seeking = program->seeking || problem->cost[cell] == INFINITY;
    if (program->seeking) {
        TRY(minimize(program, poll, optimum, error));
        program->seeking = false;
        program->leak = optimum->value;
    }
    if (program->leak > 8 * DBL_EPSILON) {
        *optimum = (Optimum){.value = INFINITY};
        return OTIS_OK;
    }
    TRY(minimize(program, poll, optimum, error));
    optimum->value *= program->partial > 0 ? program->partial : 1;
    return OTIS_OK;
}

static void escape(void *place) {
    longjmp(*(jmp_buf *)place, 1);
}

static int discard_text(void *context, const char *text) {
    (void)context, (void)text;
    return 1;
}

/* GLPK would abort on a fatal error, such as a lack of memory. */
static otis_code find_optimum_or_escape(Program *program, const Poll *poll, Optimum *optimum,
                                        otis_error *error) {
    jmp_buf place;
    if (setjmp(place))
        return ERROR(error, OTIS_FAILED, "GLPK failed, most likely for lack of memory");
    glp_error_hook(escape, (void *)&place);
    glp_term_hook(discard_text, NULL);
    return find_optimum(program, poll, optimum, error);
}

otis_code glpk_variant_optimum(const LinearProblem *problem, double mass, bool semi_relaxed,
                               const Poll *poll, Optimum *optimum, otis_error *error) {
    SCOPED(program_free) Program program = {problem, mass, .semi_relaxed = semi_relaxed};
    return find_optimum_or_escape(&program, poll, optimum, error);
}

otis_code glpk_optimum(const LinearProblem *problem, const Poll *poll, Optimum *optimum,
                       otis_error *error) {
    return glpk_variant_optimum(problem, 0, false, poll, optimum, error);
}

bool glpk_is_thread_safe(void) {
    return glp_config("TLS") != NULL;
}

const char *glpk_version(void) {
    return glp_version();
}
