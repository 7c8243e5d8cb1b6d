/* Contexts. The first slots hold the devices' primary contexts; the others are reused at once. */
#include "driver.h"

struct CUctx_st contexts[MAX_CONTEXTS];

static bool is_primary(CUcontext context)
{
    return context < contexts + SIM_DEVICES;
}

static uint64_t bit_of(CUcontext context)
{
    return 1ULL << (context->root - contexts);
}

CUcontext context_current(void)
{
    return self.depth ? self.stack[self.depth - 1] : NULL;
}

CUcontext context_or_current(CUcontext context)
{
    return context ? context : context_current();
}

static CUresult check_exists(CUcontext context)
{
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    return context->id ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult context_check(CUcontext context)
{
    TRY(check_exists(context));
    return context->root->fault;
}

static CUresult open_context(CUcontext context, unsigned flags, CUdevice device)
{
    TRY(device_check(device));
    TRY(device_find_room(device, LARGE_PAGE));
    *context = (struct CUctx_st){.id = next_id(),
                                 .device = device,
                                 .flags = flags,
                                 .retains = context->retains,
                                 .root = context};
    context->legacy = stream_open(context, CU_STREAM_DEFAULT, true);
    usage.contexts++;
    return CUDA_SUCCESS;
}

static CUresult open_spare_context(CUcontext *out, unsigned flags, CUdevice device)
{
    if (!out)
        return CUDA_ERROR_INVALID_VALUE;
    for (CUcontext context = contexts + SIM_DEVICES; context < contexts + MAX_CONTEXTS; context++) {
        if (context->id)
            continue;
        TRY(open_context(context, flags, device));
        *out = context;
        return CUDA_SUCCESS;
    }
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static void close_context(CUcontext context)
{
    work_wait(&context->all_work);
    if (!context->id)
        return;
    while (context->streams)
        stream_close(context->streams);
    while (context->events)
        event_close(context->events);
    while (context->blocks)
        memory_discard(context->blocks);
    clock_clear(&context->all_work);
    clock_clear(&context->blocking_work);
    clock_clear(&context->barrier);
    for (size_t i = 0; context->root == context && i < MAX_CONTEXTS; i++)
        contexts[i].peers &= ~bit_of(context);
    context->id = 0;
    usage.contexts--;
    device_note_sync();
}

CUresult context_create(CUcontext *out, unsigned flags, CUdevice device)
{
    TRY(open_spare_context(out, flags, device));
    return context_push(*out);
}

CUresult context_destroy(CUcontext context)
{
    if (!context)
        return CUDA_ERROR_INVALID_VALUE;
    if (!context->id || is_primary(context))
        return CUDA_ERROR_INVALID_CONTEXT;
    close_context(context);
    return context == context_current() ? context_pop(NULL) : CUDA_SUCCESS;
}

CUresult context_set(CUcontext context)
{
    if (self.depth)
        self.depth--;
    return context ? context_push(context) : CUDA_SUCCESS;
}

CUresult context_push(CUcontext context)
{
    if (!context)
        return CUDA_ERROR_INVALID_VALUE;
    if (self.depth == COUNT_OF(self.stack))
        die("a thread has pushed %u contexts without popping one", self.depth);
    self.stack[self.depth++] = context;
    return CUDA_SUCCESS;
}

CUresult context_pop(CUcontext *out)
{
    if (!self.depth)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (out)
        *out = context_current();
    self.depth--;
    return CUDA_SUCCESS;
}

CUresult context_device(CUdevice *device, CUcontext context)
{
    return context ? ANSWER(device, context->device) : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult context_flags(unsigned *flags, CUcontext context)
{
    return context ? ANSWER(flags, context->flags) : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult context_id(CUcontext context, unsigned long long *id)
{
    TRY(check_exists(context));
    return ANSWER(id, context->id);
}

CUresult context_synchronize(CUcontext context)
{
    TRY(context_check(context));
    TRY(capture_check_context(context));
    return work_finish(context, &context->all_work, true);
}

/* The wait inside cuMemFree: for the owner and its peers, but for no other context. */
void context_wait_for_users(CUcontext owner)
{
    struct clock work = {0};
    for (CUcontext other = contexts; other < contexts + MAX_CONTEXTS; other++)
        if (other->id && (other == owner || other->peers & bit_of(owner)))
            clock_join(&work, &other->all_work);
    uint64_t id = owner->id;
    owner->waiting_frees++;
    work_wait(&work);
    if (owner->id == id)
        owner->waiting_frees--;
    clock_clear(&work);
}

bool context_reaches(CUcontext context, const struct block *block)
{
    if (block->kind >= BLOCK_MANAGED || block->device == context->device)
        return true;
    if (block->pool)
        return block->pool->readers & 1U << context->device;
    return block->context && context->root->peers & bit_of(block->context);
}

CUresult context_set_peer(CUcontext peer, bool enabled)
{
    TRY(context_check(peer));
    CUcontext context = context_current()->root;
    if (peer->root == context)
        return CUDA_ERROR_INVALID_DEVICE;
    if (enabled == ((context->peers & bit_of(peer)) != 0))
        return enabled ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
                       : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
    context->peers ^= bit_of(peer);
    return CUDA_SUCCESS;
}

CUresult primary_retain(CUcontext *out, CUdevice device)
{
    TRY(device_check(device));
    CUcontext context = &contexts[device];
    TRY(ANSWER(out, context));
    TRY(context->fault);
    if (!context->id)
        TRY(open_context(context, 0, device));
    context->retains++;
    return CUDA_SUCCESS;
}

CUresult primary_release(CUdevice device)
{
    TRY(device_check(device));
    if (!contexts[device].retains)
        return CUDA_ERROR_INVALID_CONTEXT;
    return --contexts[device].retains ? CUDA_SUCCESS : primary_reset(device);
}

/* A reset releases nobody's hold, but the context comes back only with the next retain,
 * and never after a fault. */
CUresult primary_reset(CUdevice device)
{
    TRY(device_check(device));
    close_context(&contexts[device]);
    return CUDA_SUCCESS;
}

CUresult primary_state(CUdevice device, unsigned *flags, int *active)
{
    TRY(device_check(device));
    TRY(ANSWER(flags, contexts[device].flags));
    return ANSWER(active, contexts[device].id != 0);
}

/* A green context has streams of its own, and shares the primary context's memory. */
CUresult green_create(CUcontext *out, CUdevice device)
{
    CUcontext primary;
    TRY(primary_retain(&primary, device));
    CUresult error = open_spare_context(out, 0, device);
    if (error)
        primary_release(device);
    else
        (*out)->root = primary;
    return error;
}

CUresult green_destroy(CUcontext green)
{
    TRY(check_exists(green));
    close_context(green);
    return primary_release(green->device);
}
