/* Opening, creating and closing HDF5 files. */
#include "io/hdf5_private.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/text.h"

#define QUOTED(text) #text
#define VERSION_TEXT(major, minor, release) QUOTED(major) "." QUOTED(minor) "." QUOTED(release)

const char *hdf5_version(void) {
    return VERSION_TEXT(H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
}

int64_t shape_count(Shape shape) {
    int64_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        count = size_product(count, shape.dims[axis]);
    return count;
}

ShapeText shape_text(Shape shape) {
    ShapeText result = {""};
    text_append(result.text, sizeof result.text, "%" PRId64, shape.rank ? shape.dims[0] : 1);
    for (int axis = 1; axis < shape.rank; axis++)
        text_append(result.text, sizeof result.text, " x %" PRId64, shape.dims[axis]);
    return result;
}

/* A file that fails to close stays half freed in HDF5's tables, and HDF5's shutdown crashes on it.
 * So it never shuts down: not at exit, nor in MPI_Finalize, which it hooks if MPI came first. */
void hdf5_start(void) {
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void hdf5_release(const hid_t *id) {
    if (*id > 0)
        H5Idec_ref(*id);
}

hid_t hdf5_memory_type(Hdf5Type type) {
    switch (type) {
    case HDF5_REAL:
        return H5Tcopy(H5T_NATIVE_DOUBLE);
    case HDF5_INTEGER:
        return H5Tcopy(H5T_NATIVE_INT64);
    case HDF5_BYTE:
        return H5Tcopy(H5T_NATIVE_UINT8);
    default: {
        hid_t text = H5Tcopy(H5T_C_S1);
        H5Tset_size(text, H5T_VARIABLE);
        H5Tset_cset(text, H5T_CSET_UTF8);
        return text;
    }
    }
}

AttributePlace hdf5_attribute_place(const char *name) {
    const char *slash = strrchr(name, '/');
    AttributePlace place = {"", slash ? slash + 1 : name};
    text_append(place.owner, sizeof place.owner, "/%.*s", slash ? (int)(slash - name) : 0, name);
    return place;
}

static herr_t note_innermost(unsigned depth, const H5E_error2_t *entry, void *reason) {
    if (depth == 0)
        *(hid_t *)reason = entry->min_num;
    return 0;
}

Hdf5Cause hdf5_cause(void) {
    int system_error = errno;
    hid_t reason = H5I_INVALID_HID;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_innermost, &reason);
    Hdf5Cause cause = {""};
    if ((reason == H5E_WRITEERROR || reason == H5E_SEEKERROR) && system_error)
        text_append(cause.text, sizeof cause.text, "%s", strerror(system_error));
    else if (H5Eget_msg(reason, NULL, cause.text, sizeof cause.text) <= 0)
        text_append(cause.text, sizeof cause.text, "HDF5 gives no reason");
    return cause;
}

static otis_code new_file(const char *path, Hdf5File **file, otis_error *error) {
    hdf5_start();
    Pool pool = {0};
    ALLOCATE(&pool, *file, 1, error);
    (*file)->pool = pool;
    return text_format(&(*file)->pool, &(*file)->path, error, "%s", path);
}

static otis_code close_on_failure(otis_code code, Hdf5File **file) {
    if (code != OTIS_OK)
        hdf5_close(file);
    return code;
}

bool hdf5_recognises(const char *path) {
    hdf5_start();
    return H5Fis_hdf5(path) > 0;
}

static otis_code open_file(const char *path, Hdf5File **file, otis_error *error) {
    struct stat status;
    REQUIRE(stat(path, &status) == 0 && access(path, R_OK) == 0, error, "%s: %s", path,
            strerror(errno));
    REQUIRE(S_ISREG(status.st_mode), error, "%s: not a regular file", path);
    TRY(new_file(path, file, error));
    REQUIRE(H5Fis_hdf5(path) != 0, error, "%s: not an HDF5 file", path);
    (*file)->id = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    REQUIRE((*file)->id > 0, error, "%s: cannot open: %s", path, hdf5_cause().text);
    return OTIS_OK;
}

otis_code hdf5_open(const char *path, Hdf5File **file, otis_error *error) {
    *file = NULL;
    return close_on_failure(open_file(path, file, error), file);
}

otis_code hdf5_check_output(const char *path, bool overwrite, otis_error *error) {
    return output_check(path, overwrite, error);
}

static otis_code cannot_write(const Hdf5File *file, otis_error *error) {
    return ERROR(error, OTIS_FAILED, "%s: cannot write: %s", file->path, hdf5_cause().text);
}

static otis_code create_file(const char *path, bool overwrite, Hdf5File **handle,
                             otis_error *error) {
    TRY(new_file(path, handle, error));
    Hdf5File *file = *handle;
    TRY(output_begin(file->path, overwrite, &file->output, error));

    SCOPED_ID creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_obj_track_times(creation, false);
    /* The format of HDF5 1.8 is the oldest with checksummed headers and large attributes. */
    SCOPED_ID properties = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_libver_bounds(properties, H5F_LIBVER_V18, H5F_LIBVER_V18);
    file->id = H5Fcreate(file->output.temporary, H5F_ACC_TRUNC, creation, properties);
    return file->id > 0 ? OTIS_OK : cannot_write(file, error);
}

otis_code hdf5_create(const char *path, bool overwrite, Hdf5File **file, otis_error *error) {
    *file = NULL;
    return close_on_failure(create_file(path, overwrite, file, error), file);
}

otis_code hdf5_hand_over(Hdf5File *file, otis_error *error) {
    hid_t id = file->id;
    file->id = H5I_INVALID_HID; /* it must not be closed again, even if this fails */
    return id > 0 && H5Fclose(id) < 0 ? cannot_write(file, error) : OTIS_OK;
}

otis_code hdf5_commit(Hdf5File *file, otis_error *error) {
    TRY(hdf5_hand_over(file, error));
    return output_commit(&file->output, error);
}

void hdf5_close(Hdf5File **file) {
    if (!*file)
        return;
    hdf5_release(&(*file)->id);
    output_free(&(*file)->output);
    Pool pool = (*file)->pool;
    pool_free(&pool);
    *file = NULL;
}

const char *hdf5_path(const Hdf5File *file) {
    return file->path;
}

otis_code hdf5_check_format(Hdf5File *file, const char *format, otis_error *error) {
    const char *found = format;
    if (hdf5_has(file, "format"))
        TRY(hdf5_read_text(file, "format", &file->pool, &found, error));
    REQUIRE(strcmp(found, format) == 0, error, "%s: its format is '%s', where '%s' is needed",
            file->path, found, format);
    int64_t version = FILE_VERSION;
    if (hdf5_has(file, "version"))
        TRY(hdf5_read_integer(file, "version", &version, error));
    REQUIRE(version <= FILE_VERSION, error,
            "%s: its version is %" PRId64 ", and this otis reads up to version %d", file->path,
            version, FILE_VERSION);
    return OTIS_OK;
}
