#include "core/settings.h"

#include <math.h>

const char *const USE_NAMES[] = {"auto", "features", "labels", "coords", NULL};
const char *const COST_NAMES[] = {"sqeuclidean", "euclidean", "cityblock", "cosine", NULL};
const char *const STRUCTURE_NAMES[] = {"auto",        "shortest-path", "adjacency", "euclidean",
                                       "sqeuclidean", "inner",         "geodesic",  NULL};
const char *const LOSS_NAMES[] = {"square", "kl", "absolute", NULL};

#define FIELD(name) offsetof(otis_settings, name)

const Option SETTINGS_OPTIONS[] = {
    {"metric", OPTION_TEXT, FIELD(metric),
     .help = "w, gw, fgw, tlb, sinkhorn-divergence or gaussian", .text_kind = TEXT_NAME},
    {"use", OPTION_CHOICE, FIELD(use), "what the feature cost compares", .choices = USE_NAMES},
    {"cost", OPTION_CHOICE, FIELD(cost), "the cost between real features", .choices = COST_NAMES},
    {"wl", OPTION_INTEGER, FIELD(wl), "compare labels, with this many Weisfeiler-Lehman rounds",
     .max = 1000},
    {"structure", OPTION_CHOICE, FIELD(structure), "the structure built from edges or coordinates",
     .choices = STRUCTURE_NAMES},
    {"unreachable", OPTION_REAL, FIELD(unreachable),
     "the distance with no path, as a multiple of the largest finite one", .max = 1e100},
    {"neighbors", OPTION_INTEGER, FIELD(neighbors), "of each point, for the geodesic structure",
     .min = 1, .max = 1e9},
    {"loss", OPTION_CHOICE, FIELD(loss), "between entries of the two structures",
     .choices = LOSS_NAMES},
    {"mass", OPTION_REAL, FIELD(mass),
     "move only this much, with the weights as given; 0 scales them to 1 and moves all",
     .max = 1e300},
    {"semi-relaxed", OPTION_FLAG, FIELD(semi_relaxed), .help = "leave the second marginal free"},
    {"eps", OPTION_REAL, FIELD(eps),
     "the weight of the regulariser, in the units of the cost; 0 is exact", .max = 1e300},
    {"rho", OPTION_REAL, FIELD(rho),
     "with --eps, the weight of a KL penalty in place of each marginal; 0 keeps them",
     .max = 1e300},
    {"solver", OPTION_TEXT, FIELD(solver), .text_kind = TEXT_NAME,
     .help = "auto, sinkhorn, or for w: badmm, proximal, sag, sgd, lbfgs or quadratic"},
    {"starts", OPTION_INTEGER, FIELD(starts),
     "keep the best of this many starts; 0 is one, or eight for up to 7 points or a free marginal",
     .max = 1e9},
    {"seed", OPTION_INTEGER, FIELD(seed), "of the random starts, and of sag and sgd",
     .max = 0x1p63},
    {"tol", OPTION_REAL, FIELD(tol),
     "stop at this relative Frank-Wolfe gap (default: 1e-6), or with --eps at this error of the "
     "marginals (default: 1e-8); each --solver has a default of its own",
     .max = 1},
    {"max-iter", OPTION_INTEGER, FIELD(max_iter),
     "Frank-Wolfe steps per start, or pivots or iterations for w; 0 is no limit", .max = 0x1p63},
    {0}};

otis_settings otis_default_settings(void) {
    return (otis_settings){
        .alpha = 0.5, .unreachable = 2, .neighbors = 10, .solver = "auto", .tol = NAN};
}
