#include "cli/summary.h"

#include <math.h>

#include "cli/progress.h"
#include "core/settings.h"
#include "core/structure.h"
#include "core/text.h"

static void say_structure(const Invocation *invocation, const char *lead, const otis_space *space,
                          otis_structure wanted) {
    otis_structure used;
    structure_resolve(space, wanted, &used);
    command_say(invocation, "%s%s", lead,
                used == OTIS_STRUCTURE_DEFAULT ? "the given matrices" : STRUCTURE_NAMES[used]);
}

void say_problem(const Invocation *invocation, const Comparison *comparisons, int64_t count) {
    const otis_settings *settings = &comparisons[count - 1].settings;
    Needs needs = {0};
    command_say(invocation, "%s", settings->metric);
    for (int64_t k = 0; k < count; k++) {
        double alpha = comparisons[k].settings.alpha;
        needs.features |= needs_at(alpha).features;
        needs.structure |= needs_at(alpha).structure;
        if (isnan(comparisons->metric->alpha))
            command_say(invocation, "%s%g", k > 0 ? ", " : " at alpha ", alpha);
    }
    if (needs.features && settings->use != OTIS_USE_LABELS)
        command_say(invocation, "; cost: %s on %s", COST_NAMES[settings->cost],
                    USE_NAMES[settings->use]);
    else if (needs.features)
        command_say(invocation, "; cost: %slabels that differ", settings->wl > 0 ? "WL " : "");
    if (needs.structure)
        say_structure(invocation, "; structure: ", comparisons->first.spaces, settings->structure);
    if (needs.structure && comparisons->second.spaces)
        say_structure(invocation, " against ", comparisons->second.spaces, settings->structure);
    if (method_of(settings)->solve)
        command_say(invocation, "; solver: %s", settings->solver);
    command_say(invocation, "\n");
}

void say_effort(const Invocation *invocation, double seconds) {
    const Team *team = invocation->team;
    command_say(invocation, " in %s, on %d rank%s of %d thread%s\n", duration_text(seconds).text,
                team->size, plural(team->size), team->threads, plural(team->threads));
}
