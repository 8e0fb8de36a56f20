#include "framework/team.h"

#include <omp.h>
#include <string.h>
#include <sys/mman.h>

#include "framework/scheduler.h"

otis_code team_of_threads(int64_t threads, Team *team, otis_error *error) {
    REQUIRE(threads >= 0 && threads <= TEAM_MAX_THREADS, error,
            "--threads is %lld, outside 0 to %d", (long long)threads, TEAM_MAX_THREADS);
    /* OpenMP counts the cores in the affinity mask, unless OMP_NUM_THREADS says otherwise. */
    *team = (Team){.size = 1, .threads = threads > 0 ? (int)threads : omp_get_max_threads()};
    return kernels_select(&team->kernels, error);
}

Team team_local(const Team *team) {
    return (Team){.size = 1,
                  .threads = team->threads,
                  .kernels = team->kernels,
                  .minimizer = team->minimizer,
                  .stop = team->stop};
}

otis_code team_map(const Team *team, const Job *job, otis_error *error) {
    if (job->kept && team->keeper)
        return team->keeper->map(team, job, error);
    if (team->ranks)
        return team->ranks->map(team, job, error);
    return scheduler_run(team, job, NULL, error);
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

void team_pass(const Team *team, void *bytes, int64_t size, int from, int to) {
    if (from != to)
        team->ranks->pass(team, bytes, size, from, to);
}

void team_sum(const Team *team, double *values, int64_t count) {
    if (team->ranks)
        team->ranks->sum(team, values, count);
}

void team_max(const Team *team, double *values, int64_t count) {
    if (team->ranks)
        team->ranks->max(team, values, count);
}

otis_code team_share(const Team *team, Buffer *buffer, otis_error *error) {
    int64_t size = buffer->size;
    team_broadcast(team, &size, sizeof size, 0);
    TRY(team_agree(team, buffer_resize(buffer, size, error), error));
    team_broadcast(team, buffer->data, size, 0);
    return OTIS_OK;
}

otis_code team_allocate_block(const Team *team, int64_t size, NodeBlock *block, otis_error *error) {
    *block = (NodeBlock){.size = size, .sharers = 1};
    TRY(team_agree(team, memory_require((double)size, error), error));
    if (team->ranks && size > 0)
        team->ranks->share_memory(team, block);
    otis_code code = block->mapped
                         ? OTIS_OK
                         : pool_allocate(&block->pool, (void *)&block->bytes, size, 1, error);
    return team_agree(team, code, error);
}

otis_code team_share_block(const Team *team, const Buffer *buffer, NodeBlock *block,
                           otis_error *error) {
    const int64_t most = 4 << 20;
    int64_t size = buffer->size;
    team_broadcast(team, &size, sizeof size, 0);
    TRY(team_allocate_block(team, size, block, error));
    SCOPED(buffer_free) Buffer piece = {0};
    TRY(team_agree(team, buffer_resize(&piece, MIN(size, most), error), error));
    for (int64_t at = 0; at < size; at += most) {
        char *bytes = team->rank == 0 ? (char *)buffer->data + at : piece.data;
        team_broadcast(team, bytes, MIN(size - at, most), 0);
        if (block->place == 0)
            memcpy(block->bytes + at, bytes, MIN(size - at, most));
    }
    return team_agree(team, OTIS_OK, error);
}

void node_block_free(NodeBlock *block) {
    if (block->mapped)
        munmap(block->bytes, block->size);
    pool_free(&block->pool);
    *block = (NodeBlock){0};
}
