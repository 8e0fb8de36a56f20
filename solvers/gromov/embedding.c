#include "solvers/gromov/embedding.h"

/* Entries this close count as equal, which allows for data in single precision. */
static const double LIKENESS = 1e-5;
static const double LEAST_MASS = 1e-13;

typedef struct {
    int32_t row;
    int32_t col;
} Pair;

typedef struct {
    double room;  /* the mass that it can still take */
    double reach; /* how much of that its open pairs could bring */
    int64_t pairs;
    double blame; /* 1, and 1 more for each time that it was left with none */
} Node;

typedef struct {
    const Problem *problem;
    const Poll *poll;
    bool shared;      /* a point may be in several entries */
    double allowance; /* for the feature cost of a pair */
    double leeway;    /* between two entries that count as equal */
    Node *rows;
    Node *cols;
    Pair *pairs; /* the open ones come first */
    Plan plan;
    double spare; /* the mass that the open pairs could take beyond need, at the last choice */
    double work_left;
    bool stopped;
} Search;

static bool alike(const Search *search, double c, double d) {
    return fabs(c - d) <= LIKENESS * fabs(c) + search->leeway;
}

static void swap_pairs(Pair *pairs, int64_t first, int64_t second) {
    Pair kept = pairs[first];
    pairs[first] = pairs[second];
    pairs[second] = kept;
}

/* Moves the pairs that can join `added` to the front, and counts them. */
static int64_t keep_compatible(const Search *search, int64_t open, Pair added) {
    const Prepared *x = search->problem->x;
    const Prepared *y = search->problem->y;
    int64_t c = added.row * padded(x->size);
    int64_t d = added.col * padded(y->size);
    bool symmetric = x->transposed == x->structure && y->transposed == y->structure;
    int64_t kept = 0;
    for (int64_t k = 0; k < open; k++) {
        Pair pair = search->pairs[k];
        if (alike(search, x->structure[c + pair.row], y->structure[d + pair.col]) &&
            (symmetric ||
             alike(search, x->transposed[c + pair.row], y->transposed[d + pair.col])) &&
            search->rows[pair.row].room > 0 && search->cols[pair.col].room > 0)
            swap_pairs(search->pairs, kept++, k);
    }
    return kept;
}

static void note_pair(Node *node, double mass, bool shared) {
    node->reach = shared ? node->reach + mass : MAX(node->reach, mass);
    node->pairs++;
}

/* Returns what one side can still take, and the point that has the fewest pairs for its blame. */
static double survey(const Node *nodes, int32_t count, const Node **chosen) {
    long double reach = 0;
    double fewest = INFINITY;
    for (const Node *node = nodes; node < nodes + count; node++) {
        if (node->pairs > 0 && (double)node->pairs < fewest * node->blame) {
            fewest = (double)node->pairs / node->blame;
            *chosen = node;
        }
        reach += MIN(node->reach, node->room);
    }
    return (double)reach;
}

static void clear_notes(Node *nodes, int32_t count, bool failed) {
    for (Node *node = nodes; node < nodes + count; node++) {
        node->blame += failed && node->pairs == 0 && node->room > 0;
        node->reach = 0;
        node->pairs = 0;
    }
}

/* The point to match next, from the side that can spare less, or NULL if the mass does not fit. */
static const Node *choose_point(Search *search, int64_t open, double mass) {
    for (int64_t k = 0; k < open; k++) {
        Node *row = search->rows + search->pairs[k].row;
        Node *col = search->cols + search->pairs[k].col;
        double most = MIN(row->room, col->room);
        note_pair(row, most, search->shared);
        note_pair(col, most, search->shared);
    }
    const Node *of_row = NULL;
    const Node *of_col = NULL;
    double by_rows = survey(search->rows, search->problem->x->size, &of_row);
    double by_cols = survey(search->cols, search->problem->y->size, &of_col);
    clear_notes(search->rows, search->problem->x->size, by_rows < mass - LEAST_MASS);
    clear_notes(search->cols, search->problem->y->size, by_cols < mass - LEAST_MASS);
    search->spare = MIN(by_rows, by_cols) - mass;
    if (search->spare < -LEAST_MASS)
        return NULL;
    return by_rows <= by_cols + LEAST_MASS ? of_row : of_col;
}

static void use_room(const Search *search, Node *node, double mass) {
    node->room =
        search->shared && node->room - mass > LEAST_MASS * node->room ? node->room - mass : 0;
}

/* Moves the pairs of a point to the end, and returns where they begin. */
static int64_t set_aside(const Search *search, int64_t open, const Node *point) {
    for (int64_t k = open - 1; k >= 0; k--)
        if (search->rows + search->pairs[k].row == point ||
            search->cols + search->pairs[k].col == point)
            swap_pairs(search->pairs, k, --open);
    return open;
}

static bool may_go_on(Search *search, int64_t work) {
    search->work_left -= (double)(work + search->problem->x->size + search->problem->y->size);
    search->stopped =
        search->stopped || (work > 1000 && poll_caller(search->poll, NULL) != OTIS_OK);
    return search->work_left > 0 && !search->stopped;
}

static bool extend(Search *search, int64_t open, long double mass);

// NOLINTNEXTLINE(misc-no-recursion): as deep as the plan has entries
static bool try_pair(Search *search, Pair pair, int64_t open, long double mass) {
    Node *row = search->rows + pair.row;
    Node *col = search->cols + pair.col;
    double row_room = row->room;
    double col_room = col->room;
    double moved = MIN(MIN(row_room, col_room), (double)mass);
    search->plan.entries[search->plan.count++] = (Entry){pair.row, pair.col, moved};
    use_room(search, row, moved);
    use_room(search, col, moved);
    if (extend(search, keep_compatible(search, open, pair), mass - moved))
        return true;
    search->plan.count--;
    row->room = row_room;
    col->room = col_room;
    return false;
}

/* Tries each pair of one point, and then goes on without that point. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool extend(Search *search, int64_t open, long double mass) {
    while (mass > LEAST_MASS) {
        const Node *point =
            may_go_on(search, open) ? choose_point(search, open, (double)mass) : NULL;
        if (!point)
            return false;
        int64_t others = set_aside(search, open, point);
        while (open > others && may_go_on(search, open)) {
            open--;
            if (try_pair(search, search->pairs[open], open, mass))
                return true;
            /* Only a point that is shared can have had its other pairs moved. */
            if (search->shared && search->problem->plans == PLANS_PARTIAL)
                others = set_aside(search, open, point);
        }
    }
    return true;
}

/* The pairs that lose nothing on their own. */
static int64_t open_pairs(const Search *search) {
    const Problem *problem = search->problem;
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    int64_t open = 0;
    for (int32_t i = 0; i < x->size; i++)
        for (int32_t j = 0; j < y->size; j++)
            if (x->weights[i] > 0 &&
                (!problem->cost || problem->cost[i * padded(y->size) + j] <= search->allowance) &&
                alike(search, x->structure[i * (padded(x->size) + 1)],
                      y->structure[j * (padded(y->size) + 1)]))
                search->pairs[open++] = (Pair){i, j};
    return open;
}

/* In looks at a pair. With n m (n + m), one point can try each partner. Where all of one space must
 * be used, a search turns back early and is far likelier to come to an end, so it gets more. */
static double budget_for(const Search *search) {
    double n = search->problem->x->size;
    double m = search->problem->y->size;
    double sweep = n * m * (n + m);
    bool whole = search->spare <= LEAST_MASS;
    if (search->allowance > 0)
        return 3e4 + MIN((whole ? 8 : 2) * sweep, 3e7);
    return 3e4 + MIN(2 * sweep, 1e9) + (whole ? MIN(256 * sweep, 3e7) : 0);
}

static bool run(Search *search, bool shared) {
    const Problem *problem = search->problem;
    for (int32_t i = 0; i < problem->x->size; i++)
        search->rows[i] = (Node){.room = problem_row_room(problem, i), .blame = 1};
    for (int32_t j = 0; j < problem->y->size; j++)
        search->cols[j] = (Node){.room = problem_col_room(problem, j), .blame = 1};
    search->shared = shared;
    int64_t open = open_pairs(search);
    choose_point(search, open, 1);
    search->work_left = budget_for(search);
    return extend(search, open, 1);
}

/* Only points that are to each other as to themselves can share a partner. */
static bool can_share(const Search *search, const Prepared *space) {
    for (int64_t i = 0; i < space->size; i++) {
        const double *row = space->structure + i * padded(space->size);
        for (int64_t k = 0; k < i; k++)
            if (alike(search, row[i], row[k]))
                return true;
    }
    return false;
}

/* One to one comes first, as it turns back much sooner. */
static bool run_both(Search *search) {
    const Problem *problem = search->problem;
    if (problem->plans == PLANS_SEMI_RELAXED)
        return run(search, true);
    return run(search, false) ||
           ((can_share(search, problem->x) || can_share(search, problem->y)) && run(search, true));
}

/* The difference at which the loss comes to this, for KL among the largest entries. */
static double difference_at(const Problem *problem, double loss) {
    if (problem->loss.kind == OTIS_LOSS_ABSOLUTE)
        return loss;
    return sqrt(loss) *
           (problem->loss.kind == OTIS_LOSS_KL ? sqrt(problem->x->summary.largest) : 1);
}

/* Whether more leeway makes more entries alike, going by one row of each space. Among whole numbers
 * it seldom does. */
static bool has_near_misses(const Search *search, double leeway) {
    const Prepared *x = search->problem->x;
    const Prepared *y = search->problem->y;
    for (int32_t k = 0; k < x->size; k++)
        for (int32_t l = 0; l < y->size; l++)
            if (fabs(x->structure[k] - y->structure[l]) <= leeway &&
                !alike(search, x->structure[k], y->structure[l]))
                return true;
    return false;
}

otis_code embedding_find(Buffer *scratch, const Problem *problem, double allowance,
                         const Poll *poll, Plan *plan, otis_error *error) {
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    int64_t nodes = (int64_t)x->size + y->size;
    TRY(buffer_resize(
        scratch, nodes * (int64_t)sizeof(Node) + (int64_t)x->size * y->size * (int64_t)sizeof(Pair),
        error));
    Node *rows = scratch->data;
    Search search = {problem,
                     poll,

                     .leeway = 1e-12 * MIN(x->summary.largest, y->summary.largest),
                     .rows = rows,
                     .cols = rows + x->size,
                     .pairs = (Pair *)(rows + nodes),
                     .plan.entries = plan->entries};
    double leeway = difference_at(problem, allowance / problem->alpha);
    if (!run_both(&search) && has_near_misses(&search, leeway)) {
        search.allowance = allowance;
        search.leeway = leeway;
        run_both(&search);
    }
    *plan = search.plan;
    return search.stopped ? ERROR(error, OTIS_STOPPED, "stopped on request") : OTIS_OK;
}
