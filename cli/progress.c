#include "cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "core/clock.h"

enum { BAR_WIDTH = 20 };
static const double BAR_SECONDS = 0.2;

/* Lines in a log come ever more slowly, between these two intervals. */
static const double LEAST_LOG_SECONDS = 5;
static const double MOST_LOG_SECONDS = 300;

DurationText duration_text(double seconds) {
    DurationText out;
    double whole = round(seconds);
    if (seconds < 0.9995)
        snprintf(out.text, sizeof out.text, "%.3g ms", seconds * 1e3);
    else if (seconds < 59.95)
        snprintf(out.text, sizeof out.text, "%.1f s", seconds);
    else if (whole < 3600)
        snprintf(out.text, sizeof out.text, "%.0f min %.0f s", floor(whole / 60), fmod(whole, 60));
    else
        snprintf(out.text, sizeof out.text, "%.0f h %.0f min", floor(whole / 3600),
                 floor(fmod(whole, 3600) / 60));
    return out;
}

Progress progress_begin(const Invocation *invocation, int64_t total, const char *items) {
    Progress progress = {.total = (double)total,
                         .items = items,
                         .silent = invocation->quiet || invocation->team->rank > 0,
                         .terminal = isatty(STDERR_FILENO),
                         .start = clock_seconds(),
                         .checkpoint = &invocation->checkpoint};
    progress.next_report = progress.terminal ? BAR_SECONDS : LEAST_LOG_SECONDS;
    return progress;
}

bool progress_show(void *context, double done) {
    Progress *progress = context;
    double elapsed = clock_seconds() - progress->start;
    if (progress->reused != progress->checkpoint->reused) {
        progress->reused = progress->checkpoint->reused;
        progress->rate_start = elapsed;
        progress->rate_done = done;
    }
    if (progress->silent || elapsed < progress->next_report)
        return true;
    char line[160];
    double speed = (done - progress->rate_done) / (elapsed - progress->rate_start);
    double rate = speed * progress->total;
    if (done > progress->rate_done && progress->total != 1)
        snprintf(line, sizeof line, "%3.0f%%, %.*f %s/s, %s left", floor(100 * done),
                 rate < 10 ? 2 : 0, rate, progress->items,
                 duration_text(ceil((1 - done) / speed)).text);
    else if (progress->total == 1)
        snprintf(line, sizeof line, "still at work after %s", duration_text(elapsed).text);
    else
        snprintf(line, sizeof line, "%3.0f%% after %s", floor(100 * done),
                 duration_text(elapsed).text);

    if (progress->terminal) {
        fprintf(stderr, "\r[%-*.*s] %s\033[K", BAR_WIDTH, (int)(done * BAR_WIDTH),
                "====================", line);
        progress->bar_shown = true;
        progress->next_report = elapsed + BAR_SECONDS;
    } else {
        fprintf(stderr, "otis: %s\n", line);
        progress->next_report =
            elapsed + MIN(MAX(elapsed / 2, LEAST_LOG_SECONDS), MOST_LOG_SECONDS);
    }
    return true;
}

void progress_end(Progress *progress) {
    if (progress->bar_shown)
        fputs("\r\033[K", stderr);
    progress->bar_shown = false;
}
