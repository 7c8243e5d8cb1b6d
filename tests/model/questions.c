/* Operations whose answers the model knows. */
#include "model.h"

static uint64_t attribute_of(CUdeviceptr address, CUpointer_attribute attribute)
{
    uint64_t value = 0;
    MUST(cuPointerGetAttribute(&value, attribute, address));
    return value;
}

static void check_buffer_id(struct worker *worker, struct block *block, CUdeviceptr inside)
{
    uint64_t id = attribute_of(inside, CU_POINTER_ATTRIBUTE_BUFFER_ID);
    if (block->buffer_id)
        EXPECT(id, block->buffer_id);
    EXPECT(id == worker->last_freed.buffer_id, false);
    for (size_t i = 0; i < worker->block_count; i++)
        EXPECT(&worker->blocks[i] != block && worker->blocks[i].buffer_id == id, false);
    block->buffer_id = id;
}

void ask_about_block(struct worker *worker)
{
    struct block *block = any_block(worker);
    if (!block)
        return;
    CUdeviceptr inside = block->address + pick(worker, block->size), base;
    size_t size;

    MUST(cuMemGetAddressRange(&base, &size, inside));
    EXPECT(base, block->address);
    EXPECT(size, block->size);
    EXPECT(attribute_of(inside, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR), block->address);
    EXPECT(attribute_of(inside, CU_POINTER_ATTRIBUTE_RANGE_SIZE), block->size);
    EXPECT(attribute_of(inside, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL), block->device);
    EXPECT(attribute_of(inside, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE), block->plain);
    if (block->plain)
        EXPECT(attribute_of(inside, CU_POINTER_ATTRIBUTE_CONTEXT), block->context);
    if (block->from_own_pool)
        EXPECT(attribute_of(inside, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE), worker->pool);
    check_buffer_id(worker, block, inside);
}

uint64_t pool_used(CUmemoryPool pool)
{
    cuuint64_t used;
    MUST(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
    return used;
}

void ask_about_pool(struct worker *worker)
{
    uint64_t live = 0;
    cuuint64_t reserved;
    for (size_t i = 0; i < worker->block_count; i++)
        live += worker->blocks[i].from_own_pool ? worker->blocks[i].size : 0;
    EXPECT(pool_used(worker->pool), live);
    MUST(cuMemPoolGetAttribute(worker->pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved));
    EXPECT(reserved >= live, true);
}

void ask_about_memory(struct worker *worker)
{
    size_t available, total;
    enter(worker, any_lane(worker)->context);
    MUST(cuMemGetInfo(&available, &total));
    EXPECT(total, phase.memory);
    EXPECT(available <= total, true);
}

void trim_pool(struct worker *worker)
{
    CUmemoryPool pool = one_in(worker, 2) ? worker->pool : phase.pools[pick(worker, 2)];
    size_t keep = one_in(worker, 2) ? 0 : any_size(worker);
    MUST(cuMemPoolTrimTo(pool, keep));
}

void export_block(struct worker *worker)
{
    const struct block *block = any_block(worker);
    CUipcMemHandle handle;
    if (block)
        MUST_GIVE(block->plain ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE,
                  cuIpcGetMemHandle(&handle, block->address));
}

void free_interior(struct worker *worker)
{
    const struct block *block = any_block(worker);
    if (!block || block->size <= 512)
        return;
    CUstream stream = stream_of(worker, block->home);
    MUST_GIVE(CUDA_ERROR_INVALID_VALUE, cuMemFree(block->address + 512));
    MUST_GIVE(CUDA_ERROR_INVALID_VALUE, cuMemFreeAsync(block->address + 512, stream));
}
