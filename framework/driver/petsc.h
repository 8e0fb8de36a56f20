/* The adapter for PETSc. Linking it would slow the start of every command, so it is loaded at first
 * use. It is not thread-safe: one thread at a time may be in it. */
#pragma once

#include "framework/team.h"

/* Starts PETSc on the ranks of the team, unless it runs on them already. Collective. With no
 * launcher this also starts MPI, so the first call belongs on the thread that ends the program. */
otis_code petsc_start(const Team *team, otis_error *error);

/* Starts it only if PETSC_OPTIONS is set on some rank, for work that needs just the stages. */
otis_code petsc_start_if_asked(const Team *team, otis_error *error);

/* Ends the current stage of -log_view and begins the one of this name, or none for NULL. Does
 * nothing unless PETSc runs. Its ranks must all first name their stages in the same order. */
void petsc_stage(const char *name);

/* Prints what PETSC_OPTIONS asked for. ranks_stop calls it, before MPI ends. */
void petsc_stop(void);
