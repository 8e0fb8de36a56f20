/* otis: Optimal Transport on Incomparable Spaces.
 *
 * The library runs on threads and needs no MPI. It keeps no global state, never prints and never
 * exits, so calls from several threads at once are safe. Matrices are row-major and indices start
 * at 0. */
#ifndef OTIS_H
#define OTIS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OTIS_VERSION "0.1.0"
#define OTIS_API __attribute__((visibility("default")))

/* What a call returns. The numbers are also the driver's exit statuses. */
typedef enum {
    OTIS_OK = 0,
    OTIS_FAILED = 1,    /* the machine let us down: memory, a disk */
    OTIS_BAD_INPUT = 2, /* the message names the place and the cause */
    OTIS_STOPPED = 75   /* the progress callback asked to stop */
} otis_code;

/* Filled when a call does not return OTIS_OK. Public functions accept NULL in its place. */
typedef struct {
    char message[1024];
} otis_error;

/* Why a solver stopped. Either way the plan is feasible and the value is its objective. */
typedef enum { OTIS_CONVERGED = 0, OTIS_ITERATION_LIMIT = 1 } otis_status;

/* `size` weighted points. Every array is borrowed, and is NULL where the space lacks it. */
typedef struct {
    int64_t size;
    const double *weights; /* size; NULL means uniform. Scaled to sum to 1; zeros are allowed */

    const double *features; /* size x feature_dim reals, compared across spaces */
    int64_t feature_dim;
    const int64_t *labels; /* size x label_dim discrete labels, compared across spaces */
    int64_t label_dim;

    /* The structure comes from the first of these three that is present. */
    const double *structure; /* size x size, possibly asymmetric */
    const int64_t *edges;    /* edge_count x 2, undirected; not NULL for a graph of no edges */
    int64_t edge_count;
    const double *edge_weights; /* edge_count lengths; NULL means 1 */
    const double *coords;       /* size x coord_dim positions */
    int64_t coord_dim;
} otis_space;

/* What the feature cost compares. The default is the first of the three that the spaces have. */
typedef enum { OTIS_USE_DEFAULT, OTIS_USE_FEATURES, OTIS_USE_LABELS, OTIS_USE_COORDS } otis_use;

/* The cost between real features. Labels always cost the number of columns that differ. */
typedef enum {
    OTIS_COST_SQEUCLIDEAN,
    OTIS_COST_EUCLIDEAN,
    OTIS_COST_CITYBLOCK,
    OTIS_COST_COSINE
} otis_cost;

/* How a structure matrix is built. The default is the space's own matrix, else shortest paths
 * along its edges, else Euclidean distances between its coordinates. */
typedef enum {
    OTIS_STRUCTURE_DEFAULT,
    OTIS_STRUCTURE_SHORTEST_PATH,
    OTIS_STRUCTURE_ADJACENCY,
    OTIS_STRUCTURE_EUCLIDEAN,
    OTIS_STRUCTURE_SQEUCLIDEAN,
    OTIS_STRUCTURE_INNER,
    OTIS_STRUCTURE_GEODESIC
} otis_structure;

/* L(C_ik, D_jl) in GW and FGW: (c - d)^2; c log(c / d) - c + d; |c - d|. */
typedef enum { OTIS_LOSS_SQUARE, OTIS_LOSS_KL, OTIS_LOSS_ABSOLUTE } otis_loss;

/* Told the share of the work that is done, in [0, 1], about a hundred times a second and always on
 * the calling thread. Returning false stops the call with OTIS_STOPPED. */
typedef bool (*otis_progress)(void *context, double done);

/* Start from otis_default_settings(). Each field is the driver's option of the same name. */
typedef struct {
    const char *metric; /* "w", "gw", "fgw", "tlb", "sinkhorn-divergence" or "gaussian" */
    double alpha;       /* the weight of structure in "fgw", in [0, 1] */

    otis_use use;
    otis_cost cost;
    int64_t wl; /* Weisfeiler-Lehman rounds appended to the labels */

    otis_structure structure;
    double unreachable; /* distance with no path, as a multiple of the largest finite one */
    int64_t neighbors;  /* of each point in the graph behind OTIS_STRUCTURE_GEODESIC */

    otis_loss loss;
    double mass;       /* above 0: move only so much, and keep the weights as they are */
    bool semi_relaxed; /* the second marginal is free */

    double eps; /* above 0: add eps KL(P | a b') to the objective; in the units of the cost */
    double rho; /* above 0: keep the weights as they are, and add rho KL for each marginal */

    /* "auto" or a method of docs/solvers.md, whose own parameter is `eps`. "lbfgs" and "quadratic"
     * need PETSc, which only the driver has. */
    const char *solver;

    int64_t starts;   /* 0: one start, or eight for spaces of up to 7 points */
    int64_t seed;     /* of the random starts, and of the stochastic solvers */
    double tol;       /* see docs/pairwise.md; NAN is 1e-6, or with `eps` the solver's own */
    int64_t max_iter; /* Frank-Wolfe steps per start, or pivots of a linear problem; 0: no limit */

    int64_t threads;        /* 0: every core that the process may use */
    otis_progress progress; /* may be NULL */
    void *progress_context;
} otis_settings;

OTIS_API otis_settings otis_default_settings(void);

/* Sparse plans, end to end. Plan k couples spaces pairs[2k] and pairs[2k + 1] and owns entries
 * offsets[k] to offsets[k + 1] - 1 of row, col and mass. */
typedef struct {
    int64_t count;
    int64_t *pairs;
    int64_t *offsets;
    int64_t *row;
    int64_t *col;
    double *mass;
} otis_plans;

OTIS_API void otis_plans_free(otis_plans *plans);

/* Compares each space of `first` with each of `second`, or with each other if `second` is NULL.
 * With weights a, b, feature cost M and structures C, D, a value is
 *
 *     (1 - alpha) <M, P> + alpha sum_ijkl (C_ik - D_jl)^2 P_ij P_kl
 *
 * at a plan P >= 0 with marginals a and b: the minimum for "w" (alpha = 0), and a stationary point
 * for "gw" (alpha = 1) and "fgw" (Vayer, A contribution to Optimal Transport on incomparable
 * spaces, 2020, section 3.3).
 *
 * The caller provides `values` and, unless NULL, `status` (each an otis_status), of first_count x
 * second_count entries, or first_count x first_count. `plans`, unless NULL, receives the plan of
 * every pair (of every i < j within one list), to be released with otis_plans_free. */
OTIS_API otis_code otis_pairwise(const otis_space *first, int64_t first_count,
                                 const otis_space *second, int64_t second_count,
                                 const otis_settings *settings, double *values, uint8_t *status,
                                 otis_plans *plans, otis_error *error);

/* A sparse plan of rows x cols: entry k moves mass[k] from point row[k] to point col[k]. */
typedef struct {
    int64_t rows;
    int64_t cols;
    int64_t count;
    int64_t *row;
    int64_t *col;
    double *mass;
} otis_plan;

/* What a problem with `eps` reports beside its value. */
typedef struct {
    double eps;            /* as asked for, unless that is lost in the rounding of the potentials */
    double value;          /* with the regulariser */
    double marginal_error; /* before the plan was rounded, in L1 and as a share of the mass */
    int64_t iterations;
} otis_regularised;

/* The answer to one problem. An array that does not apply is NULL. */
typedef struct {
    double value;
    otis_status status;
    otis_plan plan; /* in row-major order; its arrays are NULL for "gaussian" */

    /* The potentials of "w", for every point and in the units of the cost. Once it has converged,
     * u_i + v_j + multiplier <= cost_ij up to rounding, with equality on the plan. A partial
     * problem has u, v <= 0, and is the only one with a multiplier. A semi-relaxed one has v = 0.
     */
    double *u;
    double *v;
    double multiplier;

    double bound; /* no plan has a lower value; NAN unless it was asked for */
    int64_t start_count;
    double *start_values; /* where each start of GW or FGW ended; `value` is the least */

    /* "gaussian": the optimal map takes x to map_matrix x + map_shift. */
    int64_t map_dim;
    double *map_matrix; /* map_dim x map_dim */
    double *map_shift;  /* map_dim */

    /* With `eps`, the plan is a_i b_j exp((u_i + v_j + multiplier - cost_ij) / eps). It is given as
     * `dense_plan`, or for over 1e8 pairs of points as `plan` if it is sparse. Otherwise it is left
     * out, and `mapped` has the barycentric map of the coords or features of `b`. */
    otis_regularised regularised;
    double *dense_plan; /* plan.rows x plan.cols */
    otis_space mapped;

    void *memory; /* owns the arrays */
} otis_solution;

/* Accepts NULL, and a solution that a failed call has left. */
OTIS_API void otis_solution_free(otis_solution *solution);

/* What only a single GW or FGW problem takes. */
typedef struct {
    /* Borrowed, or NULL. The first start descends from this plan, which must have the marginals of
     * the problem to 1e-4. Entries may come in any order, and those at one place add up. */
    const otis_plan *init;
    bool bound; /* also find the lower bound TLB (Vayer 2020, section 2.2.3) */
} otis_extras;

/* Solves the problem of otis_pairwise for one pair, to the same bits. The plan has the points of
 * `a` as its rows. Starts are spread over the threads. `extras` may be NULL. */
OTIS_API otis_code otis_solve(const otis_space *a, const otis_space *b,
                              const otis_settings *settings, const otis_extras *extras,
                              otis_solution *solution, otis_error *error);

/* A linear problem with stored costs. Every array is borrowed. */
typedef struct {
    int64_t rows;
    int64_t cols;
    const double *cost; /* rows x cols, of any sign; INFINITY forbids a pair */
    const double *a;    /* rows weights, as those of a space */
    const double *b;    /* cols weights */
} otis_cost_matrix;

/* Finds min <cost, P> over plans P >= 0 with marginals a and b, exactly. `settings->metric` is NULL
 * or "w". Forbidden pairs that leave no plan are OTIS_BAD_INPUT. */
OTIS_API otis_code otis_solve_cost(const otis_cost_matrix *problem, const otis_settings *settings,
                                   otis_solution *solution, otis_error *error);

/* The barycentric map: carries what the columns' points hold, plan->cols x dim, over to the rows,
 * plan->rows x dim. Row i gets the mean sum_j P_ij values_j / sum_j P_ij, or NAN if it sends no
 * mass. To map the other way, swap the plan's rows and columns. */
OTIS_API otis_code otis_map_reals(const otis_plan *plan, const double *values, int64_t dim,
                                  double *mapped, otis_error *error);

/* Likewise for labels, column by column: row i gets the label to which it sends most mass, the
 * lowest of those that tie, or -1 if it sends none. */
OTIS_API otis_code otis_map_labels(const otis_plan *plan, const int64_t *labels, int64_t dim,
                                   int64_t *mapped, otis_error *error);

#ifdef __cplusplus
}
#endif

#endif
