#include "framework/driver/audit.h"

#include <float.h>
#include <math.h>

#include "core/features.h"
#include "core/memory.h"
#include "core/structure.h"
#include "framework/driver/glpk.h"
#include "solvers/gromov/frank_wolfe.h"

static const double TOLERANCE = 1e-9;

typedef struct {
    int32_t size;
    double *weights; /* summing to 1 */
    double *features;
    double *structure;
} Side;

typedef struct {
    const otis_settings *settings;
    int64_t feature_dim;
    Side x;
    Side y;
    Plan plan;
    double *gradient;
    double linear;    /* (1 - alpha) <M, P> */
    double objective; /* E(P) */
    double score;     /* <gradient, P> */
    double largest;   /* entry of the gradient that the plan uses */
    double misplaced; /* the errors of the marginals, summed */
    Pool pool;
} Audit;

static void audit_free(Audit *audit) {
    pool_free(&audit->pool);
}

static otis_code build_side(Audit *audit, const otis_space *space, Side *side, otis_error *error) {
    side->size = (int32_t)space->size;
    ALLOCATE(&audit->pool, side->weights, space->size, error);
    long double sum = 0;
    for (int32_t i = 0; i < side->size; i++)
        sum += side->weights[i] = space->weights ? space->weights[i] : 1;
    for (int32_t i = 0; i < side->size; i++)
        side->weights[i] = (double)(side->weights[i] / sum);
    if (audit->settings->alpha < 1) {
        audit->feature_dim = features_dim(space, audit->settings);
        ALLOCATE(&audit->pool, side->features, space->size * audit->feature_dim, error);
        TRY(features_build(space, audit->settings, side->features, error));
    }
    if (audit->settings->alpha > 0) {
        ALLOCATE(&audit->pool, side->structure, space->size * space->size, error);
        TRY(structure_build(space, audit->settings, side->structure, error));
    }
    return OTIS_OK;
}

static bool entries_are_sound(const Audit *audit, Finding *finding) {
    for (int64_t k = 0; k < audit->plan.count; k++) {
        Entry entry = audit->plan.entries[k];
        if (entry.row < 0 || entry.row >= audit->x.size || entry.col < 0 ||
            entry.col >= audit->y.size || !(entry.mass >= 0 && entry.mass <= 1 + TOLERANCE)) {
            error_write(&finding->fault, "the plan has a mass of %g at (%d, %d)", entry.mass,
                        entry.row, entry.col);
            return false;
        }
    }
    return true;
}

/* A marginal may be off by a share of its own weight, and by the rounding of the weights to
 * whole units of flow. */
static otis_code check_marginal(Audit *audit, bool of_rows, Finding *finding, otis_error *error) {
    const Side *side = of_rows ? &audit->x : &audit->y;
    double *sums;
    ALLOCATE(&audit->pool, sums, side->size, error);
    for (const Entry *entry = audit->plan.entries; entry < audit->plan.entries + audit->plan.count;
         entry++)
        sums[of_rows ? entry->row : entry->col] += entry->mass;
    for (int32_t k = 0; k < side->size; k++) {
        double off = fabs(sums[k] - side->weights[k]);
        audit->misplaced += off;
        finding->deviations.marginals = MAX(finding->deviations.marginals, off);
        if (off > TOLERANCE * side->weights[k] + 1e-12)
            error_write(&finding->fault, "%s %d of the plan sums to %.12g, but its weight is %.12g",
                        of_rows ? "row" : "column", k, sums[k], side->weights[k]);
    }
    return OTIS_OK;
}

/* M_ij. For the cosine, the rows have length 1, and so 1 - <x, y> is |x - y|^2 / 2. */
static double feature_cost(const Audit *audit, int64_t i, int64_t j) {
    const otis_settings *settings = audit->settings;
    double unequal = 0;
    double absolute = 0;
    double squared = 0;
    for (int64_t k = 0; k < audit->feature_dim; k++) {
        double difference = audit->x.features[i * audit->feature_dim + k] -
                            audit->y.features[j * audit->feature_dim + k];
        unequal += difference != 0;
        absolute += fabs(difference);
        squared += difference * difference;
    }
    double costs[] = {[OTIS_COST_SQEUCLIDEAN] = squared,
                      [OTIS_COST_EUCLIDEAN] = sqrt(squared),
                      [OTIS_COST_CITYBLOCK] = absolute,
                      [OTIS_COST_COSINE] = squared / 2};
    return settings->use == OTIS_USE_LABELS ? unequal : costs[settings->cost];
}

/* sum_kl ((C_ik - D_jl)^2 + (C_ki - D_lj)^2) P_kl */
static double distortion(const Audit *audit, int64_t i, int64_t j) {
    const double *c = audit->x.structure;
    const double *d = audit->y.structure;
    int64_t n = audit->x.size;
    int64_t m = audit->y.size;
    double sum = 0;
    for (int64_t e = 0; c && e < audit->plan.count; e++) {
        Entry entry = audit->plan.entries[e];
        double out = c[i * n + entry.row] - d[j * m + entry.col];
        double in = c[entry.row * n + i] - d[entry.col * m + j];
        sum += (out * out + in * in) * entry.mass;
    }
    return sum;
}

/* The gradient is (1 - alpha) M + alpha distortion, and E(P) counts half of the second term. */
static otis_code evaluate(Audit *audit, const Poll *poll, otis_error *error) {
    double alpha = audit->settings->alpha;
    int64_t m = audit->y.size;
    ALLOCATE(&audit->pool, audit->gradient, audit->x.size * m, error);
    for (int64_t i = 0; i < audit->x.size; i++) {
        for (int64_t j = 0; j < m; j++)
            audit->gradient[i * m + j] =
                (1 - alpha) * feature_cost(audit, i, j) + alpha * distortion(audit, i, j);
        TRY(poll_caller(poll, error));
    }
    for (int64_t e = 0; e < audit->plan.count; e++) {
        Entry entry = audit->plan.entries[e];
        audit->linear += entry.mass * (1 - alpha) * feature_cost(audit, entry.row, entry.col);
        audit->largest = MAX(audit->largest, audit->gradient[entry.row * m + entry.col]);
        audit->score += entry.mass * audit->gradient[entry.row * m + entry.col];
    }
    audit->objective = (audit->linear + audit->score) / 2;
    return OTIS_OK;
}

/* a' C^2 a */
static double energy_of(const Side *side) {
    double sum = 0;
    const double *entry = side->structure;
    for (int32_t i = 0; entry && i < side->size; i++)
        for (int32_t k = 0; k < side->size; k++, entry++)
            sum += side->weights[i] * side->weights[k] * *entry * *entry;
    return sum;
}

static double share_of(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static otis_code check_gap(const Audit *audit, const otis_space *x, const otis_space *y,
                           const Poll *poll, Finding *finding, otis_error *error) {
    const otis_settings *settings = audit->settings;
    LinearProblem step = {audit->x.size, audit->y.size, x->weights, y->weights, audit->gradient};
    Optimum optimum;
    TRY(glpk_optimum(&step, poll, &optimum, error));
    double gap = audit->score - optimum.value;
    double energy = settings->alpha * (energy_of(&audit->x) + energy_of(&audit->y));
    /* The solver's own gradient is rounded by up to a few hundredths of its tolerance. And no two
     * programs round the weights alike: what mass that moves may travel through a whole plan. */
    double share = settings->alpha == 0 ? TOLERANCE : 1.05 * settings->tol + 10 * LEAST_TOL;
    double misplaced = (audit->misplaced + 4 * DBL_EPSILON) * MIN(step.rows, step.cols);
    double rounding =
        2 * LEAST_GAP_IN_ENERGY * energy + misplaced * MAX(audit->largest, optimum.largest_cost);
    finding->deviations.gap = fabs(gap) > rounding ? share_of(fabs(gap), audit->objective) : 0;
    if (fabs(gap) <= share * audit->objective + rounding)
        return OTIS_OK;
    if (settings->alpha == 0)
        error_write(&finding->fault, "the value is %.15g, but GLPK's optimum is %.15g",
                    audit->objective, optimum.value);
    else
        error_write(&finding->fault,
                    "it is marked as converged, but by GLPK its Frank-Wolfe gap is %.3g, which is "
                    "not within %g times its value of %.6g",
                    gap, settings->tol, audit->objective);
    return OTIS_OK;
}

otis_code audit_answer(const otis_space *x, const otis_space *y, const otis_settings *settings,
                       Answer answer, const Poll *poll, Finding *finding, otis_error *error) {
    *finding = (Finding){0};
    SCOPED(audit_free) Audit audit = {.settings = settings, .plan = answer.plan};
    TRY(build_side(&audit, x, &audit.x, error));
    TRY(build_side(&audit, y, &audit.y, error));
    if (!entries_are_sound(&audit, finding))
        return OTIS_OK;
    TRY(check_marginal(&audit, true, finding, error));
    TRY(check_marginal(&audit, false, finding, error));
    if (*finding->fault.message)
        return OTIS_OK;

    TRY(evaluate(&audit, poll, error));
    double off = fabs(answer.value - audit.objective);
    finding->deviations.value = share_of(off, audit.objective);
    if (!(off <= TOLERANCE * audit.objective)) {
        error_write(&finding->fault, "the value is %.15g, but the objective of its plan is %.15g",
                    answer.value, audit.objective);
        return OTIS_OK;
    }
    return answer.status == OTIS_CONVERGED ? check_gap(&audit, x, y, poll, finding, error)
                                           : OTIS_OK;
}
