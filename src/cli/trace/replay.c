#include "cli/trace/replay.h"

#include "cli/trace/model.h"
#include "cli/trace/walk.h"
#include "pool/observe.h"

/* Below the model's addresses, so the pool takes it for somebody else's. */
#define FOREIGN_ADDRESS 512

/* In a long pause, the rounds between these would only release sooner what the last ones do. */
#define FIRST_ROUNDS 2
#define LAST_ROUNDS 3

#define EVENTS_PER_REPORT 4096

struct run {
    struct replay *replay;
    uint64_t period_ns, next_round_ns;
    uint64_t restraints;
    struct table own_streams;
    struct pool_figures refusals; /* calls that the pool did not get to see */
};

/* All threads are played by one, so each per-thread stream gets a handle of its own. */
struct own_stream {
    struct entry entry;
    uint64_t thread;
};

static CUstream stream_of(struct run *run, const struct trace_event *event)
{
    if (event->stream != (uintptr_t)CU_STREAM_PER_THREAD)
        return event->stream ? (CUstream)event->stream : CU_STREAM_LEGACY;
    uint64_t handle =
        ((uintptr_t)model.context * 0x9e3779b97f4a7c15ULL ^ event->thread) | 1ULL << 63;
    struct own_stream *own = table_get(&run->own_streams, handle, sizeof *own);
    own->thread = event->thread;
    return (CUstream)handle;
}

static void destroy_stream(CUstream stream)
{
    pool_stream_destroying(stream);
    model_forget_stream(stream);
}

static void end_thread(struct run *run, uint64_t thread)
{
    TABLE_FOREACH(struct own_stream, own, &run->own_streams) {
        if (own->thread == thread) {
            destroy_stream((CUstream)own->entry.key);
            table_remove(&run->own_streams, own);
        }
    }
}

static void keep_house_until(struct run *run, uint64_t now_ns)
{
    for (unsigned round = 1; run->next_round_ns <= now_ns; round++) {
        uint64_t due = (now_ns - run->next_round_ns) / run->period_ns + 1;
        if (round > FIRST_ROUNDS && due > LAST_ROUNDS)
            run->next_round_ns += (due - LAST_ROUNDS) * run->period_ns;
        model.before_ns = run->next_round_ns;
        pool_housekeep(run->next_round_ns, run->period_ns);
        run->next_round_ns += run->period_ns;
    }
}

/* Puts the pool where the calling thread was. */
static void enter(struct run *run, const struct walk *walk, const struct trace_event *event)
{
    model.before_ns = model.now_ns;
    model.now_ns = event->time;
    if (event->restraints != run->restraints)
        pool_restrain((unsigned)event->restraints);
    run->restraints = event->restraints;
    if (model_enter(event->device ? event->context : 0, (CUdevice)event->device - 1))
        pool_context_created(model.context, walk_is_primary(walk, event->context));
}

static CUresult request(struct run *run, const struct trace_event *event, CUdeviceptr *address)
{
    if (event->kind == TRACE_MALLOC)
        return pool_malloc(address, event->size);
    if (event->kind == TRACE_MALLOC_ASYNC)
        return pool_malloc_async(address, event->size, stream_of(run, event));
    return pool_malloc_from(address, event->size, (CUmemoryPool)event->pool, stream_of(run, event));
}

static void allocate(struct run *run, const struct step *step)
{
    const struct trace_event *event = step->event;
    CUdeviceptr address = 0;
    if (event->result != CUDA_SUCCESS && event->result != CUDA_ERROR_OUT_OF_MEMORY) {
        run->refusals.requests++;
        run->refusals.failures++;
        run->refusals.driver_allocations++;
        return;
    }
    /* The card may have been full of memory that the trace knows nothing of. */
    model.refusal = (CUresult)event->result;
    CUresult result = request(run, event, &address);
    model.refusal = CUDA_SUCCESS;
    if (step->block) {
        step->block->mark = result == CUDA_SUCCESS ? address : 0;
        run->replay->refused += result != CUDA_SUCCESS;
    } else if (result == CUDA_SUCCESS && address) {
        pool_free(address, NULL);
    }
}

static void give_back(struct run *run, const struct step *step)
{
    const struct trace_event *event = step->event;
    CUdeviceptr address = event->address ? FOREIGN_ADDRESS : 0;
    if (step->block && step->block->mark)
        address = step->block->mark;
    if (event->result != CUDA_SUCCESS) {
        run->refusals.frees++;
        run->refusals.driver_frees += event->served >= SERVED_FORWARDED;
    } else if (event->kind == TRACE_FREE) {
        pool_free(address, NULL);
    } else {
        pool_free_async(address, stream_of(run, event));
    }
}

static void wait_for(struct run *run, const struct trace_event *event)
{
    CUstream stream = event->kind == TRACE_CONTEXT_SYNC ? NULL : stream_of(run, event);
    model_saw_wait(stream);
    pool_wait_end(stream ? pool_stream_wait_begin(stream) : pool_context_wait_begin(NULL),
                  CUDA_SUCCESS);
}

static void end_context(struct run *run, CUcontext context)
{
    if (!context)
        return;
    pool_teardown_begin(true);
    pool_context_ended(context);
    pool_teardown_end();
    model_end_context((uintptr_t)context);
    run->restraints = UINT64_MAX; /* the end may have lifted some */
}

static void play_on_card(struct run *run, const struct trace_event *event, CUdevice ordinal)
{
    struct model_card *card = &model.cards[ordinal];
    if (event->kind == TRACE_DEVICE) {
        card->total_bytes = event->size;
        card->default_pool = event->pool;
        if (event->size > run->replay->card_bytes)
            run->replay->card_bytes = event->size;
    } else if (event->kind == TRACE_PRIMARY_END) {
        end_context(run, pool_primary_context(ordinal));
    } else if (event->kind == TRACE_POOL_CHOSEN) {
        card->current_pool = event->pool;
        pool_source_switched();
    } else if (event->kind == TRACE_POOL_CREATE && event->pool) {
        pool_source_created(
            (CUmemoryPool)event->pool,
            &(CUmemPoolProps){.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                              .location = {CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal}});
    }
}

static void destroy_pool(uint64_t pool)
{
    pool_source_destroying((CUmemoryPool)pool);
    model_set_threshold(pool, 0);
    for (size_t i = 0; i < COUNT_OF(model.cards); i++)
        if (model.cards[i].current_pool == pool)
            model.cards[i].current_pool = 0;
    pool_source_switched();
}

static void export_block(const struct walk *walk, uint64_t address)
{
    const struct live *block = table_find(&walk->blocks, address);
    if (block && block->mark)
        pool_exporting(block->mark);
}

static void make_room(void)
{
    struct pool_retry retry = pool_retry_begin();
    pool_make_room(&retry);
}

static void play_other(struct run *run, const struct walk *walk, const struct trace_event *event)
{
    cuuint64_t ignored;
    switch (event->kind) {
    case TRACE_STREAM_DESTROY:
        destroy_stream((CUstream)event->stream);
        break;
    case TRACE_THREAD_END:
        end_thread(run, event->thread);
        break;
    case TRACE_FENCE:
        model_saw_fence(event->address, stream_of(run, event));
        break;
    case TRACE_POLL:
        model_saw_poll(event->address, event->result == CUDA_SUCCESS);
        break;
    case TRACE_CONTEXT_END:
        end_context(run, (CUcontext)event->context);
        break;
    case TRACE_OUT_OF_MEMORY:
        make_room();
        break;
    case TRACE_MEMORY_INFO:
        pool_prepare_memory_info();
        break;
    case TRACE_EXPORT:
        export_block(walk, event->address);
        break;
    case TRACE_POOL_DESTROY:
        destroy_pool(event->pool);
        break;
    case TRACE_POOL_TRIM:
        pool_source_trim((CUmemoryPool)event->pool, event->size);
        break;
    case TRACE_POOL_QUERY:
        pool_source_attribute((CUmemoryPool)event->pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
                              &ignored);
        break;
    case TRACE_POOL_THRESHOLD:
        model_set_threshold(event->pool, event->size);
        break;
    default:
        if (event->device)
            play_on_card(run, event, (CUdevice)event->device - 1);
    }
}

static void play(struct walk *walk, const struct step *step)
{
    struct run *run = walk->visitor;
    const struct trace_event *event = step->event;
    if (walk->events % EVENTS_PER_REPORT == 0)
        atomic_store(&run->replay->events_done, walk->events);
    /* The library keeps house only once CUDA is up, which time 0 is long before. */
    if (!run->next_round_ns)
        run->next_round_ns = event->time;
    keep_house_until(run, event->time);
    if (step->kind == STEP_VANISHED) {
        if (trace_is_allocation(event->kind) && step->block->mark)
            pool_free(step->block->mark, NULL);
        return;
    }
    if (event->kind > TRACE_CONTEXT_SYNC) {
        play_other(run, walk, event);
        return;
    }
    enter(run, walk, event);
    if (event->kind <= TRACE_MALLOC_FROM_POOL)
        allocate(run, step);
    else if (trace_is_free(event->kind))
        give_back(run, step);
    else if (!trace_is_allocation(event->kind))
        wait_for(run, event);
}

bool replay_run(struct replay *replay, const struct trace *trace)
{
    settings.pool = true;
    settings.pool_limit = replay->limit;
    settings.log = LOG_LEVEL_OFF;
    model_start();
    pool_forget();
    pool_init();

    struct run run = {replay, .period_ns = pool_housekeeping_period(UINT64_MAX)};
    struct walk walk = {play, .visitor = &run};
    replay->is_done = walk_through(&walk, trace);
    keep_house_until(&run, trace->duration_ns);
    table_free(&run.own_streams);
    if (!replay->card_bytes)
        replay->card_bytes = MODEL_UNKNOWN_TOTAL;

    struct pool_figures *figures = &replay->figures;
    pool_read_figures(figures);
    figures->requests += run.refusals.requests;
    figures->failures += run.refusals.failures;
    figures->frees += run.refusals.frees;
    figures->driver_allocations += run.refusals.driver_allocations;
    figures->driver_frees += run.refusals.driver_frees;
    return replay->is_done;
}
