/* Runs a job on the threads of one rank. */
#pragma once

#include "framework/team.h"

enum { NO_UNIT = -1 };

typedef struct Scheduler Scheduler;

/* The link to other ranks. The scheduler makes one call at a time, from any of its threads. */
typedef struct {
    void *context;

    /* On the rank that deals the units: answers the requests that have come, by scheduler_trade,
     * and returns whether more will. On the others: calls scheduler_fail if the job has stopped. */
    bool (*listen)(void *context, Scheduler *scheduler);

    /* scheduler_trade at the rank that deals the units. NULL on that rank. */
    int64_t (*trade)(void *context, Scheduler *scheduler, int64_t unit, Buffer *output);
} Link;

/* Returns the first failure. `link` is NULL where there are no other ranks. */
otis_code scheduler_run(const Team *team, const Job *job, const Link *link, otis_error *error);

/* The rest is for a link, during its calls. */

/* Collects the output of `unit`, unless that is NO_UNIT, and deals the next unit or NO_UNIT. */
int64_t scheduler_trade(Scheduler *scheduler, int64_t unit, const Buffer *output);

/* Stops the job, if `code` is an error. The first failure is the one reported. */
void scheduler_fail(Scheduler *scheduler, otis_code code, const otis_error *error);

/* The first failure so far. */
otis_code scheduler_failure(const Scheduler *scheduler, otis_error *error);
