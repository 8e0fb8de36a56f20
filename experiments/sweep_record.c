#include "experiments/sweep_record.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/hash.h"
#include "core/text.h"
#include "io/file_print.h"
#include "io/hdf5.h"
#include "io/source.h"

typedef struct {
    char text[PATH_MAX + 1]; /* a path that is cut off here is still too long to open */
} RecordPath;

static RecordPath record_path(const char *folder, const char *name, const char *ending) {
    RecordPath path = {""};
    text_append(path.text, sizeof path.text, "%s/.records/%s%s", folder, name, ending);
    return path;
}

otis_code records_prepare(const char *folder, otis_error *error) {
    RecordPath path = record_path(folder, "", "");
    for (char *slash = strchr(path.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        REQUIRE(mkdir(path.text, 0777) == 0 || errno == EEXIST, error, "%s: cannot write: %s",
                folder, strerror(errno));
        *slash = '/';
    }
    return OTIS_OK;
}

otis_code records_lock(const char *folder, const char *name, bool wait, int *lock,
                       otis_error *error) {
    RecordPath path = record_path(folder, name, ".lock");
    *lock = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    REQUIRE(*lock >= 0, error, "%s: cannot write: %s", path.text, strerror(errno));
    if (flock(*lock, LOCK_EX | (wait ? 0 : LOCK_NB)) != 0 && errno == EWOULDBLOCK) {
        close(*lock);
        *lock = -1;
    }
    return OTIS_OK;
}

static otis_code print_operand(const char *operand, PrintKind kind, uint64_t *print,
                               otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    Source source;
    if (!*operand)
        return OTIS_OK;
    TRY(source_parse(operand, &pool, &source, error));
    return file_print(source.path, kind, print, error);
}

/* A check of a result, such as verify, also reads the inputs that the result names. */
static otis_code print_origins(const char *path, PrintKind kind, uint64_t *print,
                               otis_error *error) {
    SCOPED(pool_free) Pool pool = {0};
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    char **origins;
    Shape shape;
    if (hdf5_open(path, &file, NULL) != OTIS_OK ||
        hdf5_read(file, "inputs", HDF5_TEXT, &pool, &shape, (void *)&origins, NULL) != OTIS_OK)
        return OTIS_OK;
    for (int64_t k = 0; k < shape_count(shape); k++)
        TRY(print_operand(origins[k], kind, print, error));
    return OTIS_OK;
}

static otis_code print_inputs(const StepFiles *step, PrintKind kind, uint64_t *print,
                              otis_error *error) {
    *print = hash_bytes(0, OTIS_VERSION, sizeof OTIS_VERSION);
    for (int k = 0; k < step->input_count; k++) {
        TRY(print_operand(step->inputs[k], kind, print, error));
        if (!step->result)
            TRY(print_origins(step->inputs[k], kind, print, error));
    }
    return OTIS_OK;
}

static otis_code print_result(const StepFiles *step, PrintKind kind, uint64_t *print,
                              otis_error *error) {
    return step->result ? file_print(step->result, kind, print, error) : OTIS_OK;
}

static otis_code print_all(const StepFiles *step, PrintKind kind, uint64_t *print,
                           otis_error *error) {
    TRY(print_inputs(step, kind, print, error));
    return print_result(step, kind, print, error);
}

otis_code step_prints(const StepFiles *step, Prints *prints, otis_error *error) {
    TRY(print_inputs(step, PRINT_STAMP, &prints->stamp, error));
    return print_inputs(step, PRINT_CONTENT, &prints->content, error);
}

static otis_code write_file(const char *path, Prints prints, const Record *record,
                            otis_error *error) {
    const Headlines *headlines = &record->headlines;
    Shape shape = vector_shape(headlines->count);
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    TRY(hdf5_create(path, true, &file, error));
    TRY(hdf5_write_integer(file, "stamp", (int64_t)prints.stamp, error));
    TRY(hdf5_write_integer(file, "content", (int64_t)prints.content, error));
    TRY(hdf5_write_integer(file, "status", record->status, error));
    TRY(hdf5_write_real(file, "seconds", record->seconds, error));
    TRY(hdf5_write_text(file, "message", record->message ? record->message : "", error));
    if (headlines->count > 0) {
        TRY(hdf5_write(file, "/names", HDF5_TEXT, shape, (const void *)headlines->names, error));
        TRY(hdf5_write(file, "/values", HDF5_REAL, shape, headlines->values, error));
    }
    return hdf5_commit(file, error);
}

/* OTIS_FAILED would say that only a cell failed, and that the others ran. */
static otis_code save(const char *path, Prints prints, const Record *record, otis_error *error) {
    return write_file(path, prints, record, error) == OTIS_OK ? OTIS_OK : OTIS_BAD_INPUT;
}

static otis_code load(const char *path, Pool *pool, Prints *prints, Record *record,
                      otis_error *error) {
    SCOPED(hdf5_close) Hdf5File *file = NULL;
    int64_t status;
    TRY(hdf5_open(path, &file, error));
    TRY(hdf5_read_integer(file, "stamp", (int64_t *)&prints->stamp, error));
    TRY(hdf5_read_integer(file, "content", (int64_t *)&prints->content, error));
    TRY(hdf5_read_integer(file, "status", &status, error));
    REQUIRE(status >= STEP_DONE && status <= STEP_FAILED, error, "%s: is damaged", path);
    *record = (Record){(StepStatus)status, .provisional = prints->content == 0};
    TRY(hdf5_read_real(file, "seconds", &record->seconds, error));
    TRY(hdf5_read_text(file, "message", pool, &record->message, error));
    if (!hdf5_has(file, "/names"))
        return OTIS_OK;
    Headlines *headlines = &record->headlines;
    Shape shape;
    TRY(hdf5_read(file, "/names", HDF5_TEXT, pool, &shape, (void *)&headlines->names, error));
    headlines->count = shape_count(shape);
    return hdf5_read_exactly(file, "/values", HDF5_REAL, headlines->count, pool,
                             (void *)&headlines->values, error);
}

/* A record that cannot be read is as good as none. */
otis_code record_read(const StepFiles *step, bool locked, Pool *pool, Record *record,
                      otis_error *error) {
    RecordPath done = record_path(step->folder, step->name, ".done");
    Prints recorded;
    Prints now;
    TRY(print_all(step, PRINT_STAMP, &now.stamp, error));
    if (load(done.text, pool, &recorded, record, NULL) == OTIS_OK) {
        if (recorded.stamp == now.stamp)
            return OTIS_OK;
        TRY(print_all(step, PRINT_CONTENT, &now.content, error));
        if (recorded.content == now.content)
            return locked ? save(done.text, now, record, error) : OTIS_OK;
    }
    RecordPath failed = record_path(step->folder, step->name, ".failed");
    TRY(print_inputs(step, PRINT_STAMP, &now.stamp, error));
    if (load(failed.text, pool, &recorded, record, NULL) != OTIS_OK || recorded.stamp != now.stamp)
        *record = (Record){.status = STEP_PENDING};
    return OTIS_OK;
}

static otis_code check_content(const StepFiles *step, uint64_t before, otis_error *error) {
    uint64_t now;
    TRY(print_inputs(step, PRINT_CONTENT, &now, error));
    return now == before ? OTIS_OK : ERROR(error, OTIS_FAILED, "its input changed while it ran");
}

otis_code record_write(const StepFiles *step, Prints before, const Record *record,
                       otis_error *error) {
    RecordPath done = record_path(step->folder, step->name, ".done");
    RecordPath failed = record_path(step->folder, step->name, ".failed");
    Prints prints = {0};
    TRY(print_inputs(step, PRINT_STAMP, &prints.stamp, error));
    if (record->status == STEP_FAILED)
        return save(failed.text, prints, record, error);
    if (prints.stamp != before.stamp)
        TRY(check_content(step, before.content, error));
    unlink(failed.text);
    TRY(print_result(step, PRINT_STAMP, &prints.stamp, error));
    if (!record->provisional) {
        prints.content = before.content;
        TRY(print_result(step, PRINT_CONTENT, &prints.content, error));
    }
    return save(done.text, prints, record, error);
}

otis_code step_set_aside(const StepFiles *step, Pool *pool, char **kept, otis_error *error) {
    *kept = NULL;
    if (!step->result || access(step->result, F_OK) != 0)
        return OTIS_OK;
    for (int k = 1; !*kept || access(*kept, F_OK) == 0; k++)
        TRY(text_format(pool, kept, error, "%s/%s.old-%d.h5", step->folder, step->name, k));
    REQUIRE(rename(step->result, *kept) == 0, error, "%s: cannot write: %s", *kept,
            strerror(errno));
    return OTIS_OK;
}
