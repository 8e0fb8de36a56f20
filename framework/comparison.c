#include "framework/comparison.h"

#include <math.h>
#include <string.h>

#include "core/features.h"
#include "core/settings.h"
#include "core/structure.h"

const otis_space *comparison_space(const Comparison *comparison, int64_t number) {
    int64_t beyond = number - comparison->first.count;
    return beyond < 0 ? comparison->first.spaces + number : comparison->second.spaces + beyond;
}

otis_code comparison_blame(const Comparison *comparison, int64_t number, otis_code code,
                           otis_error *error) {
    int64_t beyond = number - comparison->first.count;
    return error_within(code, error, "%s: space %lld",
                        beyond < 0 ? comparison->first.name : comparison->second.name,
                        (long long)(beyond < 0 ? number : beyond));
}

/* The first kind that any space has: one that only some have is an error, never passed over. */
static otis_use default_use(const Comparison *comparison) {
    otis_use use = OTIS_USE_COORDS;
    for (int64_t k = 0; k < comparison_spaces(comparison); k++) {
        if (comparison_space(comparison, k)->features)
            return OTIS_USE_FEATURES;
        if (comparison_space(comparison, k)->labels && comparison->metric->kind != METRIC_MOMENTS)
            use = OTIS_USE_LABELS;
    }
    return use;
}

static otis_code check_features(const Comparison *comparison, const otis_space *space,
                                otis_error *error) {
    const otis_settings *settings = &comparison->settings;
    const char *use = USE_NAMES[settings->use];
    REQUIRE(space->features || space->labels || space->coords, error,
            "there are no features, labels or coords to compare, so only --metric gw applies");
    int64_t dim = features_dim(space, settings);
    int64_t expected = features_dim(comparison_space(comparison, 0), settings);
    REQUIRE(dim > 0, error, "it has no %s, which is what is compared; --use chooses another kind",
            use);
    REQUIRE(dim == expected, error,
            "its %s have %lld columns, but those of %s have %lld; only --metric gw compares spaces "
            "with unlike %s",
            use, (long long)(dim - settings->wl), comparison->first.name,
            (long long)(expected - settings->wl), use);
    REQUIRE(settings->wl == 0 || space->edges, error, "--wl needs edges, and there are none");
    return OTIS_OK;
}

static otis_code resolve_features(Comparison *comparison, otis_error *error) {
    otis_settings *settings = &comparison->settings;
    if (settings->use == OTIS_USE_DEFAULT)
        settings->use = settings->wl > 0 ? OTIS_USE_LABELS : default_use(comparison);
    REQUIRE(settings->wl == 0 || settings->use == OTIS_USE_LABELS, error,
            "--wl works on labels, so it cannot go with --use %s", USE_NAMES[settings->use]);
    REQUIRE(comparison->metric->kind != METRIC_MOMENTS ||
                (settings->use != OTIS_USE_LABELS && settings->cost == OTIS_COST_SQEUCLIDEAN),
            error,
            "--metric gaussian is a closed form for --cost sqeuclidean, on features or coords");
    for (int64_t k = 0; k < comparison_spaces(comparison); k++) {
        otis_code code = check_features(comparison, comparison_space(comparison, k), error);
        TRY(comparison_blame(comparison, k, code, error));
    }
    return OTIS_OK;
}

/* Graphs may meet point clouds, so --structure need not suit every space, but it must suit one. */
static otis_code check_structure(const Comparison *comparison, otis_error *error) {
    otis_structure wanted = comparison->settings.structure;
    bool applies = wanted == OTIS_STRUCTURE_DEFAULT;
    for (int64_t k = 0; k < comparison_spaces(comparison); k++) {
        otis_structure used;
        if (!structure_resolve(comparison_space(comparison, k), wanted, &used)) {
            error_write(error, "there is no structure matrix, edges or coords, so only --metric w "
                               "applies");
            return comparison_blame(comparison, k, OTIS_BAD_INPUT, error);
        }
        applies = applies || used == wanted;
    }
    REQUIRE(applies, error, "--structure %s is built from %s, which no space has",
            STRUCTURE_NAMES[wanted], wanted <= OTIS_STRUCTURE_ADJACENCY ? "edges" : "coords");
    return OTIS_OK;
}

static otis_code check_solver(const Comparison *comparison, otis_error *error) {
    const otis_settings *settings = &comparison->settings;
    const Metric *metric = comparison->metric;
    const char *name = settings->solver;
    REQUIRE(is_regularised(settings) || strcmp(name, "auto") == 0, error, "--solver %s needs --eps",
            name);
    if (!method_of(settings)->solve)
        return OTIS_OK;
    REQUIRE(metric->kind == METRIC_FUSED && metric->alpha == 0, error,
            "--solver %s is for --metric w, not %s", name, metric->name);
    const char *variant = settings->mass > 0       ? "mass"
                          : settings->rho > 0      ? "rho"
                          : settings->semi_relaxed ? "semi-relaxed"
                                                   : NULL;
    REQUIRE(!variant, error,
            "--solver %s needs both marginals fixed, so it cannot go with --%s; sinkhorn can", name,
            variant);
    return OTIS_OK;
}

static otis_code check_regulariser(const Comparison *comparison, otis_error *error) {
    const otis_settings *settings = &comparison->settings;
    const Metric *metric = comparison->metric;
    bool divergence = metric->kind == METRIC_DIVERGENCE;
    REQUIRE(settings->eps == 0 || settings->eps >= 1e-300, error,
            "--eps is %g, and must be 0 or at least 1e-300", settings->eps);
    REQUIRE(!is_regularised(settings) || metric->kind == METRIC_FUSED || divergence, error,
            "--metric %s takes no --eps", metric->name);
    REQUIRE(is_regularised(settings) || !divergence, error, "--metric %s needs --eps",
            metric->name);
    REQUIRE(is_regularised(settings) || settings->rho == 0, error, "--rho needs --eps");
    REQUIRE(settings->rho == 0 || !divergence, error, "--rho is for --metric w, gw or fgw, not %s",
            metric->name);
    REQUIRE(settings->rho == 0 || (settings->mass == 0 && !settings->semi_relaxed), error,
            "--rho takes the place of both marginals, so it cannot go with --%s",
            settings->mass > 0 ? "mass" : "semi-relaxed");
    return OTIS_OK;
}

static otis_code check_variant(const Comparison *comparison, otis_error *error) {
    const otis_settings *settings = &comparison->settings;
    const Metric *metric = comparison->metric;
    bool partial = settings->mass > 0;
    REQUIRE(!partial || !settings->semi_relaxed, error,
            "--mass bounds both marginals, so it cannot go with --semi-relaxed");
    REQUIRE(metric->kind == METRIC_FUSED || !(partial || settings->semi_relaxed), error,
            "--%s is for --metric w, gw or fgw, not %s", partial ? "mass" : "semi-relaxed",
            metric->name);
    REQUIRE(settings->loss == OTIS_LOSS_SQUARE || metric->alpha != 0, error,
            "--loss compares structures, which --metric %s does not; --cost compares features",
            metric->name);
    for (int64_t k = 0; partial && k < comparison_spaces(comparison); k++) {
        double total = prepared_total(comparison_space(comparison, k));
        TRY(comparison_blame(comparison, k, partial_check_mass(settings->mass, total, error),
                             error));
    }
    return OTIS_OK;
}

otis_code comparison_init_weights(Comparison *comparison, SpaceList first, SpaceList second,
                                  const otis_settings *settings, otis_error *error) {
    *comparison = (Comparison){.first = first, .second = second, .settings = *settings};
    TRY(metric_find(settings->metric, &comparison->metric, error));
    const Method *method;
    TRY(method_find(settings->solver, &method, error));
    comparison->settings.solver = method->names[0];
    if (isnan(settings->tol))
        comparison->settings.tol = is_regularised(settings) ? method->tol : USUAL_GAP;
    TRY(options_check(SETTINGS_OPTIONS, &comparison->settings, error));
    REQUIRE(settings->alpha >= 0 && settings->alpha <= 1, error, "--alpha is %g, outside 0 to 1",
            settings->alpha);
    if (!isnan(comparison->metric->alpha))
        comparison->settings.alpha = comparison->metric->alpha;
    TRY(check_solver(comparison, error));
    TRY(check_regulariser(comparison, error));
    return check_variant(comparison, error);
}

otis_code comparison_init(Comparison *comparison, SpaceList first, SpaceList second,
                          const otis_settings *settings, otis_error *error) {
    TRY(comparison_init_weights(comparison, first, second, settings, error));
    Needs needs = needs_at(comparison->settings.alpha);
    if (needs.features)
        TRY(resolve_features(comparison, error));
    if (needs.structure)
        TRY(check_structure(comparison, error));
    return OTIS_OK;
}
