/* Questions about an address, and handing memory to other processes. */
#include "driver.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* What a CUipcMemHandle holds. It names a whole block, whichever byte it was asked for. */
struct ipc_handle {
    int64_t process, file;
    uint64_t size, id;
};

CUresult pointer_range(CUdeviceptr *base, size_t *size, CUdeviceptr address)
{
    const struct block *block = block_at(address);
    if (!block)
        return CUDA_ERROR_NOT_FOUND;
    if (base)
        *base = block->range.start;
    if (size)
        *size = block->range.size;
    return CUDA_SUCCESS;
}

static unsigned memory_type(const struct block *block)
{
    if (!block->live)
        return 0;
    return block->kind >= BLOCK_PINNED ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
}

static CUresult describe(void *value, CUpointer_attribute attribute, const struct block *block,
                         CUdeviceptr address)
{
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return ANSWER((CUcontext *)value, block->context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return ANSWER((unsigned *)value, memory_type(block));
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return ANSWER((CUdeviceptr *)value, block->live ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return ANSWER((CUdeviceptr *)value, block->kind >= BLOCK_MANAGED ? address : 0);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
        return ANSWER((unsigned *)value, block->sync_memops);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        return ANSWER((uint64_t *)value, block->id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return ANSWER((unsigned *)value, block->kind == BLOCK_MANAGED);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return ANSWER((int *)value, block->device);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
        return ANSWER((unsigned *)value, block->live && block->kind == BLOCK_PLAIN);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return ANSWER((CUdeviceptr *)value, block->range.start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return ANSWER((size_t *)value, block->range.size);
    case CU_POINTER_ATTRIBUTE_MAPPED:
        return ANSWER((unsigned *)value, block->live);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        return ANSWER((CUmemoryPool *)value, block->pool);
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult pointer_attribute(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    const struct block *block = block_at(address);
    if (!block || (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && block->kind < BLOCK_MANAGED))
        return CUDA_ERROR_INVALID_VALUE;
    return describe(value, attribute, block, address);
}

/* Unlike the single query, this one succeeds for an address that the driver does not know. */
CUresult pointer_attributes(unsigned count, const CUpointer_attribute *attributes, void **values,
                            CUdeviceptr address)
{
    static const struct block unknown = {.device = CU_DEVICE_INVALID};
    const struct block *block = block_at(address);
    if (!count || !attributes || !values)
        return CUDA_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++)
        TRY(describe(values[i], attributes[i], block ? block : &unknown, address));
    return CUDA_SUCCESS;
}

CUresult pointer_set_attribute(const void *value, CUpointer_attribute attribute,
                               CUdeviceptr address)
{
    struct block *block = block_at(address);
    if (!block || !value || attribute != CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
        return CUDA_ERROR_INVALID_VALUE;
    block->sync_memops = *(const unsigned *)value;
    return CUDA_SUCCESS;
}

static CUresult share_plain_block(struct block *block)
{
    return block && block->kind == BLOCK_PLAIN ? block_share(block) : CUDA_ERROR_INVALID_VALUE;
}

CUresult pointer_export_range(int *file, CUdeviceptr address, size_t size)
{
    struct span span;
    if (!span_find(&span, address, size, OWNER_READER))
        return CUDA_ERROR_INVALID_VALUE;
    TRY(share_plain_block(span.block));
    return ANSWER(file, fcntl(span.block->shared_file, F_DUPFD_CLOEXEC, 0));
}

CUresult ipc_export(CUipcMemHandle *handle, CUdeviceptr address)
{
    struct block *block = block_at(address);
    TRY(share_plain_block(handle ? block : NULL));
    struct ipc_handle fields = {getpid(), block->shared_file, block->range.size, block->id};
    memset(handle, 0, sizeof *handle);
    memcpy(handle, &fields, sizeof fields);
    return CUDA_SUCCESS;
}

CUresult ipc_open(CUdeviceptr *out, CUipcMemHandle handle)
{
    struct ipc_handle fields;
    char path[64];
    memcpy(&fields, &handle, sizeof fields);
    if (!out)
        return CUDA_ERROR_INVALID_VALUE;
    if (fields.process == getpid())
        return CUDA_ERROR_INVALID_CONTEXT;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)fields.process, (int)fields.file);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return CUDA_ERROR_INVALID_HANDLE;
    void *contents = mmap(NULL, fields.size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (contents == MAP_FAILED)
        return CUDA_ERROR_INVALID_HANDLE;
    struct block *block =
        block_create(BLOCK_IMPORTED, fields.size, context_current()->device, contents);
    block_publish(block);
    *out = block->range.start;
    return CUDA_SUCCESS;
}
