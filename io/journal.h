/* An append-only file of checksummed records. Whatever a crash or a full disk leaves at its end
 * fails its checksum, and so was never written. */
#pragma once

#include <pthread.h>

#include "core/memory.h"

/* Part of every fingerprint. Raise it with any change to the layout of a record, or to how a kept
 * job cuts its units or what they hold. */
enum { JOURNAL_FORMAT = 1 };

/* Where a record is. */
typedef struct {
    uint64_t stage; /* these two are its key */
    int64_t unit;
    int64_t unfinished; /* 1 if it holds only the beginning of the unit's output */
    int64_t offset;
    int64_t size;
} JournalPlace;

/* {0} is closed. */
typedef struct {
    const char *path;
    double sync_seconds;
    bool started;
    int descriptor; /* -1 until the first record */
    int failure;    /* an errno, after which nothing more is appended */
    int64_t size;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_t syncer;
    bool stopping;
} Journal;

/* Borrows `path`, which must not exist, and creates it only for the first record. A thread syncs
 * the file at this interval. */
void journal_start(Journal *journal, const char *path, double sync_seconds);

/* Fills the offset and the size of `place`. Several threads may call it at once. */
otis_code journal_append(Journal *journal, JournalPlace *place, const Buffer *bytes,
                         otis_error *error);

/* Has the thread sync now, without waiting for it. */
void journal_hasten(Journal *journal);

/* Waits until all records are on the disk. */
otis_code journal_sync(Journal *journal, otis_error *error);

void journal_close(Journal *journal);

/* Appends the JournalPlace of each record up to the first that is not whole. */
otis_code journal_list(const char *path, Buffer *places, otis_error *error);

otis_code journal_read(const char *path, JournalPlace place, Buffer *bytes, otis_error *error);
