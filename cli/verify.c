/* otis verify: checks a result by means that owe nothing to the solvers. */
#include "cli/verify.h"

#include <string.h>

#define FIELD(name) offsetof(VerifyOptions, name)

static const Option VERIFY_OPTIONS[] = {
    {"sample", OPTION_INTEGER, FIELD(sample_size), "the number of pairs to check", .max = 0x1p63},
    {"all", OPTION_FLAG, FIELD(all), .help = "check every pair"},
    {"seed", OPTION_INTEGER, FIELD(seed), "picks the sample", .max = 0x1p63},
    {"data", OPTION_TEXT, FIELD(moved[ROLE_A]), .help = "where the input is now"},
    {"other", OPTION_TEXT, FIELD(moved[ROLE_B]), .help = "where the second one is now"},
    {"cost-matrix", OPTION_TEXT, FIELD(moved[ROLE_COST]),
     .help = "where the costs of solve are now"},
    {"weights-a", OPTION_TEXT, FIELD(moved[ROLE_WEIGHTS_A]), .help = "where its weights are now"},
    {"weights-b", OPTION_TEXT, FIELD(moved[ROLE_WEIGHTS_B]), .help = "likewise"},
    {0},
};

otis_code verify_checksum(const Invocation *invocation, const char *operand, ChecksumText found,
                          ChecksumText recorded, otis_error *error) {
    REQUIRE(strcmp(found.text, recorded.text) == 0, error,
            "%s: differs from the input that %s was computed from", operand,
            invocation->operands[0]);
    return OTIS_OK;
}

static otis_code open_result(Invocation *invocation, Hdf5File **file, bool *of_solve,
                             otis_error *error) {
    const char *format = "";
    TRY(hdf5_open(invocation->operands[0], file, error));
    if (hdf5_has(*file, "format"))
        TRY(hdf5_read_text(*file, "format", &invocation->pool, &format, error));
    *of_solve = strcmp(format, SOLVE_FORMAT) == 0;
    return OTIS_OK;
}

static otis_code run_verify(Invocation *invocation, otis_error *error) {
    const Team *team = invocation->team;
    VerifyOptions options = {.sample_size = 100};
    TRY(command_parse(invocation, &(OptionGroup){VERIFY_OPTIONS, &options}, 1, error));
    if (invocation->helped)
        return OTIS_OK;
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    bool of_solve = false;
    TRY(team_agree(
        team, team->rank == 0 ? open_result(invocation, &file, &of_solve, error) : OTIS_OK, error));
    team_broadcast(team, &of_solve, sizeof of_solve, 0);
    command_listen_for_stop(invocation, invocation->team);
    return (of_solve ? verify_solve : verify_pairwise)(invocation, file, &options, error);
}

const Command VERIFY_COMMAND = {
    .name = "verify",
    .operands = "RESULT.h5",
    .summary = "Check a result against naive sums, its dual certificate and GLPK",
    .example = "mpirun -n 2 otis verify mutag.h5 --sample 1000",
    .min_operands = 1,
    .max_operands = 1,
    .distributed = true,
    .run = run_verify,
    .resumable = true,
};
