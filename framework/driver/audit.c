#include "framework/driver/audit.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/features.h"
#include "core/memory.h"
#include "core/settings.h"
#include "core/structure.h"
#include "framework/comparison.h"
#include "framework/driver/audit_dense.h"
#include "framework/driver/audit_gaussian.h"
#include "framework/driver/glpk.h"

static const double TOLERANCE = 1e-9;

/* The loss of a regularised plan with more entries is not summed term by term. */
enum { MOST_NAIVE_ENTRIES = 4096 };

/* An entry of a row of the structure, and the weight of its column. */
typedef struct {
    double value;
    double mass;
} Atom;

typedef struct {
    int32_t size;
    double *weights; /* as given if the problem keeps them, else summing to 1 */
    double *features;
    double *structure;
    double largest; /* entry of that in size, among the points that count */
    Atom *sorted;   /* its rows, for TLB */
} Side;

typedef struct {
    const otis_settings *settings;
    MetricKind kind;
    double mass; /* of the plan */
    int64_t feature_dim;
    Side x;
    Side y;
    Plan plan;
    double *gradient;
    double linear;    /* the term of E(P) that is linear */
    double objective; /* E(P) */
    double score;     /* <gradient, P> */
    double largest;   /* entry of the gradient that the plan uses */
    double penalty;   /* for the marginals of an unbalanced problem */
    double misplaced; /* the errors of the marginals, summed */
    Pool pool;
} Audit;

static void audit_free(Audit *audit) {
    pool_free(&audit->pool);
}

static int compare_atoms(const void *left, const void *right) {
    const Atom *x = left;
    const Atom *y = right;
    return (x->value > y->value) - (x->value < y->value);
}

static otis_code sort_rows(Audit *audit, Side *side, otis_error *error) {
    int64_t size = side->size;
    ALLOCATE(&audit->pool, side->sorted, size * size, error);
    for (int64_t k = 0; k < size * size; k++)
        side->sorted[k] = (Atom){side->structure[k], side->weights[k % size]};
    for (int64_t i = 0; i < size; i++)
        qsort(side->sorted + i * size, size, sizeof(Atom), compare_atoms);
    return OTIS_OK;
}

static double largest_entry(const Audit *audit, const Side *side) {
    double largest = 0;
    for (int64_t i = 0; i < side->size; i++)
        for (int64_t k = 0; k < side->size; k++)
            if (audit->settings->semi_relaxed || (side->weights[i] > 0 && side->weights[k] > 0))
                largest = MAX(largest, fabs(side->structure[i * side->size + k]));
    return largest;
}

static otis_code build_side(Audit *audit, const otis_space *space, Side *side, otis_error *error) {
    side->size = (int32_t)space->size;
    ALLOCATE(&audit->pool, side->weights, space->size, error);
    long double sum = 0;
    for (int32_t i = 0; i < side->size; i++)
        sum += side->weights[i] = space->weights ? space->weights[i] : 1;
    if (settings_keep_weights(audit->settings) && space->weights)
        sum = 1;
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
        side->largest = largest_entry(audit, side);
        if (audit->kind == METRIC_BOUND)
            TRY(sort_rows(audit, side, error));
    }
    return OTIS_OK;
}

static bool entries_are_sound(const Audit *audit, Finding *finding) {
    double most = audit->settings->rho > 0 ? DBL_MAX : audit->mass * (1 + TOLERANCE);
    for (int64_t k = 0; k < audit->plan.count; k++) {
        Entry entry = audit->plan.entries[k];
        if (entry.row < 0 || entry.row >= audit->x.size || entry.col < 0 ||
            entry.col >= audit->y.size || !(entry.mass >= 0 && entry.mass <= most)) {
            error_write(&finding->fault, "the plan has a mass of %g at (%d, %d)", entry.mass,
                        entry.row, entry.col);
            return false;
        }
    }
    return true;
}

/* A marginal may be off by a share of its own weight, and by the rounding of the weights to
 * whole units of flow. That of a partial plan may also fall short. */
static otis_code check_marginal(Audit *audit, bool of_rows, Finding *finding, otis_error *error) {
    const Side *side = of_rows ? &audit->x : &audit->y;
    double *sums;
    ALLOCATE(&audit->pool, sums, side->size, error);
    for (const Entry *entry = audit->plan.entries; entry < audit->plan.entries + audit->plan.count;
         entry++)
        sums[of_rows ? entry->row : entry->col] += entry->mass;
    if (audit->settings->rho > 0) {
        audit->penalty += audit->settings->rho * audit_divergence(side->size, sums, side->weights,
                                                                  audit->settings->alpha > 0);
        return OTIS_OK;
    }
    for (int32_t k = 0; k < side->size; k++) {
        double excess = sums[k] - side->weights[k];
        double off = audit->settings->mass > 0 ? MAX(excess, 0) : fabs(excess);
        audit->misplaced += off;
        finding->deviations.marginals = MAX(finding->deviations.marginals, off / audit->mass);
        if (off > TOLERANCE * side->weights[k] + 1e-12 * audit->mass)
            error_write(&finding->fault, "%s %d of the plan sums to %.12g, but its weight is %.12g",
                        of_rows ? "row" : "column", k, sums[k], side->weights[k]);
    }
    return OTIS_OK;
}

static void check_mass(Audit *audit, Finding *finding) {
    long double sum = 0;
    for (int64_t k = 0; k < audit->plan.count; k++)
        sum += audit->plan.entries[k].mass;
    double off = fabs((double)sum - audit->mass);
    audit->misplaced += off;
    finding->deviations.marginals = MAX(finding->deviations.marginals, off / audit->mass);
    if (off > TOLERANCE * audit->mass)
        error_write(&finding->fault, "the plan moves %.12g, but --mass is %.12g", (double)sum,
                    audit->mass);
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

static double naive_loss(const Audit *audit, double c, double d) {
    if (audit->settings->loss == OTIS_LOSS_SQUARE)
        return (c - d) * (c - d);
    if (audit->settings->loss == OTIS_LOSS_ABSOLUTE || c == 0)
        return fabs(c - d);
    long double ratio = (long double)c / (d > 0 ? d : loss_zero(audit->x.largest));
    return fmax(0, (double)(c * logl(ratio) - c + d));
}

/* 1-D transport between row i of C and row j of D. */
static double cost_between_rows(const Audit *audit, int64_t i, int64_t j) {
    const Atom *c = audit->x.sorted + i * audit->x.size;
    const Atom *d = audit->y.sorted + j * audit->y.size;
    double sum = 0;
    long double sent = 0; /* by atom k, and received by atom l */
    long double received = 0;
    for (int32_t k = 0, l = 0; k < audit->x.size && l < audit->y.size;) {
        bool sends_all = c[k].mass - sent <= d[l].mass - received;
        long double moved = sends_all ? c[k].mass - sent : d[l].mass - received;
        sum += moved > 0 ? (double)moved * naive_loss(audit, c[k].value, d[l].value) : 0;
        sent = sends_all ? 0 : sent + moved;
        received = sends_all ? received + moved : 0;
        k += sends_all;
        l += !sends_all;
    }
    return sum;
}

static double linear_cost(const Audit *audit, int64_t i, int64_t j) {
    double alpha = audit->settings->alpha;
    return (1 - alpha) * feature_cost(audit, i, j) +
           (audit->x.sorted ? alpha * cost_between_rows(audit, i, j) : 0);
}

static bool is_linear(const Audit *audit) {
    return audit->settings->alpha == 0 || audit->kind == METRIC_BOUND;
}

/* sum_kl (L(C_ik, D_jl) + L(C_ki, D_lj)) P_kl */
static double distortion(const Audit *audit, int64_t i, int64_t j) {
    const double *c = audit->x.structure;
    const double *d = audit->y.structure;
    int64_t n = audit->x.size;
    int64_t m = audit->y.size;
    double sum = 0;
    for (int64_t e = 0; !is_linear(audit) && e < audit->plan.count; e++) {
        Entry entry = audit->plan.entries[e];
        double out = naive_loss(audit, c[i * n + entry.row], d[j * m + entry.col]);
        double in = naive_loss(audit, c[entry.row * n + i], d[entry.col * m + j]);
        sum += (out + in) * entry.mass;
    }
    return sum;
}

/* The gradient is the linear cost + alpha distortion, and E(P) counts half of the second term. */
static double naive_gradient(const Audit *audit, int64_t i, int64_t j) {
    return linear_cost(audit, i, j) + audit->settings->alpha * distortion(audit, i, j);
}

static otis_code fill_gradient(Audit *audit, const Poll *poll, otis_error *error) {
    int64_t m = audit->y.size;
    ALLOCATE(&audit->pool, audit->gradient, audit->x.size * m, error);
    for (int64_t i = 0; i < audit->x.size; i++) {
        for (int64_t j = 0; j < m; j++)
            audit->gradient[i * m + j] = naive_gradient(audit, i, j);
        TRY(poll_caller(poll, error));
    }
    return OTIS_OK;
}

static otis_code evaluate_by_products(Audit *audit, const Poll *poll, otis_error *error) {
    double loss;
    TRY(audit_square_loss((SquareMatrix){audit->x.size, audit->x.structure},
                          (SquareMatrix){audit->y.size, audit->y.structure}, audit->plan, poll,
                          &loss, error));
    for (const Entry *entry = audit->plan.entries; entry < audit->plan.entries + audit->plan.count;
         entry++)
        audit->linear += entry->mass * linear_cost(audit, entry->row, entry->col);
    audit->objective = audit->linear + audit->settings->alpha * loss + audit->penalty;
    return OTIS_OK;
}

static otis_code evaluate(Audit *audit, const Poll *poll, otis_error *error) {
    if (is_regularised(audit->settings) && !is_linear(audit) &&
        audit->settings->loss == OTIS_LOSS_SQUARE && audit->plan.count > MOST_NAIVE_ENTRIES)
        return evaluate_by_products(audit, poll, error);
    for (int64_t e = 0; e < audit->plan.count; e++) {
        Entry entry = audit->plan.entries[e];
        double gradient = naive_gradient(audit, entry.row, entry.col);
        audit->linear += entry.mass * linear_cost(audit, entry.row, entry.col);
        audit->largest = MAX(audit->largest, gradient);
        audit->score += entry.mass * gradient;
        TRY(poll_caller(poll, error));
    }
    audit->objective = (audit->linear + audit->score) / 2 + audit->penalty;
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

/* The size of the terms that cancel in the solver's sums. */
static double energy_of_problem(const Audit *audit) {
    const otis_settings *settings = audit->settings;
    if (!is_linear(audit) && settings->loss == OTIS_LOSS_SQUARE && settings->mass == 0 &&
        !settings->semi_relaxed)
        return settings->alpha * (energy_of(&audit->x) + energy_of(&audit->y));
    return settings->alpha * audit->mass *
           loss_energy(settings->loss, audit->x.largest, audit->y.largest) * audit->mass;
}

/* What the costs may be off by in all: TLB's by the rounding of the weights, KL's by that of the
 * logarithm here, and those of a dense plan by that of its products. */
static double doubt_of_costs(const Audit *audit) {
    double share = is_regularised(audit->settings)         ? 64 * DBL_EPSILON
                   : audit->kind == METRIC_BOUND           ? 16 * DBL_EPSILON
                   : audit->settings->loss == OTIS_LOSS_KL ? (double)LDBL_EPSILON
                                                           : 0;
    return share * energy_of_problem(audit);
}

static double share_of(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static otis_code check_gap(const Audit *audit, const otis_space *x, const otis_space *y,
                           const Poll *poll, Finding *finding, otis_error *error) {
    const otis_settings *settings = audit->settings;
    LinearProblem step = {audit->x.size, audit->y.size, x->weights, y->weights, audit->gradient};
    Optimum optimum;
    TRY(glpk_variant_optimum(&step, settings->mass, settings->semi_relaxed, poll, &optimum, error));
    double gap = audit->score - optimum.value;
    bool absolute = settings->loss == OTIS_LOSS_ABSOLUTE && !is_linear(audit);
    double least = (absolute ? LEAST_TOL : LEAST_GAP_IN_ENERGY) * energy_of_problem(audit);
    /* The solver's own gradient is rounded by up to a few hundredths of its tolerance. And no two
     * programs round the weights alike: what mass that moves may travel through a whole plan. */
    double tol = isnan(settings->tol) ? USUAL_GAP : settings->tol;
    double share = is_linear(audit) ? TOLERANCE : 1.05 * tol + 10 * LEAST_TOL;
    double misplaced =
        (audit->misplaced + 4 * DBL_EPSILON * audit->mass) * MIN(step.rows, step.cols);
    double rounding =
        2 * least + doubt_of_costs(audit) + misplaced * MAX(audit->largest, optimum.largest_cost);
    finding->deviations.gap = fabs(gap) > rounding ? share_of(fabs(gap), audit->objective) : 0;
    if (fabs(gap) <= share * audit->objective + rounding)
        return OTIS_OK;
    if (is_linear(audit))
        error_write(&finding->fault, "the value is %.15g, but GLPK's optimum is %.15g",
                    audit->objective, optimum.value);
    else
        error_write(&finding->fault,
                    "it is marked as converged, but by GLPK its Frank-Wolfe gap is %.3g, which is "
                    "not within %g times its value of %.6g",
                    gap, tol, audit->objective);
    return OTIS_OK;
}

static otis_code check_closed_form(const Audit *audit, double value, const Poll *poll,
                                   Finding *finding, otis_error *error) {
    WeightedPoints x = {audit->x.size, audit->x.weights, audit->x.features};
    WeightedPoints y = {audit->y.size, audit->y.weights, audit->y.features};
    double expected;
    double doubt;
    TRY(audit_gaussian(x, y, audit->feature_dim, poll, &expected, &doubt, error));
    finding->deviations.value = share_of(fabs(value - expected), MAX(expected, doubt));
    if (!(value >= 0 && fabs(value - expected) <= TOLERANCE * expected + doubt))
        error_write(&finding->fault, "the value is %.15g, but the closed form gives %.15g", value,
                    expected);
    return OTIS_OK;
}

otis_code audit_answer(const otis_space *x, const otis_space *y, const otis_settings *settings,
                       Answer answer, const Poll *poll, Finding *finding, otis_error *error) {
    *finding = (Finding){0};
    const Metric *metric;
    TRY(metric_find(settings->metric, &metric, error));
    SCOPED(audit_free)
    Audit audit = {settings, metric->kind, settings->mass > 0 ? settings->mass : 1,
                   .plan = answer.plan};
    TRY(build_side(&audit, x, &audit.x, error));
    TRY(build_side(&audit, y, &audit.y, error));
    if (audit.kind == METRIC_MOMENTS)
        return check_closed_form(&audit, answer.value, poll, finding, error);
    if (!entries_are_sound(&audit, finding))
        return OTIS_OK;
    TRY(check_marginal(&audit, true, finding, error));
    if (!settings->semi_relaxed)
        TRY(check_marginal(&audit, false, finding, error));
    if (settings->mass > 0)
        check_mass(&audit, finding);
    if (*finding->fault.message || audit.kind == METRIC_DIVERGENCE)
        return OTIS_OK;

    TRY(evaluate(&audit, poll, error));
    double off = fabs(answer.value - audit.objective);
    finding->deviations.value = share_of(off, audit.objective);
    if (!(off <= TOLERANCE * audit.objective + doubt_of_costs(&audit))) {
        error_write(&finding->fault, "the value is %.15g, but the objective of its plan is %.15g",
                    answer.value, audit.objective);
        return OTIS_OK;
    }
    if (answer.status != OTIS_CONVERGED || is_regularised(settings))
        return OTIS_OK;
    TRY(fill_gradient(&audit, poll, error));
    return check_gap(&audit, x, y, poll, finding, error);
}
