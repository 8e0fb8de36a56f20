/* A team is threads, or ranks and their threads. Parallel code sees only this interface. Every
 * function that takes a team is collective: each rank calls it, and gets the same code back. */
#pragma once

#include "core/memory.h"
#include "core/poll.h"
#include "io/portion.h"
#include "solvers/kernels/kernels.h"

enum { TEAM_MAX_THREADS = 4096 };

/* Work cut into units, which are handed out in order to whichever thread is free. */
typedef struct {
    int64_t units;
    void *context;

    /* Does one unit, appending its result to `output`. `thread` counts within the rank. Long work
     * calls `poll` often, since rank 0 serves the other ranks from there. */
    otis_code (*run)(void *context, int64_t unit, int thread, const Poll *poll, Buffer *output,
                     otis_error *error);

    /* Takes the result of a unit, on rank 0, one at a time and in any order. May be NULL. */
    otis_code (*collect)(void *context, int64_t unit, const Buffer *output, otis_error *error);

    /* Called on rank 0's first thread, about a hundred times a second and never during `collect`.
     * Returning false stops the job. May be NULL. */
    bool (*tick)(void *context);

    /* Whether the team's keeper, if it has one, keeps each output for later runs. An output must
     * then depend on its unit alone, and hold no pointer. */
    bool kept;
    bool stays; /* a kept output stays with the keeper, and `collect` gets no bytes */

    /* Whether a long unit is kept in part too. `run` may then find in `output` what that held at
     * some poll of an earlier run, and must go on from there. */
    bool continues;
} Job;

typedef struct Team Team;

/* Zeroed, aligned bytes of which a node holds one copy. {0} is empty. */
typedef struct {
    char *bytes;
    int64_t size;
    int sharers; /* the ranks that see this copy */
    int place;   /* of this rank among them */
    bool mapped;
    Pool pool;
} NodeBlock;

/* How ranks talk to each other. Only the driver has any. */
typedef struct {
    otis_code (*map)(const Team *team, const Job *job, otis_error *error);
    void (*broadcast)(const Team *team, void *bytes, int64_t size, int root);
    void (*pass)(const Team *team, void *bytes, int64_t size, int from, int to);
    int (*lowest)(const Team *team, int value);
    void (*sum)(const Team *team, double *values, int64_t count);
    void (*max)(const Team *team, double *values, int64_t count);
    void (*share_memory)(const Team *team, NodeBlock *block);
} Ranks;

/* Runs a job with the outputs of earlier runs. Only the driver has one. */
typedef struct {
    otis_code (*map)(const Team *team, const Job *job, otis_error *error);
} Keeper;

struct Team {
    int rank;
    int size;                          /* ranks */
    int threads;                       /* of this rank */
    const Kernels *kernels;            /* the same instruction set on every rank */
    const Ranks *ranks;                /* NULL in a team of threads */
    const Keeper *keeper;              /* may be NULL */
    const struct Minimizer *minimizer; /* of smooth functions; only the driver has one */
    const _Atomic int *stop; /* once this is not 0, jobs end with OTIS_STOPPED; may be NULL */
};

/* A team of `threads` threads, or of every core that the process may use for 0. */
otis_code team_of_threads(int64_t threads, Team *team, otis_error *error);

/* The threads of this rank alone. */
Team team_local(const Team *team);

/* This rank's part of a problem that is spread by rows. */
static inline Portion team_portion(const Team *team) {
    return (Portion){team->rank, team->size};
}

/* Runs a job. A failure on any rank stops all. */
otis_code team_map(const Team *team, const Job *job, otis_error *error);

/* Gives every rank the code and the message of the lowest rank that failed. */
otis_code team_first_failure(const Team *team, otis_code code, otis_error *error);

/* The same, spelled so that a static analyser sees that a rank's own failure is never lost. */
static inline otis_code team_agree(const Team *team, otis_code code, otis_error *error) {
    otis_code first = team_first_failure(team, code, error);
    return first != OTIS_OK ? first : code;
}

void team_broadcast(const Team *team, void *bytes, int64_t size, int root);

/* Copies the bytes of one rank into those of another. Only these two need to call it. */
void team_pass(const Team *team, void *bytes, int64_t size, int from, int to);

/* Replaces each value by its sum, or its maximum, over the ranks. All get the same bits. */
void team_sum(const Team *team, double *values, int64_t count);
void team_max(const Team *team, double *values, int64_t count);

/* Gives every rank the content of rank 0's buffer. */
otis_code team_share(const Team *team, Buffer *buffer, otis_error *error);

/* What one sharer writes, the others may read after the next team_agree. Where memory cannot be
 * shared, each rank gets a copy of its own. */
otis_code team_allocate_block(const Team *team, int64_t size, NodeBlock *block, otis_error *error);

/* Gives every node a block with the content of rank 0's buffer. */
otis_code team_share_block(const Team *team, const Buffer *buffer, NodeBlock *block,
                           otis_error *error);

/* Not collective. */
void node_block_free(NodeBlock *block);
