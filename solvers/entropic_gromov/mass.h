/* Unbalanced GW (Sejourne, Vialard and Peyre 2021), fused as by Thual and others (2022). Each KL
 * term is between the products of measures with themselves:
 *
 *     E(P) + rho KL(p x p | a x a) + rho KL(q x q | b x b) + eps KL(P x P | ab' x ab'),
 *
 * with p = P 1 and q = P' 1. For P = m X with X of mass 1, that is a constant plus
 *
 *     m linear + m^2 (quadratic + 2 h + (2 rho + eps) (2 log m - 1)),
 *
 * where h = rho KL(X 1 | a) + rho KL(X' 1 | b) + eps KL(X | a b'), without the KL's terms of mass.
 * So X minimises linear / 2m + quadratic / 2 + h, by Sinkhorn steps with soft margins, and m solves
 * an equation in one unknown. The two take turns. */
#pragma once

#include "solvers/entropic_gromov/objective.h"

/* The geometric mean of the totals, which is the best mass for a large rho. */
double mass_at_first(const Objective *objective);

/* Makes the objective that of X, for this mass. */
void mass_impose(Objective *objective, double mass);

/* A better mass for the last X: the nearest local minimum, or a step towards 0 if that is at 0. */
double mass_improve(const Objective *objective, double mass);

/* Makes the plan in the Sinkhorn m X. */
void mass_scale_plan(const Objective *objective, double mass);

/* Sets the report's two values, for its mass and the last X. */
void mass_add_up(const Objective *objective, SinkhornReport *report);
