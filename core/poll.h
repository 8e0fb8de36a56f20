/* The callback through which long work gives its caller a turn, and can be stopped. */
#pragma once

#include "core/error.h"

typedef struct {
    bool (*go_on)(void *context);
    void *context;
} Poll;

/* Returns OTIS_STOPPED if the caller wants that. `poll` may be NULL. */
static inline otis_code poll_caller(const Poll *poll, otis_error *error) {
    if (poll && !poll->go_on(poll->context))
        return ERROR(error, OTIS_STOPPED, "stopped on request");
    return OTIS_OK;
}

/* Tells the callback of the settings, if any, the share that is done. False is a request to stop.
 */
static inline bool settings_go_on(const otis_settings *settings, double done) {
    return !settings->progress || settings->progress(settings->progress_context, done);
}
