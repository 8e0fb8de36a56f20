/* The rows of the table in solvers/entropic/regularised.c. Each has a file of its name. */
#pragma once

#include "solvers/regularised/search.h"

otis_code badmm_solve(Search *search, SinkhornReport *report, otis_error *error);
otis_code proximal_solve(Search *search, SinkhornReport *report, otis_error *error);
otis_code sag_solve(Search *search, SinkhornReport *report, otis_error *error);
otis_code sgd_solve(Search *search, SinkhornReport *report, otis_error *error);
otis_code lbfgs_solve(Search *search, SinkhornReport *report, otis_error *error);
otis_code quadratic_solve(Search *search, SinkhornReport *report, otis_error *error);
