#include "framework/scheduler.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "core/clock.h"

/* A rank that asks for work waits half of the first interval, on average. */
static const double LISTEN_SECONDS = 10e-6;
static const double TICK_SECONDS = 10e-3;

struct Scheduler {
    const Job *job;
    const Link *link;
    const _Atomic int *stop;
    pthread_mutex_t lock; /* guards what follows, the link, `collect` and `tick` */
    int64_t next_unit;
    _Atomic otis_code code;
    otis_error error;
    _Atomic int busy_threads;
};

typedef struct {
    Scheduler *scheduler;
    int thread;
    double next_listen;
    double next_tick;
} Worker;

void scheduler_fail(Scheduler *scheduler, otis_code code, const otis_error *error) {
    if (code == OTIS_OK || scheduler->code != OTIS_OK)
        return;
    scheduler->error = *error;
    scheduler->code = code;
}

otis_code scheduler_failure(const Scheduler *scheduler, otis_error *error) {
    if (scheduler->code != OTIS_OK && error)
        *error = scheduler->error;
    return scheduler->code;
}

int64_t scheduler_trade(Scheduler *scheduler, int64_t unit, const Buffer *output) {
    const Job *job = scheduler->job;
    if (unit != NO_UNIT && job->collect && scheduler->code == OTIS_OK) {
        otis_error error;
        scheduler_fail(scheduler, job->collect(job->context, unit, output, &error), &error);
    }
    bool more = scheduler->code == OTIS_OK && scheduler->next_unit < job->units;
    return more ? scheduler->next_unit++ : NO_UNIT;
}

static bool deals(const Scheduler *scheduler) {
    return !scheduler->link || !scheduler->link->trade;
}

static bool ticks(const Worker *worker) {
    return worker->thread == 0 && worker->scheduler->job->tick && deals(worker->scheduler);
}

/* Under the lock. Returns whether other ranks are still at work. */
static bool attend(Worker *worker, double now) {
    Scheduler *scheduler = worker->scheduler;
    if (ticks(worker) && now >= worker->next_tick && scheduler->code == OTIS_OK) {
        worker->next_tick = now + TICK_SECONDS;
        otis_error error;
        Poll poll = {scheduler->job->tick, scheduler->job->context};
        scheduler_fail(scheduler, poll_caller(&poll, &error), &error);
    }
    worker->next_listen = now + (deals(scheduler) ? LISTEN_SECONDS : TICK_SECONDS);
    return scheduler->link && scheduler->link->listen(scheduler->link->context, scheduler);
}

static bool go_on(void *context) {
    Worker *worker = context;
    Scheduler *scheduler = worker->scheduler;
    if (scheduler->link || ticks(worker)) {
        double now = clock_seconds();
        double due = scheduler->link ? worker->next_listen : worker->next_tick;
        if (now >= due && pthread_mutex_trylock(&scheduler->lock) == 0) {
            attend(worker, now);
            pthread_mutex_unlock(&scheduler->lock);
        }
    }
    return scheduler->code == OTIS_OK && !(scheduler->stop && *scheduler->stop);
}

static void work(Worker *worker) {
    Scheduler *scheduler = worker->scheduler;
    const Job *job = scheduler->job;
    const Link *link = scheduler->link;
    Poll poll = {go_on, worker};
    SCOPED(buffer_free) Buffer output = {0};
    otis_code code = OTIS_OK;
    otis_error error;
    for (int64_t unit = NO_UNIT;;) {
        pthread_mutex_lock(&scheduler->lock);
        scheduler_fail(scheduler, code, &error);
        unit = deals(scheduler) ? scheduler_trade(scheduler, unit, &output)
                                : link->trade(link->context, scheduler, unit, &output);
        pthread_mutex_unlock(&scheduler->lock);
        if (unit == NO_UNIT)
            return;
        output.size = 0;
        code = poll_caller(&poll, &error);
        if (code == OTIS_OK)
            code = job->run(job->context, unit, worker->thread, &poll, &output, &error);
    }
}

/* The first thread, out of work, attends to the caller and the other ranks until all are done. It
 * spins at first, since most waits are short, and then gives up its core. */
static void wait_for_others(Worker *worker) {
    Scheduler *scheduler = worker->scheduler;
    double start = clock_seconds();
    for (bool waiting = true; waiting;) {
        double now = clock_seconds();
        waiting = scheduler->busy_threads > 0;
        pthread_mutex_lock(&scheduler->lock);
        waiting |= attend(worker, now);
        pthread_mutex_unlock(&scheduler->lock);
        if (now - start < TICK_SECONDS)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
}

otis_code scheduler_run(const Team *team, const Job *job, const Link *link, otis_error *error) {
    Scheduler scheduler = {
        .job = job, .link = link, .stop = team->stop, .lock = PTHREAD_MUTEX_INITIALIZER};
    int threads = (int)MAX(1, MIN(team->threads, job->units));
#pragma omp parallel num_threads(threads) if (threads > 1)
    {
        Worker worker = {.scheduler = &scheduler, .thread = omp_get_thread_num()};
#pragma omp single
        scheduler.busy_threads = omp_get_num_threads();
        work(&worker);
        scheduler.busy_threads--;
        if (worker.thread == 0 && (link || job->tick))
            wait_for_others(&worker);
    }
    return scheduler_failure(&scheduler, error);
}
