/* A space as solvers take it: its points of positive weight, in canonical order, with the terms
 * that every pair would otherwise compute again. It lives in bytes that hold no pointer. A
 * semi-relaxed problem keeps the points of weight 0 too, as they may receive mass. */
#pragma once

#include "core/axes.h"

/* Which parts of a space a problem reads. */
typedef struct {
    bool features;
    bool structure;
    bool ranking; /* of the structure's rows */
    bool moments; /* of the features, or what else a metric prepares */
} Needs;

/* Known before the space is prepared, and enough to find each array among its bytes. */
typedef struct {
    int32_t size;
    int64_t feature_dim;
    int32_t matrices; /* 0 with no structure, 1 for a symmetric one, else 2 */
    bool ranked;
    bool has_moments;
} Outline;

/* A structure in a few numbers. */
typedef struct {
    double energy;       /* a' C^2 a */
    double largest;      /* entry, in size */
    double reach_spread; /* the standard deviation of the eccentricities */
    double eigenvalues[AXES];
    double tilts[AXES]; /* the covariance of each axis with the eccentricities */
    double axes_share;  /* of the centred structure's energy */
} Summary;

/* Views into the bytes. Arrays and rows are padded with zeros. */
typedef struct {
    int32_t size;
    int64_t feature_dim;
    bool uniform;
    const int32_t *origin;  /* each point's number in the space as given */
    const double *weights;  /* a, summing to 1 */
    double total;           /* of the weights as given if the problem keeps them, else 1 */
    const double *moments;  /* room for the metric's `prepare`; NULL if not needed */
    const double *features; /* feature_dim x size */

    const double *structure;   /* C; NULL if not needed */
    const double *transposed;  /* C', which is `structure` itself where that is symmetric */
    const double *reach;       /* 2 x size: the eccentricities C a, in increasing order, and C' a */
    const double *axes;        /* AXES x size, right after `reach` */
    const double *axis_masses; /* size x AXES: the same, times the weights */
    const int32_t *along;      /* the points along the first axis, and then back again */
    const int32_t *ranking;    /* size x size, unpadded: see prepared_rank; NULL if not needed */
    Summary summary;

    const double *content; /* equal for spaces that differ only in numbering */
    int64_t content_count;
} Prepared;

/* `settings` has its `use` resolved, and the space has what it needs. */
Outline prepared_outline(const otis_space *space, const otis_settings *settings, Needs needs);

/* A multiple of ALIGNMENT. */
int64_t prepared_bytes(Outline outline);

/* Fills zeroed, aligned bytes. */
otis_code prepared_build(const otis_space *space, const otis_settings *settings, Outline outline,
                         void *bytes, otis_error *error);

Prepared prepared_view(Outline outline, const void *bytes);

/* Lists, for each row of a padded structure, its columns from the lowest entry to the highest. */
void prepared_rank(int32_t size, const double *structure, int32_t *ranking);

/* The sum of the weights as given, which is 1 where none are. */
double prepared_total(const otis_space *space);

/* A total order on content, smaller spaces first. */
int prepared_compare(const Prepared *x, const Prepared *y);
