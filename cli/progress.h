/* Progress on stderr: a bar on a terminal, and occasional lines in a log. */
#pragma once

#include "cli/command.h"

typedef struct {
    double total; /* of the items counted */
    const char *items;
    bool silent;
    bool terminal;
    bool bar_shown;
    double start;
    double next_report;
    const Checkpoint *checkpoint;
    int64_t reused;    /* of its units, as last seen */
    double rate_start; /* the rate counts from this time, and this share done */
    double rate_done;
} Progress;

/* Silent with --quiet, and on every rank but the first. `items` is a plural noun. */
Progress progress_begin(const Invocation *invocation, int64_t total, const char *items);

/* An otis_progress, whose context is the Progress. */
bool progress_show(void *context, double done);

/* Clears the bar. */
void progress_end(Progress *progress);

/* "340 ms", "12.5 s", "4 min 10 s" or "2 h 5 min". */
typedef struct {
    char text[48];
} DurationText;

DurationText duration_text(double seconds);
