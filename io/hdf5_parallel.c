/* Parallel HDF5: several processes fill in the datasets of one file, through MPI-IO. */
#include "io/hdf5_private.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#ifdef H5_HAVE_PARALLEL

/* MPI counts in ints, and Linux writes at most 2 GB at once. */
static const int64_t MOST_ITEMS = 1 << 26;

otis_code hdf5_check_joinable(const char *path, const char *temporary, otis_error *error) {
    if (access(temporary, R_OK | W_OK) == 0)
        return OTIS_OK;
    return ERROR(error, OTIS_FAILED, "%s: cannot write: %s; every node must see its folder", path,
                 strerror(errno));
}

static otis_code cannot_write(const char *path, const char *what, otis_error *error) {
    return ERROR(error, OTIS_FAILED, "%s: cannot write %s: %s", path, what, hdf5_cause().text);
}

static bool write_rows(hid_t dataset, const Hdf5Rows *rows) {
    SCOPED_ID type = hdf5_memory_type(rows->type);
    SCOPED_ID in_file = H5Dget_space(dataset);
    int64_t width = rows->shape.rank > 1 ? rows->shape.dims[1] : 1;
    int64_t step = MAX(1, MOST_ITEMS / MAX(1, width));
    for (int64_t done = 0; done < rows->own.count; done += step) {
        hsize_t start[] = {rows->own.first + done, 0};
        hsize_t extent[] = {MIN(step, rows->own.count - done), width};
        SCOPED_ID in_memory = H5Screate_simple(rows->shape.rank, extent, NULL);
        const char *bytes = (const char *)rows->data + done * width * H5Tget_size(type);
        if (H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, extent, NULL) < 0 ||
            H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, bytes) < 0)
            return false;
    }
    return true;
}

/* The writes are independent, and every process makes the collective calls whatever has failed. */
otis_code hdf5_write_together(const char *path, const char *temporary, int communicator,
                              const Hdf5Rows *list, int count, otis_error *error) {
    SCOPED_ID properties = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(properties, MPI_Comm_f2c(communicator), MPI_INFO_NULL);
    hid_t file = H5Fopen(temporary, H5F_ACC_RDWR, properties);
    if (file < 0)
        return cannot_write(path, "in parallel", error);
    otis_code code = OTIS_OK;
    for (const Hdf5Rows *rows = list; rows < list + count; rows++) {
        SCOPED_ID dataset = H5Dopen2(file, rows->name, H5P_DEFAULT);
        errno = 0;
        if (code == OTIS_OK && (dataset < 0 || !write_rows(dataset, rows)))
            code = ERROR(error, OTIS_FAILED, "%s: cannot write %s: %s", path, rows->name,
                         errno ? strerror(errno) : "MPI-IO failed");
    }
    if (H5Fflush(file, H5F_SCOPE_GLOBAL) < 0 && code == OTIS_OK)
        code = cannot_write(path, "in parallel", error);
    if (H5Fclose(file) < 0 && code == OTIS_OK)
        code = cannot_write(path, "in parallel", error);
    return code;
}

#else
#error "otis needs parallel HDF5: name its pkg-config package in HDF5_PACKAGE"
#endif
