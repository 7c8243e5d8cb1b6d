/* Copies and memsets. */
#include "driver.h"

static bool run_copy(struct work *work)
{
    memmove(span_bytes(&work->spans[0]), span_bytes(&work->spans[1]), work->spans[0].range.size);
    return true;
}

static CUresult find_side(struct span *span, uint64_t address, size_t size, uint64_t owner)
{
    if (span_find(span, address, size, owner))
        return CUDA_SUCCESS;
    bool pageable = address && !span->block && !is_device_address(address);
    return pageable ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* The caller may overwrite a pageable source as soon as the call returns. */
static void submit_staged(CUstream stream, struct work *work)
{
    struct span *source = &work->spans[1];
    struct block *staging = block_create(BLOCK_STAGING, source->range.size, 0, NULL);
    memcpy(staging->contents, span_bytes(source), source->range.size);
    staging->references = 1;
    *source = (struct span){staging, staging->range, OWNER_READER};
    work_submit(stream, work);
    block_drop(staging);
}

static bool is_on_device(const struct span *span)
{
    return span->block && span->block->kind < BLOCK_MANAGED;
}

static CUresult copy(uint64_t to, uint64_t from, size_t size, CUstream stream, bool synchronous)
{
    struct work work = {.run = run_copy};
    TRY(stream_use(&stream));
    if (!size)
        return CUDA_SUCCESS;
    TRY(find_side(&work.spans[0], to, size, OWNER_WRITER));
    TRY(find_side(&work.spans[1], from, size, OWNER_READER));

    bool on_device = is_on_device(&work.spans[0]) && is_on_device(&work.spans[1]);
    bool wait = !stream->capture && (synchronous ? !on_device : !work.spans[0].block);
    if (!work.spans[1].block && !wait && !stream->capture)
        submit_staged(stream, &work);
    else
        work_submit(stream, &work);
    if (!wait)
        return CUDA_SUCCESS;
    CUcontext context = stream->context;
    work_wait(&stream->clock);
    return context_check(context);
}

CUresult copy_async(uint64_t to, uint64_t from, size_t size, CUstream stream)
{
    return copy(to, from, size, stream, false);
}

CUresult copy_now(uint64_t to, uint64_t from, size_t size)
{
    return copy(to, from, size, NULL, true);
}

CUresult copy_rows(const CUDA_MEMCPY2D *rows, CUstream stream, bool wait)
{
    if (!rows)
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t to =
        rows->dstMemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)rows->dstHost : rows->dstDevice;
    uint64_t from =
        rows->srcMemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)rows->srcHost : rows->srcDevice;
    for (size_t y = 0; y < rows->Height; y++)
        TRY(copy(to + (rows->dstY + y) * rows->dstPitch + rows->dstXInBytes,
                 from + (rows->srcY + y) * rows->srcPitch + rows->srcXInBytes, rows->WidthInBytes,
                 stream, wait));
    return CUDA_SUCCESS;
}

/* The value is four bytes of the pattern. */
static bool run_fill(struct work *work)
{
    unsigned char *bytes = span_bytes(&work->spans[0]);
    size_t size = work->spans[0].range.size, filled = MIN(size, 4);
    memcpy(bytes, &work->value, filled);
    for (; filled < size; filled *= 2)
        memcpy(bytes + filled, bytes, MIN(filled, size - filled));
    return true;
}

CUresult fill(CUdeviceptr address, unsigned value, size_t width, size_t count, CUstream stream)
{
    static const unsigned repeat[] = {[1] = 0x01010101, [2] = 0x00010001, [4] = 1};
    struct work work = {.run = run_fill, .value = value * repeat[width]};
    TRY(stream_use(&stream));
    if (!count)
        return CUDA_SUCCESS;
    if (address % width || !span_find(&work.spans[0], address, width * count, OWNER_WRITER))
        return CUDA_ERROR_INVALID_VALUE;
    work_submit(stream, &work);
    return CUDA_SUCCESS;
}
