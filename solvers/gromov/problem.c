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
