/* The adapter for PETSc's TAO: its L-BFGS, on one process. It starts PETSc at first use. */
#pragma once

#include "solvers/entropic/minimizer.h"

extern const Minimizer TAO_MINIMIZER;
