#include "framework/team.h"

#include <omp.h>

#include "framework/scheduler.h"

otis_code team_of_threads(int64_t threads, Team *team, otis_error *error) {
    REQUIRE(threads >= 0 && threads <= TEAM_MAX_THREADS, error,
            "--threads is %lld, outside 0 to %d", (long long)threads, TEAM_MAX_THREADS);
    /* OpenMP counts the cores in the affinity mask, unless OMP_NUM_THREADS says otherwise. */
    *team = (Team){.size = 1, .threads = threads > 0 ? (int)threads : omp_get_max_threads()};
    return kernels_select(&team->kernels, error);
}

Team team_local(const Team *team) {
    return (Team){.size = 1, .threads = team->threads, .kernels = team->kernels};
}

otis_code team_map(const Team *team, const Job *job, otis_error *error) {
    if (team->ranks)
        return team->ranks->map(team, job, error);
    return scheduler_run(job, team->threads, NULL, error);
}

otis_code team_first_failure(const Team *team, otis_code code, otis_error *error) {
    if (!team->ranks)
        return code;
    int first = team->ranks->lowest(team, code == OTIS_OK ? team->size : team->rank);
    if (first == team->size)
        return OTIS_OK;
    team_broadcast(team, &code, sizeof code, first);
    team_broadcast(team, error, sizeof *error, first);
    return code;
}

void team_broadcast(const Team *team, void *bytes, int64_t size, int root) {
    if (team->ranks)
        team->ranks->broadcast(team, bytes, size, root);
}

otis_code team_share(const Team *team, Buffer *buffer, otis_error *error) {
    int64_t size = buffer->size;
    team_broadcast(team, &size, sizeof size, 0);
    TRY(team_agree(team, buffer_resize(buffer, size, error), error));
    team_broadcast(team, buffer->data, size, 0);
    return OTIS_OK;
}
