/* Sets each phase up, ends it in one of several ways, and checks that nothing has leaked. */
#include "model.h"

#include <time.h>
#include <unistd.h>

#define TIGHT_MEMORY (256 * MIB)
#define DECAY_PATIENCE_SECONDS 30

/* The ABI that every driver has, whichever one the headers prefer. */
CUresult create_context(CUcontext *context, unsigned flags,
                        CUdevice device) __asm__("cuCtxCreate_v2");

struct phase phase;
struct worker workers[MOST_WORKERS];

/* Between phases the main thread acts as one worker after another. */
static struct worker *act_as(size_t index)
{
    workers[index].current = NULL;
    enter(&workers[index], phase.contexts[0]);
    return &workers[index];
}

/* Device 0's primary context, then device 1's, then a second context on device 0. */
static CUdevice device_of(size_t context)
{
    return context == 1;
}

static void open_contexts(size_t count)
{
    for (size_t i = phase.context_count; i < count; i++) {
        if (i < SIM_DEVICES) {
            MUST(cuDevicePrimaryCtxRetain(&phase.contexts[i], device_of(i)));
        } else {
            MUST(create_context(&phase.contexts[i], 0, device_of(i)));
            MUST(cuCtxPopCurrent(NULL));
        }
        if (i == 1 && options.peer_access) {
            MUST(cuCtxSetCurrent(phase.contexts[i]));
            MUST(cuCtxEnablePeerAccess(phase.contexts[0], 0));
        }
    }
    if (count > phase.context_count)
        phase.context_count = count;
}

static void close_contexts(bool reset)
{
    MUST(cuCtxSetCurrent(NULL));
    for (; phase.context_count; phase.context_count--) {
        size_t i = phase.context_count - 1;
        if (i >= SIM_DEVICES) {
            MUST(cuCtxDestroy(phase.contexts[i]));
            continue;
        }
        if (reset)
            MUST(cuDevicePrimaryCtxReset(device_of(i)));
        MUST(cuDevicePrimaryCtxRelease(device_of(i)));
    }
}

static void open_lanes(struct worker *worker)
{
    for (size_t i = 0; i < phase.context_count * LANE_KINDS; i++) {
        size_t context = i / LANE_KINDS;
        struct lane *lane = &worker->lanes[i];
        *lane = (struct lane){i % LANE_KINDS, NULL, phase.contexts[context], device_of(context)};
        if (lane->kind == LANE_PER_THREAD)
            lane->stream = CU_STREAM_PER_THREAD;
        else if (lane->kind == LANE_SHARED && worker != workers)
            lane->stream = workers[0].lanes[i].stream;
        else if (lane->kind != LANE_LEGACY)
            lane_open(worker, lane);
    }
    worker->favourite = &worker->lanes[pick(worker, LANE_KINDS)];
}

static void close_lanes(struct worker *worker)
{
    for (size_t i = 0; i < phase.context_count * LANE_KINDS; i++)
        if (worker->lanes[i].kind >= (worker == workers ? LANE_SHARED : LANE_BLOCKING))
            MUST(cuStreamDestroy(worker->lanes[i].stream));
}

static void set_memory(bool tight)
{
    phase.tight = tight;
    phase.memory = tight ? TIGHT_MEMORY : 8 * SIM_MEMORY;
    for (int device = 0; device < SIM_DEVICES; device++)
        sim->set_memory(device, phase.memory);
}

static void choose_habits(uint64_t *seed)
{
    static const size_t block_counts[] = {1, 2, 8, MOST_BLOCKS};
    static const unsigned uses[] = {0, 0, 2, 4};
    phase.size_bits = options.size_bits - seeded_next(seed) % 3 * 4;
    phase.only_size = seeded_next(seed) % 2 ? 0 : (size_t)3 << (phase.size_bits - 2);
    phase.most_blocks = block_counts[seeded_next(seed) % COUNT_OF(block_counts)];
    phase.lane_kinds = 1 + seeded_next(seed) % ((1U << LANE_KINDS) - 1);
    if (seeded_next(seed) % 3 == 0)
        phase.lane_kinds = 1U << LANE_LEGACY | 1U << LANE_PER_THREAD | 1U << LANE_BLOCKING;
    phase.first_use_in_4 = uses[seeded_next(seed) % COUNT_OF(uses)];
    phase.last_use_in_4 = uses[seeded_next(seed) % COUNT_OF(uses)];
}

static void begin(uint64_t *seed)
{
    uint64_t contexts = 1 + seeded_next(seed) % MOST_CONTEXTS;
    choose_habits(seed);
    set_memory(seeded_next(seed) % 4 == 0);

    open_contexts(options.contexts ? options.contexts : contexts);
    MUST(cuDeviceGetDefaultMemPool(&phase.pools[0], 0));
    phase.pools[1] = pool_create();
    for (size_t i = 0; i < options.workers; i++) {
        struct worker *worker = act_as(i);
        worker->seed = seeded_next(seed);
        worker->pool = pool_create();
        open_lanes(worker);
    }
}

static void check_shared_pools(void)
{
    uint64_t live[SIM_DEVICES] = {0};
    CUmemoryPool second_device;
    for (const struct worker *worker = workers; worker < workers + options.workers; worker++)
        for (const struct block *block = worker->blocks;
             block < worker->blocks + worker->block_count; block++)
            if (!block->plain && !block->from_own_pool && !block->orphan)
                live[block->device] += block->size;
    MUST(cuDeviceGetDefaultMemPool(&second_device, 1));
    EXPECT(pool_used(phase.pools[0]) + pool_used(phase.pools[1]), live[0]);
    EXPECT(pool_used(second_device), live[1]);
}

static void sync_contexts(void)
{
    for (size_t i = 0; i < phase.context_count; i++) {
        MUST(cuCtxSetCurrent(phase.contexts[i]));
        MUST(cuCtxSynchronize());
    }
}

static void end_by_freeing(void)
{
    for (size_t i = options.workers; i-- > 0;) {
        struct worker *worker = act_as(i);
        while (worker->block_count)
            free_in_order(worker);
        close_lanes(worker);
    }
}

/* Plain blocks end with their context. Async blocks outlive it, and are freed in the next. */
static void end_by_teardown(bool reset)
{
    size_t count = phase.context_count;
    close_contexts(reset);
    EXPECT(sim->usage().contexts + sim->usage().streams + sim->usage().events, 0);
    set_memory(false); /* live blocks may have left no room for a context */
    open_contexts(count);
    for (size_t i = 0; i < options.workers; i++) {
        struct worker *worker = act_as(i);
        while (worker->block_count) {
            struct block block = block_remove(worker, worker->blocks);
            block_disclaim(&block);
            if (block.plain)
                MUST_GIVE(CUDA_ERROR_INVALID_VALUE, cuMemFree(block.address));
            else
                MUST(cuMemFreeAsync(block.address, NULL));
        }
    }
}

/* What fits without the library has to fit with it. GPUSHIM_FILL would need as much on the host. */
static void take_whole_cards(void)
{
    for (size_t i = 0; i < phase.context_count && i < SIM_DEVICES; i++) {
        CUdeviceptr card;
        MUST(cuCtxSetCurrent(phase.contexts[i]));
        MUST(cuMemAlloc(&card, phase.memory));
        MUST(cuMemFreeAsync(card, NULL));
    }
}

static void wait_for_decay(void)
{
    time_t start = time(NULL);
    while (sim->usage().blocks && time(NULL) - start < DECAY_PATIENCE_SECONDS)
        usleep(1000);
}

static void check_for_leaks(void)
{
    sync_contexts();
    if (options.decay)
        wait_for_decay();
    else
        take_whole_cards();
    sync_contexts();

    struct sim_usage usage = sim->usage();
    EXPECT(usage.blocks, 0);
    EXPECT(usage.pools, 0);
    EXPECT(usage.taken_bytes[0] + usage.taken_bytes[1], 0);
    EXPECT(usage.streams <= phase.context_count, true); /* the library's own */
}

static void end(uint64_t *seed)
{
    uint64_t ending = seeded_next(seed) % 6;
    holds_release();
    mailbox_empty(act_as(0));
    check_shared_pools();
    if (ending < 2)
        end_by_teardown(ending);
    else
        end_by_freeing();
    for (size_t i = 0; i < options.workers; i++)
        MUST(cuMemPoolDestroy(workers[i].pool));
    MUST(cuMemPoolDestroy(phase.pools[1]));
    check_for_leaks();
    if (seeded_next(seed) % 2)
        close_contexts(false);
}

uint64_t operations_done(void)
{
    uint64_t total = 0;
    for (size_t i = 0; i < options.workers; i++)
        total += workers[i].operations;
    return total;
}

void phases_run(void)
{
    uint64_t seed = options.seed;
    MUST(cuInit(0));
    watch_start();
    for (; operations_done() < options.operations; phase.number++) {
        begin(&seed);
        workers_run(&seed, options.phase_length / options.workers + 1);
        end(&seed);
    }
}
