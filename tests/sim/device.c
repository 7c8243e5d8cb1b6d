/* The devices, and how much of their memory is taken. */
#include "driver.h"

#include <stdio.h>

static struct device {
    size_t total;
    size_t taken;
    size_t free_at_sync; /* the part of `taken` that async frees have finished with */
} devices[SIM_DEVICES] = {{.total = SIM_MEMORY}, {.total = SIM_MEMORY}};

CUresult device_check(CUdevice device)
{
    return device >= 0 && device < SIM_DEVICES ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult device_get(CUdevice *device, int ordinal)
{
    TRY(device_check(ordinal));
    return ANSWER(device, ordinal);
}

CUresult device_name(char *name, int length, CUdevice device)
{
    TRY(device_check(device));
    if (!name || length <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    snprintf(name, (size_t)length, "Simulated device %d", device);
    return CUDA_SUCCESS;
}

CUresult device_attribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    TRY(device_check(device));
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return ANSWER(value, 1024);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return ANSWER(value, 9);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED:
        return ANSWER(value, 1);
    default:
        return ANSWER(value, 0);
    }
}

CUresult device_total(size_t *bytes, CUdevice device)
{
    TRY(device_check(device));
    return ANSWER(bytes, devices[device].total);
}

void device_set_total(CUdevice device, size_t bytes)
{
    devices[device].total = bytes;
}

/* Small blocks are packed into large pages. */
size_t device_taken(CUdevice device)
{
    return roundup(devices[device].taken, LARGE_PAGE);
}

CUresult device_memory_info(size_t *free_bytes, size_t *total_bytes)
{
    CUdevice device = context_current()->device;
    size_t total = devices[device].total;
    if (free_bytes)
        *free_bytes = total - MIN(total, device_taken(device));
    if (total_bytes)
        *total_bytes = total;
    return CUDA_SUCCESS;
}

static bool has_room(const struct device *device, size_t bytes)
{
    return bytes <= device->total && device->taken <= device->total - bytes;
}

static void collect(CUdevice device, bool keep_threshold)
{
    device_give(device, devices[device].free_at_sync);
    devices[device].free_at_sync = 0;
    pools_trim(device, keep_threshold);
}

CUresult device_find_room(CUdevice device, size_t bytes)
{
    if (!has_room(&devices[device], bytes))
        collect(device, false);
    return has_room(&devices[device], bytes) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult device_take(CUdevice device, size_t bytes)
{
    TRY(device_find_room(device, bytes));
    devices[device].taken += bytes;
    return CUDA_SUCCESS;
}

void device_give(CUdevice device, size_t bytes)
{
    devices[device].taken -= bytes;
}

void device_give_at_sync(CUdevice device, size_t bytes)
{
    devices[device].free_at_sync += bytes;
}

void device_note_sync(void)
{
    for (CUdevice device = 0; device < SIM_DEVICES; device++)
        collect(device, true);
}

/* Arrays and cuMemCreate take memory but have no address. The handle is their size and device. */
CUresult physical_create(uint64_t *handle, size_t size, CUdevice device)
{
    TRY(device_check(device));
    if (!handle || !size)
        return CUDA_ERROR_INVALID_VALUE;
    size = block_footprint(BLOCK_PLAIN, size);
    TRY(device_take(device, size));
    usage.blocks++;
    *handle = size + (uint64_t)device;
    return CUDA_SUCCESS;
}

CUresult physical_release(uint64_t handle)
{
    device_give((CUdevice)(handle % SIM_DEVICES), handle - handle % SIM_DEVICES);
    usage.blocks--;
    return CUDA_SUCCESS;
}
