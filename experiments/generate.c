#include "experiments/generate.h"

#include <math.h>
#include <string.h>

#include "core/hash.h"
#include "core/random.h"
#include "core/space.h"

const GenerateSettings GENERATE_DEFAULTS = {
    .count = 200,
    .classes = 4,
    .size = 30,
    .spread = 0.2,
    .dim = 2,
    .noise = 0.1,
    .p_in = 0.7,
    .p_out = 0.05,
};

#define FIELD(name) offsetof(GenerateSettings, name)

const Option GENERATE_OPTIONS[] = {
    {"count", OPTION_INTEGER, FIELD(count), "spaces to make", .min = 1, .max = 1e9},
    {"classes", OPTION_INTEGER, FIELD(classes), "classes, which take turns", .min = 1, .max = 1e9},
    {"size", OPTION_INTEGER, FIELD(size), "mean number of points in a space", .min = 1,
     .max = SPACE_MAX_POINTS / 2.0},
    {"spread", OPTION_REAL, FIELD(spread), "sizes differ from --size by up to this share of it",
     .max = 1},
    {"dim", OPTION_INTEGER, FIELD(dim), "columns of the features or coordinates", .min = 1,
     .max = 1e6},
    {"noise", OPTION_REAL, FIELD(noise), "standard deviation of the noise in each column",
     .max = 1e6},
    {"seed", OPTION_INTEGER, FIELD(seed), "seed of the random numbers", .max = INFINITY},
    {0},
};

const Option BLOCK_MODEL_OPTIONS[] = {
    {"p-in", OPTION_REAL, FIELD(p_in), "sbm: probability of an edge within a community", .max = 1},
    {"p-out", OPTION_REAL, FIELD(p_out), "sbm: probability of an edge between communities",
     .max = 1},
    {0},
};

/* Separate streams, so that changing --dim, say, leaves the edges as they were. */
typedef enum { DRAW_SIZE, DRAW_EDGES, DRAW_POINTS, DRAW_CENTRE } Draw;

static Random stream(const GenerateSettings *settings, Draw draw, int64_t space) {
    return random_stream(settings->seed, hash_next(draw, space));
}

static int64_t space_size(const Collection *collection, int64_t space) {
    return collection->offsets[space + 1] - collection->offsets[space];
}

/* Sets the count, the offsets and the classes. */
static otis_code lay_out(const GenerateSettings *settings, Collection *collection,
                         otis_error *error) {
    TRY(options_check(GENERATE_OPTIONS, settings, error));
    TRY(memory_require((double)settings->count * (double)settings->size *
                           (double)(settings->dim + 1) * sizeof(double),
                       error));
    collection->count = settings->count;
    ALLOCATE(&collection->pool, collection->offsets, settings->count + 1, error);
    ALLOCATE(&collection->pool, collection->classes, settings->count, error);
    int64_t reach = MIN((int64_t)(settings->spread * (double)settings->size), settings->size - 1);
    for (int64_t k = 0; k < settings->count; k++) {
        Random random = stream(settings, DRAW_SIZE, k);
        int64_t size = settings->size - reach + random_below(&random, 2 * reach + 1);
        collection->offsets[k + 1] = collection->offsets[k] + size;
        collection->classes[k] = k % settings->classes;
    }
    return OTIS_OK;
}

static void add_noise(const GenerateSettings *settings, Random *random, double *point) {
    for (int64_t axis = 0; axis < settings->dim; axis++)
        point[axis] += settings->noise * random_normal(random);
}

/* Communities are runs of nodes, which is what lets draw_edges skip along them. */
static void draw_nodes(const GenerateSettings *settings, Collection *collection, int64_t graph) {
    Random random = stream(settings, DRAW_POINTS, graph);
    int64_t size = space_size(collection, graph);
    for (int64_t node = 0; node < size; node++) {
        int64_t row = collection->offsets[graph] + node;
        int64_t community = node * (collection->classes[graph] + 1) / size;
        collection->labels[row] = community;
        /* Centres ignore the seed, so that sets from two seeds can be compared. */
        Random centre = random_stream(DRAW_CENTRE, community);
        double *features = collection->features + row * settings->dim;
        for (int64_t axis = 0; axis < settings->dim; axis++)
            features[axis] = random_normal(&centre);
        add_noise(settings, &random, features);
    }
}

/* Joins `node` to each of begin to end - 1 with the given probability. The gaps between successes
 * are geometric, so the time follows the edges, not the pairs (Batagelj and Brandes, 2005). */
static otis_code join_at_random(int64_t node, int64_t begin, int64_t end, double probability,
                                Random *random, Buffer *edges, otis_error *error) {
    for (int64_t other = begin; probability > 0; other++) {
        double gap = floor(log(random_uniform(random)) / log1p(-probability));
        if (gap >= (double)(end - other))
            break;
        other += (int64_t)gap;
        int64_t edge[2] = {node, other};
        TRY(buffer_append(edges, edge, sizeof edge, error));
    }
    return OTIS_OK;
}

static otis_code draw_edges(const GenerateSettings *settings, const Collection *collection,
                            int64_t graph, Buffer *edges, otis_error *error) {
    Random random = stream(settings, DRAW_EDGES, graph);
    const int64_t *community = collection->labels + collection->offsets[graph];
    int64_t size = space_size(collection, graph);
    int64_t end = 0; /* of the node's community */
    for (int64_t node = 0; node < size; node++) {
        while (end < size && community[end] == community[node])
            end++;
        TRY(join_at_random(node, node + 1, end, settings->p_in, &random, edges, error));
        TRY(join_at_random(node, end, size, settings->p_out, &random, edges, error));
    }
    return OTIS_OK;
}

static double expected_edges(const GenerateSettings *settings, const Collection *collection) {
    double edges = 0;
    for (int64_t k = 0; k < collection->count; k++) {
        double size = (double)space_size(collection, k);
        double within = 1 / (double)(collection->classes[k] + 1);
        edges += size * (size - 1) / 2 * (within * settings->p_in + (1 - within) * settings->p_out);
    }
    return edges;
}

otis_code generate_block_models(const GenerateSettings *settings, Collection *collection,
                                otis_error *error) {
    const int64_t edge_size = 2 * sizeof *collection->edges;
    Pool *pool = &collection->pool;
    TRY(options_check(BLOCK_MODEL_OPTIONS, settings, error));
    TRY(lay_out(settings, collection, error));
    /* The edges are held twice while they are copied. */
    TRY(memory_require(2 * expected_edges(settings, collection) * (double)edge_size, error));
    int64_t nodes = collection->offsets[collection->count];
    collection->feature_dim = settings->dim;
    collection->label_dim = 1;
    ALLOCATE(pool, collection->features, size_product(nodes, settings->dim), error);
    ALLOCATE(pool, collection->labels, nodes, error);
    ALLOCATE(pool, collection->edge_offsets, collection->count + 1, error);

    SCOPED(buffer_free) Buffer edges = {0};
    for (int64_t graph = 0; graph < collection->count; graph++) {
        draw_nodes(settings, collection, graph);
        TRY(draw_edges(settings, collection, graph, &edges, error));
        collection->edge_offsets[graph + 1] = edges.size / edge_size;
    }
    ALLOCATE(pool, collection->edges, 2 * collection->edge_offsets[collection->count], error);
    if (edges.size > 0)
        memcpy(collection->edges, edges.data, edges.size);
    TRY(collection_name_spaces(collection, "sbm", error));
    return collection_finish(collection, error);
}

typedef enum { RING, SEGMENT, SPIRAL, CROSS, CURVE_COUNT } Curve;

typedef struct {
    double x;
    double y;
} PlanePoint;

/* The point at `t`, in (0, 1), along a curve within the unit disc. */
static PlanePoint curve_point(Curve curve, double t) {
    switch (curve) {
    case RING:
        return (PlanePoint){cos(2 * M_PI * t), sin(2 * M_PI * t)};
    case SEGMENT:
        return (PlanePoint){2 * t - 1, 0};
    case SPIRAL:
        return (PlanePoint){t * cos(4 * M_PI * t), t * sin(4 * M_PI * t)};
    default:
        return t < 0.5 ? (PlanePoint){4 * t - 1, 0} : (PlanePoint){0, 4 * t - 3};
    }
}

/* A rotation by a random angle in the plane of each axis and the next. */
static void turn(double *points, int64_t size, int64_t dim, Random *random) {
    for (int64_t axis = 0; axis + 1 < dim; axis++) {
        PlanePoint unit = curve_point(RING, random_uniform(random));
        for (int64_t k = 0; k < size; k++) {
            double *pair = points + k * dim + axis;
            PlanePoint old = {pair[0], pair[1]};
            pair[0] = unit.x * old.x - unit.y * old.y;
            pair[1] = unit.y * old.x + unit.x * old.y;
        }
    }
}

static void draw_cloud(const GenerateSettings *settings, Collection *collection, int64_t cloud) {
    Random random = stream(settings, DRAW_POINTS, cloud);
    Curve curve = collection->classes[cloud] % CURVE_COUNT;
    int64_t stretch = 1 + collection->classes[cloud] / CURVE_COUNT;
    int64_t size = space_size(collection, cloud);
    double *points = collection->coords + collection->offsets[cloud] * settings->dim;
    for (int64_t k = 0; k < size; k++) {
        /* One point in each piece of the curve, so that a small cloud still shows its shape. */
        PlanePoint place = curve_point(curve, ((double)k + random_uniform(&random)) / (double)size);
        double *point = points + k * settings->dim;
        point[0] = (double)stretch * place.x;
        if (settings->dim > 1)
            point[1] = place.y;
        add_noise(settings, &random, point);
    }
    turn(points, size, settings->dim, &random);
}

otis_code generate_clouds(const GenerateSettings *settings, Collection *collection,
                          otis_error *error) {
    TRY(lay_out(settings, collection, error));
    collection->coord_dim = settings->dim;
    ALLOCATE(&collection->pool, collection->coords,
             size_product(collection->offsets[collection->count], settings->dim), error);
    for (int64_t cloud = 0; cloud < collection->count; cloud++)
        draw_cloud(settings, collection, cloud);
    TRY(collection_name_spaces(collection, "clouds", error));
    return collection_finish(collection, error);
}
