/* The adapter for MPI: a team of the ranks that a launcher started. */
#pragma once

#include "framework/team.h"

/* Starts MPI if the process runs under mpirun or srun, and otherwise makes a team of threads. Call
 * ranks_stop even after a failure. */
otis_code ranks_start(Team *team, otis_error *error);
void ranks_stop(Team *team);

/* Prints the error and ends every rank, for one that the others cannot be told of. */
void ranks_abort(const otis_error *error);

/* The team's communicator, for a library that speaks MPI itself, as MPI_Comm_c2f gives it. With no
 * launcher, this starts MPI for the one process. */
int ranks_communicator(const Team *team);

const char *ranks_mpi_version(void);
