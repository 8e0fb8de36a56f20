#include "solvers/gaussian/lapack.h"

#include <dlfcn.h>
#include <lapacke.h>
#include <string.h>

/* Fortran's dgemm, which every BLAS has. */
typedef void Multiply(const char *, const char *, const lapack_int *, const lapack_int *,
                      const lapack_int *, const double *, const double *, const lapack_int *,
                      const double *, const lapack_int *, const double *, double *,
                      const lapack_int *, size_t, size_t);

otis_code lapack_load(Lapack *lapack, otis_error *error) {
    if (lapack->library)
        return OTIS_OK;
    /* Where the build found it, else wherever the loader does. */
    const char *name = strrchr(LAPACKE_LIBRARY, '/');
    void *library = dlopen(LAPACKE_LIBRARY, RTLD_LAZY | RTLD_NODELETE);
    if (!library && name)
        library = dlopen(name + 1, RTLD_LAZY | RTLD_NODELETE);
    if (!library)
        return ERROR(error, OTIS_FAILED, "could not load LAPACKE: %s", dlerror());
    *lapack = (Lapack){library, dlsym(library, "LAPACKE_dgesdd"), dlsym(library, "dgemm_")};
    if (!lapack->svd || !lapack->multiply) {
        lapack_free(lapack);
        return ERROR(error, OTIS_FAILED, "%s lacks LAPACKE or BLAS", LAPACKE_LIBRARY);
    }
    void (*set_threads)(int) = (void (*)(int))dlsym(library, "openblas_set_num_threads");
    if (set_threads)
        set_threads(1);
    return OTIS_OK;
}

otis_code lapack_svd(const Lapack *lapack, Dense a, Dense left, double *values, Dense right,
                     otis_error *error) {
    lapack_int info = ((__typeof__(&LAPACKE_dgesdd))lapack->svd)(
        LAPACK_COL_MAJOR, 'S', a.rows, a.cols, a.values, a.rows, values, left.values, left.rows,
        right.values, right.rows);
    if (info != 0)
        return ERROR(error, OTIS_FAILED, "LAPACK could not decompose a %d x %d matrix (code %d)",
                     a.rows, a.cols, (int)info);
    return OTIS_OK;
}

void lapack_multiply(const Lapack *lapack, const char *turns, Dense a, Dense b, Dense out) {
    lapack_int rows = out.rows;
    lapack_int cols = out.cols;
    lapack_int depth = turns[0] == 'T' ? a.rows : a.cols;
    ((Multiply *)lapack->multiply)(turns, turns + 1, &rows, &cols, &depth, &(double){1}, a.values,
                                   &(lapack_int){a.rows}, b.values, &(lapack_int){b.rows},
                                   &(double){0}, out.values, &rows, 1, 1);
}

void lapack_free(Lapack *lapack) {
    if (lapack->library)
        dlclose(lapack->library);
    *lapack = (Lapack){0};
}
