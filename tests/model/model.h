/* A correct CUDA program made of random calls, and a model of what it should see. It runs on the
 * simulated driver, with the library preloaded or, as a check of the model itself, without.
 *
 *   phase   a stretch with one set of contexts, one size of card and one mix of operations
 *   lane    a stream, with the context that gives a default stream's handle its meaning
 *   block   one allocation. All its work so far comes before the next work on its home lane
 *   worker  blocks, lanes and a pool of its own, driven by one short-lived thread after another
 *
 * The model finds live blocks that overlap, wrong answers, leaks and hangs. The simulated driver
 * finds a block that is reused before its last owner's work is known to be done.
 * A seed fixes each worker's choices, but not how the workers interleave. */
#ifndef GPUSHIM_TESTS_MODEL_H
#define GPUSHIM_TESTS_MODEL_H

#include "../sim/sim.h"
#include "../unit/seeded.h"
#include "base/compiler.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#define MOST_WORKERS 16
#define MOST_CONTEXTS 3
#define MOST_BLOCKS 48

/* A worker's lanes: these, in each context. */
enum lane_kind {
    LANE_LEGACY,
    LANE_PER_THREAD,
    LANE_SHARED, /* one stream for all workers */
    LANE_BLOCKING,
    LANE_NON_BLOCKING,
    LANE_KINDS
};

struct lane {
    enum lane_kind kind;
    CUstream stream;
    CUcontext context;
    CUdevice device;
};

struct block {
    CUdeviceptr address;
    size_t size;
    CUcontext context;
    const struct lane *home;
    uint64_t owner;
    uint64_t buffer_id; /* 0 until asked for */
    CUdevice device;
    bool plain; /* from cuMemAlloc */
    bool from_own_pool;
    bool orphan; /* its pool was destroyed */
};

struct worker {
    uint64_t seed;
    uint64_t operations, goal;
    _Atomic uint64_t heartbeat;
    _Atomic(struct sim_hold *) hold;
    CUcontext current;
    struct lane lanes[MOST_CONTEXTS * LANE_KINDS];
    const struct lane *favourite;
    struct block blocks[MOST_BLOCKS];
    size_t block_count;
    struct block last_freed;
    CUmemoryPool pool; /* on device 0 */
};

struct options {
    uint64_t seed, operations, workers;
    uint64_t phase_length; /* operations */
    uint64_t size_bits;    /* sizes are below 2 to this power */
    uint64_t contexts;     /* 0 lets each phase choose */
    uint64_t peer_access;
    uint64_t decay;       /* leave it to GPUSHIM_POOL_DECAY to give memory back */
    uint64_t event_waits; /* 0: only the library waits for events or asks about them */
    uint64_t inject;      /* an error code, for each driver call in turn */
};

struct phase {
    uint64_t number;
    size_t context_count;
    CUcontext contexts[MOST_CONTEXTS];
    CUmemoryPool pools[2]; /* device 0's default pool, and another that is current at times */
    size_t memory;
    bool tight; /* so an allocation may fail */
    unsigned size_bits;

    /* A narrow phase repeats a few steps in every order, where a broad one would not meet them. */
    size_t only_size; /* or 0 */
    size_t most_blocks;
    unsigned lane_kinds;     /* a bit for each that is drawn */
    unsigned first_use_in_4; /* how often a block is used on the lane that allocates it */
    unsigned last_use_in_4;  /* and on the lane that frees it */
};

extern const struct sim_controls *sim;
extern struct options options;
extern struct phase phase;
extern struct worker workers[MOST_WORKERS];

static inline uint64_t pick(struct worker *worker, uint64_t count)
{
    return seeded_next(&worker->seed) % count;
}

static inline bool one_in(struct worker *worker, uint64_t count)
{
    return pick(worker, count) == 0;
}

/* verdict.c */

/* Makes the nth driver call from now give the error of options.inject. */
void inject_into(uint64_t nth);
bool has_injected(void);

_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1, 2);
/* False for the one failure that an injected error explains; ends the run for any other. */
bool went_as(CUresult result, CUresult wanted, const char *call);
bool went_or_lacked_memory(CUresult result, const char *call);
void expect_equal(uint64_t value, uint64_t wanted, const char *what);

#define MUST_GIVE(wanted, call)           \
    while (!went_as(call, wanted, #call)) \
    continue
#define MUST(call) MUST_GIVE(CUDA_SUCCESS, call)
#define EXPECT(value, wanted) expect_equal((uint64_t)(value), (uint64_t)(wanted), #value)

/* Starts the thread that ends holds which a worker is stuck behind, and reports a hang. */
void watch_start(void);
void holds_release(void);
void count_operation(struct worker *worker);

/* blocks.c */

void enter(struct worker *worker, CUcontext context);
/* Makes the lane's context current, where its handle depends on that. */
CUstream stream_of(struct worker *worker, const struct lane *lane);
const struct lane *any_lane(struct worker *worker);
bool lane_reaches(const struct lane *lane, const struct block *block);
const struct lane *lane_that_reaches(struct worker *worker, const struct block *block);
CUevent event_after(struct worker *worker, const struct lane *lane);
size_t any_size(struct worker *worker);

/* These only make the call. The first is false if memory is tight and there was none. */
bool block_request(struct worker *worker, struct block *block);
void block_return(struct worker *worker, const struct block *block);

/* A block is checked against all the others from its claim until it is disclaimed. */
void block_claim(struct worker *worker, struct block *block);
void block_disclaim(const struct block *block);
void block_touch(struct worker *worker, const struct block *block);
void block_move(struct worker *worker, struct block *block, const struct lane *lane);
/* Relies on the legacy stream's own order where it can, so work on the new lane must follow. */
void block_move_for_work(struct worker *worker, struct block *block, const struct lane *lane);
void blocks_leave_lane(struct worker *worker, const struct lane *lane);
struct block *any_block(struct worker *worker);
struct block block_remove(struct worker *worker, struct block *block);

/* memory.c, streams.c and questions.c: the operations */

typedef void operation(struct worker *worker);
operation allocate_plain, allocate_async, allocate_from_pool, use_block, free_in_order,
    free_elsewhere, free_from_host, hand_over, take_over, long_run, replace_pool, switch_pool;
operation hold_lane, release_hold, sync_lane, query_lane, sync_event, sync_context, replace_stream,
    change_favourite, capture_graph;
operation ask_about_block, ask_about_pool, ask_about_memory, trim_pool, export_block, free_interior;

void lane_open(struct worker *worker, struct lane *lane);
CUmemoryPool pool_create(void);
uint64_t pool_used(CUmemoryPool pool);
void mailbox_empty(struct worker *worker);

/* worker.c and phase.c */

/* Chooses a mix of operations, and runs this many on each worker. */
void workers_run(uint64_t *seed, uint64_t count);
void phases_run(void);
uint64_t operations_done(void);

#endif
