#include "cli/solve_save.h"

#include <string.h>

#include "framework/driver/ranks.h"

static otis_code name_inputs(const SolveInputs *inputs, Pool *pool, SolveFile *result,
                             otis_error *error) {
    for (int role = 0; role < ROLES; role++) {
        char *path = NULL;
        if (inputs->operands[role])
            TRY(operand_absolute(inputs->operands[role], pool, &path, error));
        result->inputs[role] = path;
        result->input_checksums[role] = inputs->checksums[role];
    }
    return OTIS_OK;
}

static otis_code begin(Invocation *invocation, const SolveInputs *inputs, double seconds,
                       SolveFile *result, Hdf5File **file, otis_error *error) {
    TRY(name_inputs(inputs, &invocation->pool, result, error));
    TRY(hdf5_create(invocation->output, invocation->overwrite, file, error));
    TRY(command_record(invocation, *file, SOLVE_FORMAT, seconds, error));
    TRY(solve_file_write(*file, result, error));
    return hdf5_hand_over(*file, error);
}

/* The entries of a sparse plan follow one another in the order of the ranks. */
static SolvePart part_of(const Team *team, const Task *task, const otis_plan *plan) {
    SolvePart part = {.rows = task->own};
    for (int rank = 0; rank < team->size; rank++) {
        int64_t count = plan->count;
        team_broadcast(team, &count, sizeof count, rank);
        part.first_entry += rank < team->rank ? count : 0;
        part.total_entries += count;
    }
    return part;
}

/* `file` is rank 0's. */
static otis_code fill_in(const Invocation *invocation, const Hdf5File *file,
                         const SolveFile *result, otis_error *error) {
    const Team *team = invocation->team;
    SCOPED(buffer_free) Buffer name = {0};
    const char *temporary = file ? hdf5_temporary_path(file) : "";
    TRY(team_agree(team, buffer_append(&name, temporary, (int64_t)strlen(temporary) + 1, error),
                   error));
    TRY(team_share(team, &name, error));
    TRY(team_agree(team, hdf5_check_joinable(invocation->output, name.data, error), error));
    SolveRows rows = solve_file_rows(result);
    return team_agree(team,
                      hdf5_write_together(invocation->output, name.data, ranks_communicator(team),
                                          rows.list, rows.count, error),
                      error);
}

otis_code solve_save(Invocation *invocation, const SolveInputs *inputs, const Task *task,
                     double seconds, SolveFile *result, otis_error *error) {
    const Team *team = invocation->team;
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    if (!task->spread) {
        TRY(begin(invocation, inputs, seconds, result, &file, error));
        return hdf5_commit(file, error);
    }
    SolvePart part = part_of(team, task, &result->solution.plan);
    SolveFile own = *result;
    own.part = &part;
    otis_code code =
        team->rank == 0 ? begin(invocation, inputs, seconds, &own, &file, error) : OTIS_OK;
    TRY(team_agree(team, code, error));
    TRY(fill_in(invocation, file, &own, error));
    return file ? hdf5_commit(file, error) : OTIS_OK;
}
