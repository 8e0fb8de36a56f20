/* The driver: finds the command, runs it, and reports how it ended. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "framework/driver/ranks.h"
#include "framework/driver/tao.h"

static const Command *const COMMANDS[] = {&SOLVE_COMMAND,    &PAIRWISE_COMMAND, &VERIFY_COMMAND,
                                          &IMPORT_COMMAND,   &GENERATE_COMMAND, &INFO_COMMAND,
                                          &CLASSIFY_COMMAND, &SWEEP_COMMAND,    &COMPARE_COMMAND};

const Command *command_find(const char *name) {
    for (int k = 0; k < COUNT_OF(COMMANDS); k++)
        if (strcmp(name, COMMANDS[k]->name) == 0)
            return COMMANDS[k];
    return NULL;
}

static void print_overview(void) {
    printf("Usage: otis COMMAND [OPERAND...] [OPTION...]\n"
           "Optimal transport on incomparable spaces, on one machine or under mpirun or srun.\n\n"
           "Commands:\n");
    for (int k = 0; k < COUNT_OF(COMMANDS); k++)
        printf("  %-10s %s\n", COMMANDS[k]->name, COMMANDS[k]->summary);
    printf("\n'otis COMMAND --help' lists a command's options, and 'otis --version' the versions.\n"
           "\nExample:\n  %s\n",
           PAIRWISE_COMMAND.example);
}

static void print_version(const Team *team) {
    printf("otis %s\nHDF5: %s\nMPI: %s\ninstruction set: %s\n", OTIS_VERSION, hdf5_version(),
           ranks_mpi_version(), team->kernels->name);
}

static otis_code run_command(Invocation *invocation, otis_error *error) {
    REQUIRE(invocation->argc > 0, error, "a command is needed; see 'otis --help'");
    const char *name = invocation->argv[0];
    bool first_rank = invocation->team->rank == 0;
    invocation->command = command_find(name);
    if (invocation->command)
        return command_run(invocation, error);
    bool help = strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0;
    bool version = strcmp(name, "--version") == 0;
    REQUIRE(help || version, error, "'%s' is not a command; see 'otis --help'", name);
    if (first_rank && help)
        print_overview();
    if (first_rank && version)
        print_version(invocation->team);
    return OTIS_OK;
}

/* Collective: every rank returns the same exit status. */
static int run(Team *team, int argc, const char **argv, otis_error *error) {
    Invocation invocation = {.argc = argc, .argv = argv, .team = team, .checkpoint_every = 30};
    otis_code code = run_command(&invocation, error);
    pool_free(&invocation.pool);
    if ((fflush(stdout) != 0 || ferror(stdout)) && code == OTIS_OK)
        code = ERROR(error, OTIS_FAILED, "cannot write to standard output: %s", strerror(errno));
    code = team_agree(team, code, error);
    if (code != OTIS_OK)
        return (int)code;
    team_broadcast(team, &invocation.not_converged, sizeof invocation.not_converged, 0);
    return invocation.not_converged ? EXIT_NOT_CONVERGED : 0;
}

int main(int argc, char **argv) {
    memory_prepare_heap();
    /* A file over its size limit is then a failed write, which is cleaned up and reported. */
    signal(SIGXFSZ, SIG_IGN);
    hdf5_start();

    Team team = {0};
    otis_error error = {""};
    int status = (int)ranks_start(&team, &error);
    team.minimizer = &TAO_MINIMIZER;
    if (status == 0)
        status = run(&team, argc - 1, (const char **)argv + 1, &error);
    /* Before MPI stops: a launcher kills the other ranks as soon as one has exited in error. */
    if (status != 0 && status != EXIT_NOT_CONVERGED && team.rank == 0)
        fprintf(stderr, "otis: %s\n", error.message);
    ranks_stop(&team);
    return status;
}
