/* The best one-to-one matching of two tiny spaces of equal size and uniform weights. */
#pragma once

#include "solvers/gromov/problem.h"

enum { PERMUTATION_MAX_SIZE = 7 };

/* Row i goes to column matching[i]. By branch and bound. */
void best_permutation(const Problem *problem, int32_t matching[PERMUTATION_MAX_SIZE]);
