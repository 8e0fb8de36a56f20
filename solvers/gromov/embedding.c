#include "solvers/gromov/embedding.h"

/* Entries this close count as equal, which allows for data in single precision. */
static const double LIKENESS = 1e-5;
static const double LEAST_MASS = 1e-13;

/* The budget, in looks at a pair, is this many times n m (n + m), within limits. Where all of one
 * space must be used, a search can turn back early, and is far likelier to come to an end. */
static const double EFFORT_FOR_WHOLE = 64;
static const double EFFORT_FOR_PART = 2;
static const double LEAST_WORK = 3e4;
static const double MOST_WORK = 4e8;

typedef struct {
    int32_t row;
    int32_t col;
} Pair;

typedef struct {
    double room;  /* the mass that it can still take */
    double reach; /* how much of that its open pairs could bring */
    int64_t pairs;
    int64_t last; /* of those */
    double blame; /* 1, and 1 more for each time that it was left with none */
} Node;

typedef struct {
    const Problem *problem;
    const Poll *poll;
    bool shared; /* a point may be in several entries */
    double rounding;
    Node *rows;
    Node *cols;
    Pair *pairs; /* the open ones come first */
    Plan plan;
    double spare; /* the mass that the open pairs could take beyond need, at the last choice */
    double work_left;
    bool stopped;
} Search;

static bool alike(const Search *search, double c, double d) {
    return fabs(c - d) <= LIKENESS * fabs(c) + search->rounding;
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
    int64_t kept = 0;
    for (int64_t k = 0; k < open; k++) {
        Pair pair = search->pairs[k];
        if (alike(search, x->structure[c + pair.row], y->structure[d + pair.col]) &&
            alike(search, x->transposed[c + pair.row], y->transposed[d + pair.col]) &&
            search->rows[pair.row].room > 0 && search->cols[pair.col].room > 0)
            swap_pairs(search->pairs, kept++, k);
    }
    return kept;
}

static void note_pair(Node *node, int64_t pair, double mass, bool shared) {
    node->reach = shared ? node->reach + mass : MAX(node->reach, mass);
    node->pairs++;
    node->last = pair;
}

/* Returns what one side can still take, and a pair of the point that has the fewest for its blame.
 */
static double survey(const Node *nodes, int32_t count, int64_t *pair) {
    long double reach = 0;
    double fewest = INFINITY;
    for (const Node *node = nodes; node < nodes + count; node++) {
        if (node->pairs > 0 && (double)node->pairs < fewest * node->blame) {
            fewest = (double)node->pairs / node->blame;
            *pair = node->last;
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

/* The pair to try next, from the side that can spare less, or -1 if the mass does not fit. */
static int64_t choose_pair(Search *search, int64_t open, double mass) {
    for (int64_t k = 0; k < open; k++) {
        Node *row = search->rows + search->pairs[k].row;
        Node *col = search->cols + search->pairs[k].col;
        double most = MIN(row->room, col->room);
        note_pair(row, k, most, search->shared);
        note_pair(col, k, most, search->shared);
    }
    int64_t of_row = -1;
    int64_t of_col = -1;
    double by_rows = survey(search->rows, search->problem->x->size, &of_row);
    double by_cols = survey(search->cols, search->problem->y->size, &of_col);
    clear_notes(search->rows, search->problem->x->size, by_rows < mass - LEAST_MASS);
    clear_notes(search->cols, search->problem->y->size, by_cols < mass - LEAST_MASS);
    search->spare = MIN(by_rows, by_cols) - mass;
    if (search->spare < -LEAST_MASS)
        return -1;
    return by_rows <= by_cols + LEAST_MASS ? of_row : of_col;
}

static void use_room(const Search *search, Node *node, double mass) {
    node->room =
        search->shared && node->room - mass > LEAST_MASS * node->room ? node->room - mass : 0;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the plan has entries
static bool extend(Search *search, int64_t open, long double mass) {
    while (mass > LEAST_MASS) {
        search->work_left -= (double)(open + search->problem->x->size + search->problem->y->size);
        search->stopped =
            search->stopped || (open > 1000 && poll_caller(search->poll, NULL) != OTIS_OK);
        int64_t chosen = search->work_left > 0 && !search->stopped
                             ? choose_pair(search, open, (double)mass)
                             : -1;
        if (chosen < 0)
            return false;
        Pair pair = search->pairs[chosen];
        swap_pairs(search->pairs, chosen, --open);
        double row_room = search->rows[pair.row].room;
        double col_room = search->cols[pair.col].room;
        double moved = MIN(MIN(row_room, col_room), (double)mass);
        search->plan.entries[search->plan.count++] = (Entry){pair.row, pair.col, moved};
        use_room(search, search->rows + pair.row, moved);
        use_room(search, search->cols + pair.col, moved);
        if (extend(search, keep_compatible(search, open, pair), mass - moved))
            return true;
        search->plan.count--;
        search->rows[pair.row].room = row_room;
        search->cols[pair.col].room = col_room;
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
                (!problem->cost || problem->cost[i * padded(y->size) + j] == 0) &&
                alike(search, x->structure[i * (padded(x->size) + 1)],
                      y->structure[j * (padded(y->size) + 1)]))
                search->pairs[open++] = (Pair){i, j};
    return open;
}

static bool run(Search *search, bool shared) {
    const Problem *problem = search->problem;
    double n = problem->x->size;
    double m = problem->y->size;
    for (int32_t i = 0; i < problem->x->size; i++)
        search->rows[i] = (Node){.room = problem_row_room(problem, i), .blame = 1};
    for (int32_t j = 0; j < problem->y->size; j++)
        search->cols[j] = (Node){.room = problem_col_room(problem, j), .blame = 1};
    search->shared = shared;
    int64_t open = open_pairs(search);
    choose_pair(search, open, 1);
    double effort = search->spare <= LEAST_MASS ? EFFORT_FOR_WHOLE : EFFORT_FOR_PART;
    search->work_left = MIN(LEAST_WORK + effort * n * m * (n + m), MOST_WORK);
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

otis_code embedding_find(Buffer *scratch, const Problem *problem, const Poll *poll, Plan *plan,
                         otis_error *error) {
    const Prepared *x = problem->x;
    const Prepared *y = problem->y;
    int64_t nodes = (int64_t)x->size + y->size;
    TRY(buffer_resize(
        scratch, nodes * (int64_t)sizeof(Node) + (int64_t)x->size * y->size * (int64_t)sizeof(Pair),
        error));
    Node *rows = scratch->data;
    Search search = {problem,
                     poll,
                     .rounding = 1e-12 * MIN(x->summary.largest, y->summary.largest),
                     .rows = rows,
                     .cols = rows + x->size,
                     .pairs = (Pair *)(rows + nodes),
                     .plan.entries = plan->entries};
    /* One to one comes first, as it turns back much sooner. */
    bool semi_relaxed = problem->plans == PLANS_SEMI_RELAXED;
    if (!run(&search, semi_relaxed) && !semi_relaxed &&
        (can_share(&search, x) || can_share(&search, y)))
        run(&search, true);
    *plan = search.plan;
    return search.stopped ? ERROR(error, OTIS_STOPPED, "stopped on request") : OTIS_OK;
}
