#include "solvers/gromov/problem.h"

double problem_objective(const Problem *problem, Plan plan, double enough) {
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    double value = problem_linear_term(problem, plan);
    for (int64_t p = 0; p < plan.count && value < enough; p++) {
        const double *from_row = x->structure + plan.entries[p].row * padded(x->size);
        const double *from_col = y->structure + plan.entries[p].col * padded(y->size);
        double sum = 0;
        for (const Entry *other = plan.entries; other < plan.entries + plan.count; other++)
            sum += loss_of(problem->loss, from_row[other->row], from_col[other->col]) * other->mass;
        value += problem->alpha * plan.entries[p].mass * sum;
    }
    return value;
}

static double weighted_sum(const Prepared *space, const double *values) {
    double sum = 0;
    for (int32_t i = 0; i < space->size; i++)
        sum += space->weights[i] * values[i];
    return sum;
}

/* (1 - alpha) a' M b + energy - 2 alpha (a' C a) (b' D b) */
double problem_at_product(const Problem *problem) {
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    double value = problem_energy(problem) -
                   2 * problem->alpha * weighted_sum(x, x->reach) * weighted_sum(y, y->reach);
    for (int64_t i = 0; problem->cost && i < x->size; i++)
        value += x->weights[i] * weighted_sum(y, problem->cost + i * padded(y->size));
    return value;
}
