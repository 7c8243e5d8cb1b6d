#include "pool/whole/whole.h"

#include "pool/async/async.h"
#include "pool/common/request.h"
#include "pool/gate/fault.h"
#include "pool/gate/gate.h"
#include "pool/idle/footprint.h"
#include "pool/idle/idle.h"
#include "pool/idle/release.h"
#include "pool/whole/barrier.h"
#include "pool/whole/cache.h"

/* A block may be half as large again as was asked for, but such spare room cannot be taken back,
 * so that of all live blocks together is bounded. */
#define MOST_SLACK (256 * MIB)

POOL_STATE static struct usage usage;
POOL_STATE static _Atomic uint64_t slack;
POOL_STATE static _Atomic uint64_t peak_held;

void whole_init(void)
{
    usage_register(&usage, &whole_ledger);
}

static uint64_t slack_of(const struct whole *block)
{
    return block->capacity - cache_capacity_for(block->requested);
}

static CUdeviceptr begin_life(struct whole *block, uint64_t size)
{
    CUdeviceptr address = block->address;

    block->requested = size;
    block->id = 0;
    if (slack_of(block))
        atomic_fetch_add(&slack, slack_of(block));
    atomic_store_explicit(&block->state, WHOLE_LIVE, memory_order_release);
    usage_check_peak(&usage, atomic_fetch_add(&usage.live, size) + size);
    return address;
}

static void end_life(struct whole *block)
{
    atomic_fetch_sub(&usage.live, block->requested);
    if (slack_of(block))
        atomic_fetch_sub(&slack, slack_of(block));
}

static struct whole *reuse(struct context *context, uint64_t capacity)
{
    uint64_t most = capacity + smaller(capacity / 2, MOST_SLACK - smaller(PEEK(slack), MOST_SLACK));
    bool held_back = false;
    struct whole *block = cache_take(context->cache, capacity, most, &held_back);

    if (block || !held_back)
        return block;

    uint64_t stamp = ticket_stamp();
    contexts_poll(stamp);
    return cache_take(context->cache, capacity, most, &held_back);
}

static struct footprint limit_footprint(struct thread *self, struct context *context,
                                        uint64_t capacity)
{
    struct footprint footprint = {&peak_held, PEEK(whole_ledger.reserved) + capacity, 0};

    for (struct context *other = context_first(); other; other = other->next)
        footprint.idle += cache_bytes_above(other->cache, 0);
    if (footprint_excess(&footprint)) {
        idle_evict_blocks(self, context, footprint_excess(&footprint));
        release_finish(self);
    }
    return footprint;
}

static NOINLINE struct whole *grow(struct thread *self, struct context *context, uint64_t capacity)
{
    /* Now, because making it once memory has run out could fail. */
    context_own_stream(context);

    struct footprint footprint = limit_footprint(self, context, capacity);
    struct whole *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    *block = (struct whole){.capacity = capacity, .context = context, .state = WHOLE_CLAIMED};
    if (device.alloc(&block->address, capacity) != CUDA_SUCCESS) {
        free(block);
        return NULL;
    }
    footprint_grown(&footprint);
    ledger_reserve(&whole_ledger, block->address, capacity);
    if (registry_add(block))
        return block;
    release_unused(self, context, (struct release){block->address, capacity, &whole_ledger});
    free(block);
    return NULL;
}

/* Inside the gate. */
static bool serve(struct thread *self, const struct request *request, enum forward_reason *reason)
{
    struct context *context = context_current();

    *reason = context_memory_is_shared() ? FORWARD_SHARED : FORWARD_CONTEXT;
    if (!context || context_memory_is_shared())
        return false;

    uint64_t capacity = cache_capacity_for(request->size);
    struct whole *block = reuse(context, capacity);
    if (block) {
        BUMP(self->counters.reuse[REUSE_CACHED_BLOCK], 1);
    } else {
        *reason = FORWARD_NO_GROWTH;
        block = grow(self, context, capacity);
        if (!block)
            return false;
        request_count_growth(self);
    }
    *request->address = begin_life(block, request->size);
    return true;
}

CUresult pool_malloc(CUdeviceptr *address, size_t size)
{
    struct thread *self = thread_self();
    struct request request = {.address = address, .size = size};
    enum forward_reason reason;

    if (!self)
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (request_is_unusual(&request, &reason))
        return request_forward(self, &request, reason);
    if (!gate_enter(self))
        return request_forward(self, &request, gate_reason());

    bool served = serve(self, &request, &reason);
    gate_leave(self);
    return served ? CUDA_SUCCESS : request_forward(self, &request, reason);
}

static bool keep(struct whole *block)
{
    struct card *card = block->context->card;
    uint64_t capacity = block->capacity;

    if (!card_lease(card, capacity))
        return false;
    if (!cache_put(block->context->cache, block)) {
        card_unlease(card, capacity);
        registry_remove(block);
    }
    return true;
}

/* Over the limit: older memory goes, or this block. False if it is left to the driver's free. */
static bool keep_or_release(struct thread *self, struct whole *block)
{
    if (!gate_enter_relaxed(self))
        return false;
    idle_make_room(self, block->context->card, block->capacity);

    bool taken = keep(block);
    if (!taken && cache_block_is_ready(block)) {
        idle_release_block(self, block);
        taken = true;
    }
    release_finish(self);
    gate_leave(self);
    return taken;
}

static CUresult forward_block(struct thread *self, struct whole *block, CUstream handle,
                              enum forward_reason reason)
{
    CUdeviceptr address = block->address;
    uint64_t capacity = block->capacity;

    /* The address may be another block's by now. */
    if (!registry_remove(block))
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    ledger_unreserve(&whole_ledger, address, capacity);
    return request_forward_free(self, address, handle, reason);
}

/* A free that the driver would refuse must leave the block as it was. */
static CUresult accept_free(struct whole *block, CUstream handle)
{
    CUresult result = handle || gate_halts() ? request_check_free(handle) : CUDA_SUCCESS;
    int state = WHOLE_CLAIMED;

    if (result != CUDA_SUCCESS && atomic_compare_exchange_strong(&block->state, &state, WHOLE_LIVE))
        return result;
    end_life(block);
    return CUDA_SUCCESS;
}

static CUresult free_block(struct thread *self, struct whole *block, uint64_t *waited_ticks)
{
    CUresult result = accept_free(block, NULL);

    if (result != CUDA_SUCCESS)
        return result;
    if (block->exported)
        return forward_block(self, block, NULL, FORWARD_EXPORTED);
    if (context_memory_is_shared())
        return forward_block(self, block, NULL, FORWARD_SHARED);
    if (!gate_enter(self))
        return forward_block(self, block, NULL, gate_reason());

    result = barrier_pass(self, block, waited_ticks);
    gate_leave(self);
    if (result != CUDA_SUCCESS)
        return forward_block(self, block, NULL,
                             error_is_sticky(result) ? FORWARD_FAULT : FORWARD_CONTEXT);
    if (keep(block) || keep_or_release(self, block))
        return CUDA_SUCCESS;
    return forward_block(self, block, NULL, FORWARD_LIMIT);
}

CUresult pool_free(CUdeviceptr address, uint64_t *waited_ticks)
{
    struct thread *self = thread_self();
    bool known;

    if (!self)
        return CUDA_ERROR_OUT_OF_MEMORY;
    BUMP(self->counters.frees, 1);
    gate_settled_halts();

    struct whole *block = registry_claim(address, &known);
    if (block)
        return free_block(self, block, waited_ticks);
    if (known)
        return CUDA_ERROR_INVALID_VALUE;

    struct arena *arena = segment_map_find(address);
    if (arena)
        return async_free_finished(self, arena, address);

    /* The driver frees async memory at once, and the program may have waited by an ordered free. */
    if (address)
        barriers_finish(self);
    return request_forward_free(self, address, NULL, FORWARD_FOREIGN);
}

CUresult whole_free_async(struct thread *self, CUdeviceptr address, CUstream handle)
{
    bool known;
    struct whole *block = registry_claim(address, &known);

    if (!block && known)
        return CUDA_ERROR_INVALID_VALUE;
    if (!block)
        return request_forward_free(self, address, handle, FORWARD_FOREIGN);

    CUresult result = accept_free(block, handle);
    return result != CUDA_SUCCESS ? result
                                  : forward_block(self, block, handle, FORWARD_OTHER_FAMILY);
}

void whole_forget_context(struct context *context)
{
    registry_forget(context, end_life);
    for (struct whole *block; (block = cache_take_any(context->cache));) {
        ledger_unreserve(&whole_ledger, block->address, block->capacity);
        registry_remove(block);
    }
}
