/* What the files of `otis classify` share. */
#pragma once

#include "cli/command.h"
#include "experiments/classify/nested.h"
#include "io/distance_file.h"

/* The `format` attribute. */
#define CLASSIFY_FORMAT "otis-classify"

/* Their target is a Protocol. */
extern const Option PROTOCOL_OPTIONS[];

typedef struct {
    const char *classes_path;
    const char *queries_path;
    Distances training; /* on rank 0; the values move to the blocks */
    Distances queries;
    NodeBlock blocks[2];
    uint64_t checksum; /* of both sets of values and the classes, on rank 0 */
    Study study;
    Findings findings;
    double seconds;
} Classification;

/* On rank 0: writes the output and prints the summary. */
otis_code classify_report(Invocation *invocation, const Classification *run, otis_error *error);
