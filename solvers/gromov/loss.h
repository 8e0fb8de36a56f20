/* L(c, d), which compares an entry of C with one of D. */
#pragma once

#include <math.h>

#include "core/prepared.h"

/* {0} is the square. */
typedef struct {
    otis_loss kind;
    double zero; /* what KL takes for d = 0 inside its logarithm */
} Loss;

/* As in POT 0.9.6, unless the entries of C are so small that this would not be far below them. */
static inline double loss_zero(double largest_entry) {
    return MAX(MIN(1e-18, 1e-12 * largest_entry), 0x1p-1000);
}

static inline Loss loss_from(const Prepared *x, otis_loss kind) {
    return (Loss){kind, kind == OTIS_LOSS_KL ? loss_zero(x->summary.largest) : 0};
}

/* c log(c / d) - c + d, in a form that does not cancel where d is near c. */
static inline double kl_of(double c, double d, double zero) {
    if (c == 0)
        return d;
    if (fabs(d - c) < c / 2)
        return fmax(0, d - c - c * log1p((d - c) / c));
    return fmax(0, c * (log(c) - log(d > 0 ? d : zero)) - c + d);
}

static inline double loss_of(Loss loss, double c, double d) {
    if (loss.kind == OTIS_LOSS_SQUARE)
        return (c - d) * (c - d);
    return loss.kind == OTIS_LOSS_ABSOLUTE ? fabs(c - d) : kl_of(c, d, loss.zero);
}

/* A bound on the terms of the loss, for entries up to these in size. */
static inline double loss_energy(otis_loss kind, double c, double d) {
    return kind == OTIS_LOSS_SQUARE ? c * c + d * d : (kind == OTIS_LOSS_KL ? 64 : 1) * (c + d);
}
