#include "io/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/hash.h"
#include "io/descriptor.h"

/* It comes before the bytes of each record. */
typedef struct {
    JournalPlace place;
    uint64_t checksum; /* of the place and the bytes */
} Header;

static uint64_t checksum_of(JournalPlace place, const Buffer *bytes) {
    return hash_bytes(hash_bytes(0, &place, sizeof place), bytes->data, place.size);
}

void journal_start(Journal *journal, const char *path, double sync_seconds) {
    *journal = (Journal){path,
                         sync_seconds,
                         .started = true,
                         .descriptor = -1,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .wake = PTHREAD_COND_INITIALIZER};
}

/* A new file also needs its name synced. Not every file system can, and the next sync may. */
static void sync_folder_of(const char *path) {
    char *folder = strndup(path, basename(path) - path);
    SCOPED(descriptor_close) int descriptor = folder ? open(folder, O_RDONLY) : -1;
    fsync(descriptor);
    free(folder);
}

/* Under the lock, which it lets go of while the disk works. */
static void sync_unlocked(Journal *journal) {
    pthread_mutex_unlock(&journal->lock);
    int failure = fdatasync(journal->descriptor) == 0 ? 0 : errno;
    sync_folder_of(journal->path);
    pthread_mutex_lock(&journal->lock);
    journal->failure = journal->failure ? journal->failure : failure;
}

static void *sync_now_and_then(void *context) {
    Journal *journal = context;
    pthread_mutex_lock(&journal->lock);
    for (int64_t synced = 0; !journal->stopping;) {
        struct timespec due;
        clock_gettime(CLOCK_MONOTONIC, &due);
        double seconds = 1e-9 * (double)due.tv_nsec + journal->sync_seconds;
        due = (struct timespec){due.tv_sec + (time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
        pthread_cond_clockwait(&journal->wake, &journal->lock, CLOCK_MONOTONIC, &due);
        if (!journal->stopping && synced < journal->size) {
            synced = journal->size;
            sync_unlocked(journal);
        }
    }
    pthread_mutex_unlock(&journal->lock);
    return NULL;
}

/* Returns an errno, or 0. */
static int create(Journal *journal) {
    journal->descriptor = open(journal->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (journal->descriptor < 0)
        return errno;
    int failure = pthread_create(&journal->syncer, NULL, sync_now_and_then, journal);
    if (failure) {
        close(journal->descriptor);
        journal->descriptor = -1;
    }
    return failure;
}

static otis_code report(const Journal *journal, int failure, otis_error *error) {
    if (failure == 0)
        return OTIS_OK;
    return ERROR(error, OTIS_FAILED, "%s: cannot write: %s", journal->path, strerror(failure));
}

otis_code journal_append(Journal *journal, JournalPlace *place, const Buffer *bytes,
                         otis_error *error) {
    pthread_mutex_lock(&journal->lock);
    if (journal->descriptor < 0 && !journal->failure)
        journal->failure = create(journal);
    place->offset = journal->size;
    place->size = bytes->size;
    Header header = {*place, checksum_of(*place, bytes)};
    int64_t start = place->offset + (int64_t)sizeof header;
    if (!journal->failure &&
        !(descriptor_write(journal->descriptor, &header, sizeof header, place->offset) &&
          descriptor_write(journal->descriptor, bytes->data, bytes->size, start)))
        journal->failure = errno;
    journal->size = start + bytes->size;
    int failure = journal->failure;
    pthread_mutex_unlock(&journal->lock);
    return report(journal, failure, error);
}

void journal_hasten(Journal *journal) {
    pthread_cond_signal(&journal->wake);
}

otis_code journal_sync(Journal *journal, otis_error *error) {
    if (!journal->started || journal->descriptor < 0)
        return report(journal, journal->failure, error);
    pthread_mutex_lock(&journal->lock);
    sync_unlocked(journal);
    int failure = journal->failure;
    pthread_mutex_unlock(&journal->lock);
    return report(journal, failure, error);
}

void journal_close(Journal *journal) {
    if (journal->started && journal->descriptor >= 0) {
        pthread_mutex_lock(&journal->lock);
        journal->stopping = true;
        pthread_cond_signal(&journal->wake);
        pthread_mutex_unlock(&journal->lock);
        pthread_join(journal->syncer, NULL);
        close(journal->descriptor);
    }
    *journal = (Journal){0};
}

static otis_code cannot_read(const char *path, otis_error *error) {
    return ERROR(error, OTIS_FAILED, "%s: cannot read: %s", path, strerror(errno));
}

/* Sets `whole`, and if so `place` and `bytes`, for the record at this offset. */
static otis_code read_record(const char *path, int descriptor, int64_t offset, JournalPlace *place,
                             Buffer *bytes, bool *whole, otis_error *error) {
    Header header;
    struct stat status;
    *whole = false;
    if (fstat(descriptor, &status) != 0)
        return cannot_read(path, error);
    int64_t start = offset + (int64_t)sizeof header;
    if (start > status.st_size)
        return OTIS_OK;
    if (!descriptor_read(descriptor, &header, sizeof header, offset))
        return cannot_read(path, error);
    *place = header.place;
    if (place->offset != offset || place->size < 0 || place->size > status.st_size - start)
        return OTIS_OK;
    TRY(buffer_resize(bytes, place->size, error));
    if (!descriptor_read(descriptor, bytes->data, place->size, start))
        return cannot_read(path, error);
    *whole = header.checksum == checksum_of(*place, bytes);
    return OTIS_OK;
}

otis_code journal_list(const char *path, Buffer *places, otis_error *error) {
    SCOPED(descriptor_close) int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cannot_read(path, error);
    SCOPED(buffer_free) Buffer bytes = {0};
    for (int64_t offset = 0;; offset += (int64_t)sizeof(Header) + bytes.size) {
        JournalPlace place;
        bool whole;
        TRY(read_record(path, descriptor, offset, &place, &bytes, &whole, error));
        if (!whole)
            return OTIS_OK;
        TRY(buffer_append(places, &place, sizeof place, error));
    }
}

otis_code journal_read(const char *path, JournalPlace place, Buffer *bytes, otis_error *error) {
    SCOPED(descriptor_close) int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cannot_read(path, error);
    JournalPlace found;
    bool whole;
    TRY(read_record(path, descriptor, place.offset, &found, bytes, &whole, error));
    if (!whole || memcmp(&found, &place, sizeof place) != 0)
        return ERROR(error, OTIS_FAILED, "%s: was damaged during the run; run the command again",
                     path);
    return OTIS_OK;
}
