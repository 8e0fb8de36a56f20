#include "solvers/entropic_gromov/mass.h"

#include <math.h>

#include "solvers/gromov/loss.h"

/* A mass on its way to 0 falls by this factor, until it is this share of the first. */
static const double FALL = 4;
static const double NEGLIGIBLE_SHARE = 1e-6;

double mass_at_first(const Objective *objective) {
    return sqrt(objective->totals[0]) * sqrt(objective->totals[1]);
}

void mass_impose(Objective *objective, double mass) {
    objective->linear_weight = 1 / (2 * mass);
    objective->quadratic_weight = 0.5;
}

/* The slope in m has the sign of log(m / free) + drag / m, which is least at m = drag. */
double mass_improve(const Objective *objective, double mass) {
    const Entropic *linear = &objective->problem->linear;
    const Terms *terms = &objective->terms;
    double stiffness = 2 * linear->rho + linear->eps;
    double h = linear->rho * (terms->misses[0] + terms->misses[1]) + terms->entropy -
               2 * (linear->rho + linear->eps) * log(mass_at_first(objective));
    double free = exp(-(terms->quadratic / 2 + h) / stiffness);
    double drag = terms->linear / (4 * stiffness);
    if (drag <= 0)
        return free;
    if (drag * M_E >= free || (mass < drag && log(mass / free) + drag / mass > 0))
        return mass > NEGLIGIBLE_SHARE * mass_at_first(objective) ? mass / FALL : 0;
    double loss = 0; /* log(free / m), which Newton's method reaches from below */
    for (;;) {
        double pull = drag / free * exp(loss);
        double next = loss + (pull - loss) / (1 - pull);
        if (!(next > loss && next < 1))
            return free * exp(-loss);
        loss = next;
    }
}

/* weight KL(p x p | a x a), given weight KL(p | a) for the two scaled to a mass of 1. */
static double product_divergence(double weight, double of_shapes, double mass, double total) {
    double gap = mass - total;
    return 2 * mass * (mass * of_shapes + weight * kl_of(mass, total, 0)) + weight * gap * gap;
}

void mass_scale_plan(const Objective *objective, double mass) {
    double *row_scale = objective->sinkhorn->rounding.plan.row_scale;
    for (int32_t i = 0; i < objective->problem->x.count; i++)
        row_scale[i] *= mass / objective->report.mass;
}

void mass_add_up(const Objective *objective, SinkhornReport *report) {
    const Entropic *linear = &objective->problem->linear;
    const Terms *terms = &objective->terms;
    double mass = report->mass;
    report->value = mass * (terms->linear + mass * terms->quadratic);
    for (int side = 0; side < 2; side++)
        report->value += product_divergence(linear->rho, linear->rho * terms->misses[side], mass,
                                            objective->totals[side]);
    report->regularised =
        report->value + product_divergence(linear->eps, terms->entropy, mass,
                                           objective->totals[0] * objective->totals[1]);
}
