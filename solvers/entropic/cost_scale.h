/* The size of the differences between costs that shape a plan. */
#pragma once

#include "solvers/entropic/problem.h"

/* Collective. From a sample; 0 if that shows none. Neither potentials added to the costs nor huge
 * penalties among them change it much. */
double cost_scale(const Entropic *problem);
