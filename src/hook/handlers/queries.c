/* Hooks of the calls that ask about memory, or share it outside the process. */
#include <string.h>

#include "hook/handlers.h"

/* Stands in for an address that the pool holds and the program does not, so that the driver gives
 * its own answer for memory that is not allocated. */
#define NOWHERE 1

static CUdeviceptr as_driver_would_see(CUdeviceptr address, const struct pool_range *range)
{
    return range->state == RANGE_UNUSED ? NOWHERE : address;
}

CUresult on_memory_info(enum call_id call, size_t *available, size_t *total)
{
    uint64_t cached = pool_prepare_memory_info();
    CUresult result = NEXT(MemGetInfo_v2, call)(available, total);

    if (result == CUDA_SUCCESS && available) {
        /* The smaller of the two counts: a block released meanwhile is in the driver's figure. */
        uint64_t still_cached = pool_releasable_bytes();

        *available += cached < still_cached ? cached : still_cached;
    }
    return noted(result);
}

CUresult on_address_range(enum call_id call, CUdeviceptr *base, size_t *size, CUdeviceptr address)
{
    struct pool_range range = pool_range_of(address);
    CUresult result =
        NEXT(MemGetAddressRange_v2, call)(base, size, as_driver_would_see(address, &range));

    if (result != CUDA_SUCCESS || range.state != RANGE_LIVE)
        return noted(result);
    if (base)
        *base = range.base;
    if (size)
        *size = range.size;
    return result;
}

static void put_word(void *value, uint64_t word)
{
    memcpy(value, &word, sizeof word);
}

static void correct(void *value, CUpointer_attribute attribute, CUdeviceptr address,
                    const struct pool_range *range)
{
    if (!value)
        return;
    if (range->state == RANGE_UNUSED && attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER &&
        memcmp(value, &(uint64_t){NOWHERE}, sizeof(uint64_t)) == 0)
        put_word(value, address);
    if (range->state != RANGE_LIVE)
        return;
    if (attribute == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
        put_word(value, range->base);
    else if (attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
        put_word(value, range->size);
    else if (attribute == CU_POINTER_ATTRIBUTE_BUFFER_ID)
        put_word(value, range->id);
}

/* For calls that hand a block to something outside CUDA, which may remember it by its address. */
static CUdeviceptr exported(CUdeviceptr address)
{
    struct pool_range range = pool_range_of(address);

    pool_exporting(address);
    return as_driver_would_see(address, &range);
}

CUresult on_pointer_get(enum call_id call, void *value, CUpointer_attribute attribute,
                        CUdeviceptr address)
{
    struct pool_range range = pool_range_of(address);

    if (attribute == CU_POINTER_ATTRIBUTE_P2P_TOKENS)
        pool_exporting(address);

    CUresult result =
        NEXT(PointerGetAttribute, call)(value, attribute, as_driver_would_see(address, &range));
    if (result == CUDA_SUCCESS)
        correct(value, attribute, address, &range);
    return noted(result);
}

CUresult on_pointer_get_many(enum call_id call, unsigned count, CUpointer_attribute *attributes,
                             void **values, CUdeviceptr address)
{
    struct pool_range range = pool_range_of(address);

    for (unsigned i = 0; attributes && i < count; i++)
        if (attributes[i] == CU_POINTER_ATTRIBUTE_P2P_TOKENS)
            pool_exporting(address);

    CUresult result = NEXT(PointerGetAttributes, call)(count, attributes, values,
                                                       as_driver_would_see(address, &range));

    for (unsigned i = 0; result == CUDA_SUCCESS && attributes && i < count; i++)
        correct(values[i], attributes[i], address, &range);
    return noted(result);
}

/* The one attribute that can be set is for RDMA, and would stay with a block that was reused. */
CUresult on_pointer_set(enum call_id call, const void *value, CUpointer_attribute attribute,
                        CUdeviceptr address)
{
    return noted(NEXT(PointerSetAttribute, call)(value, attribute, exported(address)));
}

CUresult on_ipc_handle(enum call_id call, CUipcMemHandle *handle, CUdeviceptr address)
{
    return noted(NEXT(IpcGetMemHandle, call)(handle, exported(address)));
}

CUresult on_range_handle(enum call_id call, void *handle, CUdeviceptr address, size_t size,
                         CUmemRangeHandleType type, unsigned long long flags)
{
    return noted(
        NEXT(MemGetHandleForAddressRange, call)(handle, exported(address), size, type, flags));
}
