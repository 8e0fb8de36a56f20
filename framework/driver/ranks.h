/* The adapter for MPI: a team of the ranks that a launcher started. */
#pragma once

#include "framework/team.h"

/* Starts MPI if the process runs under mpirun or srun, and otherwise makes a team of threads. Call
 * ranks_stop even after a failure. */
otis_code ranks_start(Team *team, otis_error *error);
void ranks_stop(Team *team);

const char *ranks_mpi_version(void);
