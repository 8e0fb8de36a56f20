/* MPI's own failures keep its default handler, which ends every rank. */
#include "framework/driver/ranks.h"

#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "framework/driver/node_memory.h"
#include "framework/driver/petsc.h"
#include "framework/scheduler.h"

/* Open MPI leaks from plugins that it unloads, which no suppression can name. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define UNCHECKED_FOR_LEAKS(call) (__lsan_disable(), (call), __lsan_enable())
#else
#define UNCHECKED_FOR_LEAKS(call) (call)
#endif

typedef struct {
    Ranks functions; /* first, so that a team's `ranks` points at the whole */
    MPI_Comm world;
    MPI_Comm node; /* the ranks that can share memory with this one */
} MpiRanks;

enum { TAG_REQUEST, TAG_BYTES, TAG_UNIT, TAG_PASSED };

/* MPI counts in ints, so longer arrays go in pieces. */
static const int64_t PIECE_BYTES = 1 << 30;

static MPI_Comm world_of(const Team *team) {
    return ((const MpiRanks *)team->ranks)->world;
}

void ranks_abort(const otis_error *error) {
    fprintf(stderr, "otis: %s\n", error->message);
    MPI_Abort(MPI_COMM_WORLD, OTIS_FAILED);
}

static void broadcast(const Team *team, void *bytes, int64_t size, int root) {
    for (int64_t at = 0; at < size; at += PIECE_BYTES)
        MPI_Bcast((char *)bytes + at, (int)MIN(size - at, PIECE_BYTES), MPI_BYTE, root,
                  world_of(team));
}

static void send_pieces(MPI_Comm world, const void *bytes, int64_t size, int to, int tag) {
    for (int64_t at = 0; at < size; at += PIECE_BYTES)
        MPI_Send((const char *)bytes + at, (int)MIN(size - at, PIECE_BYTES), MPI_BYTE, to, tag,
                 world);
}

static void receive_pieces(MPI_Comm world, void *bytes, int64_t size, int from, int tag) {
    for (int64_t at = 0; at < size; at += PIECE_BYTES)
        MPI_Recv((char *)bytes + at, (int)MIN(size - at, PIECE_BYTES), MPI_BYTE, from, tag, world,
                 MPI_STATUS_IGNORE);
}

static void pass(const Team *team, void *bytes, int64_t size, int from, int to) {
    if (team->rank == from)
        send_pieces(world_of(team), bytes, size, to, TAG_PASSED);
    if (team->rank == to)
        receive_pieces(world_of(team), bytes, size, from, TAG_PASSED);
}

static int lowest(const Team *team, int value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, world_of(team));
    return value;
}

/* MPI only advises that an all-reduce give every rank the same bits, on which they branch. */
static void reduce(const Team *team, double *values, int64_t count, MPI_Op operation) {
    const int64_t most = PIECE_BYTES / (int64_t)sizeof *values;
    for (int64_t at = 0; at < count; at += most)
        MPI_Reduce(team->rank == 0 ? MPI_IN_PLACE : values + at, values + at,
                   (int)MIN(count - at, most), MPI_DOUBLE, operation, 0, world_of(team));
    broadcast(team, values, count * (int64_t)sizeof *values, 0);
}

static void sum(const Team *team, double *values, int64_t count) {
    reduce(team, values, count, MPI_SUM);
}

static void max(const Team *team, double *values, int64_t count) {
    reduce(team, values, count, MPI_MAX);
}

static void share_memory(const Team *team, NodeBlock *block) {
    MPI_Comm node = ((const MpiRanks *)team->ranks)->node;
    int place;
    int sharers;
    MPI_Comm_rank(node, &place);
    MPI_Comm_size(node, &sharers);
    if (sharers == 1)
        return;
    NodeMemoryKey key;
    void *bytes = place == 0 ? node_memory_create(block->size, &key) : NULL;
    MPI_Bcast(&key, sizeof key, MPI_BYTE, 0, node);
    if (place > 0)
        bytes = node_memory_join(block->size, key);
    int all_mapped = bytes != NULL;
    MPI_Allreduce(MPI_IN_PLACE, &all_mapped, 1, MPI_INT, MPI_MIN, node);
    if (place == 0 && key.descriptor >= 0)
        close(key.descriptor);
    if (all_mapped)
        *block = (NodeBlock){bytes, block->size, sharers, place, .mapped = true};
    else if (bytes)
        munmap(bytes, block->size);
}

/* A thread asks rank 0 for work by handing in its last unit. The bytes of the result follow, or the
 * message if `code` is an error. A rank ends with a request for FAREWELL, which gets no answer. */
typedef struct {
    int64_t unit;
    int64_t size;
    int64_t code;
} Request;

enum { FAREWELL = NO_UNIT - 1 };

/* One rank's end of a job. */
typedef struct {
    MPI_Comm world;
    MPI_Request stop; /* a barrier that rank 0 joins last, when the job has failed or ended */
    bool stop_sent;
    int busy_ranks;
    Buffer received;
} Exchange;

static void receive_bytes(Exchange *exchange, int64_t size, int source) {
    otis_error error;
    /* The sender is blocked, and only a receive would free it. */
    if (buffer_resize(&exchange->received, size, &error) != OTIS_OK)
        ranks_abort(&error);
    receive_pieces(exchange->world, exchange->received.data, size, source, TAG_BYTES);
}

static void answer(Exchange *exchange, Scheduler *scheduler, int source) {
    Request request;
    MPI_Recv(&request, sizeof request, MPI_BYTE, source, TAG_REQUEST, exchange->world,
             MPI_STATUS_IGNORE);
    if (request.unit == FAREWELL) {
        exchange->busy_ranks--;
        return;
    }
    receive_bytes(exchange, request.size, source);
    scheduler_fail(scheduler, (otis_code)request.code, exchange->received.data);
    int64_t unit = scheduler_trade(scheduler, request.unit, &exchange->received);
    MPI_Send(&unit, 1, MPI_INT64_T, source, TAG_UNIT, exchange->world);
}

static bool serve(void *context, Scheduler *scheduler) {
    Exchange *exchange = context;
    for (int asked = 1; asked;) {
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, TAG_REQUEST, exchange->world, &asked, &status);
        if (asked)
            answer(exchange, scheduler, status.MPI_SOURCE);
    }
    bool over = exchange->busy_ranks == 0 || scheduler_failure(scheduler, NULL) != OTIS_OK;
    if (over && !exchange->stop_sent) {
        MPI_Ibarrier(exchange->world, &exchange->stop);
        exchange->stop_sent = true;
    }
    return exchange->busy_ranks > 0;
}

static int64_t ask(void *context, Scheduler *scheduler, int64_t unit, Buffer *output) {
    Exchange *exchange = context;
    otis_error error;
    otis_code code = scheduler_failure(scheduler, &error);
    const char *bytes = code == OTIS_OK ? output->data : (const void *)&error;
    Request request = {unit, code == OTIS_OK ? output->size : (int64_t)sizeof error, code};
    MPI_Send(&request, sizeof request, MPI_BYTE, 0, TAG_REQUEST, exchange->world);
    send_pieces(exchange->world, bytes, request.size, 0, TAG_BYTES);
    MPI_Recv(&unit, 1, MPI_INT64_T, 0, TAG_UNIT, exchange->world, MPI_STATUS_IGNORE);
    return unit;
}

static bool heed_stop(void *context, Scheduler *scheduler) {
    Exchange *exchange = context;
    int stopped;
    MPI_Test(&exchange->stop, &stopped, MPI_STATUS_IGNORE);
    if (stopped)
        scheduler_fail(scheduler, OTIS_STOPPED, &(otis_error){"stopped by another rank"});
    return false;
}

static otis_code map(const Team *team, const Job *job, otis_error *error) {
    Exchange exchange = {.world = world_of(team), .busy_ranks = team->size - 1};
    Link link = {.context = &exchange, .listen = serve};
    if (team->rank > 0) {
        link = (Link){.context = &exchange, .listen = heed_stop, .trade = ask};
        MPI_Ibarrier(exchange.world, &exchange.stop);
    }
    otis_code code = scheduler_run(team, job, &link, error);
    if (team->rank > 0)
        MPI_Send(&(Request){.unit = FAREWELL}, sizeof(Request), MPI_BYTE, 0, TAG_REQUEST,
                 exchange.world);
    MPI_Wait(&exchange.stop, MPI_STATUS_IGNORE);
    buffer_free(&exchange.received);
    return team_agree(team, code, error);
}

/* MPI_Init takes a third of a second, which a run with no launcher is spared. */
static bool under_launcher(void) {
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK");
}

/* The cores that this rank is bound to, each divided among the ranks that are bound to it. */
static int share_of_cores(MPI_Comm node) {
    cpu_set_t mine;
    CPU_ZERO(&mine);
    sched_getaffinity(0, sizeof mine, &mine);
    int users[CPU_SETSIZE];
    for (int core = 0; core < CPU_SETSIZE; core++)
        users[core] = CPU_ISSET(core, &mine) != 0;
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    double share = 0;
    for (int core = 0; core < CPU_SETSIZE; core++)
        share += CPU_ISSET(core, &mine) ? 1.0 / users[core] : 0;
    return MAX(1, (int)(share + 1e-6));
}

otis_code ranks_start(Team *team, otis_error *error) {
    otis_code code = team_of_threads(0, team, error);
    if (!under_launcher())
        return code;
    int support;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &support);
    static MpiRanks ranks = {.functions = {map, broadcast, pass, lowest, sum, max, share_memory}};
    MPI_Comm_dup(MPI_COMM_WORLD, &ranks.world);
    MPI_Comm_split_type(ranks.world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &ranks.node);
    MPI_Comm_rank(ranks.world, &team->rank);
    MPI_Comm_size(ranks.world, &team->size);
    team->ranks = &ranks.functions;
    if (support < MPI_THREAD_SERIALIZED)
        code = ERROR(error, OTIS_FAILED, "this MPI library was built without thread support");
    TRY(team_agree(team, code, error));
    int share = share_of_cores(ranks.node);
    team->threads = MIN(team->threads, share);
    /* The narrowest of the instruction sets that the ranks chose, which all of them run. */
    team->kernels = kernels_up_to(lowest(team, team->kernels->vector_bytes));
    return OTIS_OK;
}

static bool mpi_runs(void) {
    int started;
    MPI_Initialized(&started);
    return started;
}

/* A process on its own needs no daemon and no network, and so must open no port. */
static void start_alone(void) {
    setenv("OMPI_MCA_ess_singleton_isolated", "1", true);
    setenv("OMPI_MCA_pml", "ob1", true);
    setenv("OMPI_MCA_btl", "self", true);
    setenv("OMPI_MCA_osc", "pt2pt", true);
    int support;
    UNCHECKED_FOR_LEAKS(MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &support));
}

int ranks_communicator(const Team *team) {
    if (!mpi_runs())
        start_alone();
    return MPI_Comm_c2f(team->ranks ? world_of(team) : MPI_COMM_SELF);
}

void ranks_stop(Team *team) {
    petsc_stop();
    if (mpi_runs())
        MPI_Finalize();
    team->ranks = NULL;
}

const char *ranks_mpi_version(void) {
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    return version;
}
