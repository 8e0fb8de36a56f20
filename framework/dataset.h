/* The spaces of a comparison, prepared and held once on each node. */
#pragma once

#include "framework/comparison.h"
#include "framework/team.h"

/* {0} is empty. */
typedef struct {
    Needs needs;
    Prepared *spaces; /* by number in the comparison */
    NodeBlock block;
    Pool pool;
} Dataset;

/* Prepares the spaces, unless the dataset already holds what this comparison of them needs. */
otis_code dataset_prepare(const Team *team, const Comparison *comparison, Dataset *dataset,
                          otis_error *error);

/* Refuses a comparison whose largest pair, on every thread at once, would not fit in memory. */
otis_code dataset_check_memory(const Comparison *comparison, int threads, otis_error *error);

void dataset_free(Dataset *dataset);
