/* The choice of an instruction set at run time. */
#include <stdlib.h>
#include <string.h>

#include "solvers/kernels/kernels.h"

extern const Kernels KERNELS_baseline, KERNELS_avx2, KERNELS_avx512;

/* Lists what this processor runs, narrowest first, and returns how many there are. */
static int list_supported(const Kernels *supported[3]) {
    int count = 0;
    supported[count++] = &KERNELS_baseline;
#if defined(__x86_64__)
    if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
          __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")))
        return count;
    supported[count++] = &KERNELS_avx2;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        supported[count++] = &KERNELS_avx512;
#endif
    return count;
}

const Kernels *kernels_named(const char *name) {
    const Kernels *supported[3];
    for (int k = list_supported(supported) - 1; k >= 0; k--)
        if (strcmp(supported[k]->name, name) == 0)
            return supported[k];
    return NULL;
}

const Kernels *kernels_up_to(int vector_bytes) {
    const Kernels *supported[3];
    for (int k = list_supported(supported) - 1; k >= 0; k--)
        if (supported[k]->vector_bytes <= vector_bytes)
            return supported[k];
    return NULL;
}

otis_code kernels_select(const Kernels **kernels, otis_error *error) {
    const Kernels *supported[3];
    const Kernels *widest = supported[list_supported(supported) - 1];
    const char *name = getenv("OTIS_ISA");
    *kernels = name && *name ? kernels_named(name) : widest;
    REQUIRE(*kernels, error,
            "OTIS_ISA is '%s', but of baseline, avx2 and avx512 this processor runs up to %s", name,
            widest->name);
    return OTIS_OK;
}
