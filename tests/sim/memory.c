/* Allocation and free, in both families. */
#include "driver.h"

static size_t footprint_of(const struct block *block)
{
    return block_footprint(block->kind, block->range.size);
}

static uint64_t add_block(enum block_kind kind, size_t size, void *contents)
{
    struct block *block = block_create(kind, size, context_current()->device, contents);
    block_publish(block);
    return block->range.start;
}

CUresult memory_allocate(CUdeviceptr *out, size_t size)
{
    TRY(capture_check_unsafe_call());
    if (!out || !size)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(device_take(context_current()->device, block_footprint(BLOCK_PLAIN, size)));
    *out = add_block(BLOCK_PLAIN, size, NULL);
    return CUDA_SUCCESS;
}

CUresult memory_allocate_pitch(CUdeviceptr *out, size_t *pitch, size_t width, size_t height)
{
    size_t size;
    TRY(ANSWER(pitch, roundup(width, 512)));
    if (__builtin_mul_overflow(*pitch, height, &size))
        return CUDA_ERROR_OUT_OF_MEMORY;
    return memory_allocate(out, size);
}

static CUresult check_host_request(size_t size)
{
    if (!size)
        return CUDA_ERROR_INVALID_VALUE;
    return size > SIM_MEMORY ? CUDA_ERROR_OUT_OF_MEMORY : capture_check_unsafe_call();
}

CUresult memory_allocate_managed(CUdeviceptr *out, size_t size)
{
    TRY(check_host_request(size));
    return ANSWER(out, add_block(BLOCK_MANAGED, size, NULL));
}

CUresult memory_allocate_pinned(void **out, size_t size)
{
    TRY(check_host_request(size));
    return ANSWER(out, (void *)add_block(BLOCK_PINNED, size, NULL));
}

CUresult memory_register(void *address, size_t size)
{
    TRY(check_host_request(address ? size : 0));
    if (block_at((uintptr_t)address) || block_at((uintptr_t)address + size - 1))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    add_block(BLOCK_REGISTERED, size, address);
    return CUDA_SUCCESS;
}

static void submit_change(CUstream stream, struct block *block, struct work work, uint64_t owner)
{
    work.spans[0] = (struct span){block, block->range, owner};
    work_submit(stream, &work);
}

/* With no pool, the stream's device chooses one. */
CUresult memory_allocate_async(CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream stream)
{
    TRY(stream_use(&stream));
    if (!stream->capture)
        TRY(capture_check_unsafe_call());
    if (!out || (pool && pool->destroyed))
        return CUDA_ERROR_INVALID_VALUE;
    if (!size)
        return ANSWER(out, 0);
    if (!pool)
        pool = pool_current(stream->context->device);

    enum block_kind kind = stream->capture ? BLOCK_GRAPH : BLOCK_POOLED;
    if (kind == BLOCK_GRAPH)
        TRY(device_take(pool->device, block_footprint(kind, size)));
    else
        TRY(pool_take(pool, size));
    struct block *block = block_create(kind, size, pool->device, NULL);
    block->pool = kind == BLOCK_POOLED ? pool : NULL;
    *out = block->range.start;
    submit_change(stream, block, (struct work){.kind = WORK_ALLOCATE}, OWNER_ALLOCATOR);
    return CUDA_SUCCESS;
}

static void give_back(const struct block *block, void (*give)(CUdevice, size_t))
{
    if (block->kind == BLOCK_PLAIN)
        give(block->device, footprint_of(block));
    if (block->kind == BLOCK_POOLED)
        pool_give(block->pool, block->range.size);
    if (block->kind != BLOCK_GRAPH && block->kind < BLOCK_MANAGED)
        block_release_address(block);
}

static void count_as_unused(const struct block *block)
{
    if (block->pool)
        block->pool->used -= block->range.size;
}

void memory_discard(struct block *block)
{
    count_as_unused(block);
    give_back(block, device_give);
    block_retire(block);
}

static CUresult wait_and_discard(struct block *block)
{
    uint64_t address = block->range.start, id = block->id;
    CUcontext owner = block->context;
    TRY(context_check(owner));
    context_wait_for_users(owner);
    TRY(context_check(owner));
    block = block_starting_at(address);
    if (!block || block->id != id)
        return CUDA_ERROR_INVALID_VALUE;
    memory_discard(block);
    return CUDA_SUCCESS;
}

static bool is_device_allocation(const struct block *block)
{
    return block && block->kind != BLOCK_IMPORTED && block->kind < BLOCK_PINNED;
}

/* Needs no current context. */
CUresult memory_free(CUdeviceptr address)
{
    if (context_current())
        TRY(context_check(context_current()));
    TRY(capture_check_unsafe_call());
    if (!address)
        return CUDA_SUCCESS;
    struct block *block = block_starting_at(address);
    if (!is_device_allocation(block))
        return CUDA_ERROR_INVALID_VALUE;
    if (block->context)
        return wait_and_discard(block);
    history_check_finished(block);
    memory_discard(block);
    return CUDA_SUCCESS;
}

CUresult memory_free_kind(uint64_t address, enum block_kind kind)
{
    if (!address && kind == BLOCK_PINNED)
        return CUDA_SUCCESS;
    TRY(capture_check_unsafe_call());
    struct block *block = block_starting_at(address);
    return block && block->kind == kind ? wait_and_discard(block) : CUDA_ERROR_INVALID_VALUE;
}

static bool finish_free(struct work *work)
{
    give_back(work->spans[0].block, device_give_at_sync);
    return true;
}

CUresult memory_free_async(CUdeviceptr address, CUstream stream)
{
    TRY(stream_use(&stream));
    if (!stream->capture)
        TRY(capture_check_unsafe_call());
    if (!address)
        return CUDA_SUCCESS;
    struct block *block = block_starting_at(address);
    if (!is_device_allocation(block) || (stream->capture && block->kind != BLOCK_GRAPH))
        return CUDA_ERROR_INVALID_VALUE;
    if (block->kind == BLOCK_MANAGED)
        return CUDA_ERROR_NOT_SUPPORTED;
    count_as_unused(block);
    submit_change(stream, block, (struct work){.kind = WORK_FREE, .run = finish_free},
                  OWNER_WRITER);
    return CUDA_SUCCESS;
}
