#include "solvers/entropic_gromov/local_product.h"

#include <omp.h>

enum { FEWEST_FOR_THREADS = 1 << 24 }; /* terms of a product */

/* Strips of columns are the same whatever the threads. Only the calling thread polls. */
static otis_code multiply_in_strips(const LocalProduct *work, Combination whole, double *slabs,
                                    const Poll *poll, otis_error *error) {
    int32_t strips = (whole.cols + SLAB_COLS - 1) / SLAB_COLS;
    int32_t width = (int32_t)padded((whole.cols + strips - 1) / strips);
    bool large = (double)whole.rows * whole.cols * (double)whole.depth > FEWEST_FOR_THREADS;
    if (!large) {
        work->kernels->combine(&whole);
        return OTIS_OK;
    }
    _Atomic bool stopped = false;
#pragma omp parallel for num_threads(work->threads) schedule(dynamic) if (work->threads > 1)
    for (int32_t first = 0; first < whole.cols; first += width) {
        int thread = omp_get_thread_num();
        Combination strip = whole;
        strip.cols = MIN(width, whole.cols - first);
        strip.right_stride = strip.out_stride = padded(whole.cols);
        strip.right += first;
        strip.out += first;
        strip.base = whole.base ? whole.base + first : NULL;
        strip.slab = slabs + (int64_t)thread * SLAB_SIZE;
        if (!stopped)
            work->kernels->combine(&strip);
        if (thread == 0 && poll_caller(poll, NULL) != OTIS_OK)
            stopped = true;
    }
    return stopped ? ERROR(error, OTIS_STOPPED, "stopped on request") : OTIS_OK;
}

/* The kernel makes left' right, so C P D' is (P' C')' D', with nothing to transpose. */
static otis_code multiply(void *context, const double *plan, double scale, double *out,
                          const Poll *poll, otis_error *error) {
    LocalProduct *work = context;
    const Structure *x = &work->problem->x;
    const Structure *y = &work->problem->y;
    int64_t room = plan_room(work->problem);
    double *half;
    TRY(reserve_reals(NULL, &work->arrays, &half, room + (int64_t)work->threads * SLAB_SIZE,
                      error));
    int terms = x->symmetric && y->symmetric ? 1 : 2;
    for (int term = 0; term < terms; term++) {
        Combination first = {TERM_PRODUCT, y->size,    x->size,
                             x->size,      plan,       .right = term ? x->matrix : x->transposed,
                             .scale = 1,   .out = half};
        Combination second = {TERM_PRODUCT,
                              x->size,
                              y->size,
                              y->size,
                              half,
                              .right = term ? y->matrix : y->transposed,
                              .scale = 2 * scale / terms,
                              .base = term ? out : NULL,
                              .out = out};
        TRY(multiply_in_strips(work, first, half + room, poll, error));
        TRY(multiply_in_strips(work, second, half + room, poll, error));
    }
    return OTIS_OK;
}

CrossProduct local_product(LocalProduct *work, const EntropicGromov *problem) {
    work->problem = problem;
    return (CrossProduct){multiply, work};
}

void local_product_free(LocalProduct *work) {
    scratch_free(&work->arrays);
}
