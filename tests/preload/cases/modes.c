/* GPUSHIM_FREE=ordered and GPUSHIM_FILL. */
#include "../harness.h"

#define ORDERED .traits = PRELOADED, .settings = "GPUSHIM_FREE=ordered"
#define SIZE (64 * KIB)
#define DIRT 0x12345678U

CASE(ordered_frees_do_not_block_the_host, ORDERED, .since = 12050)
{
    CUstream streams[] = {work, new_stream(), CU_STREAM_PER_THREAD};
    CUdeviceptr results = take(PLAIN, COUNT_OF(streams) * SIZE);
    struct hold *held = hold(work);
    for (unsigned step = 0; step < COUNT_OF(streams); step++) {
        CUdeviceptr block = take(PLAIN, SIZE);
        fill_on(streams[step], block, SIZE, step);
        copy_on(streams[step], results + step * SIZE, block, SIZE);
        give(PLAIN, block);
    }
    EXPECT(cuStreamQuery(work), CUDA_ERROR_NOT_READY);
    release_soon(held);
    for (unsigned step = 0; step < COUNT_OF(streams); step++)
        EXPECT_WORDS(streams[step], results + step * SIZE, SIZE, step);
    expect_figure("hits", 2, 2);
}

/* Frees a block while a write to it is held up. */
static struct hold *free_while_busy(void)
{
    CUdeviceptr block = take(PLAIN, SIZE);
    struct hold *held = hold(work);
    fill_on(work, block, SIZE, DIRT);
    release_soon(held);
    give(PLAIN, block);
    return held;
}

CASE(ordered_frees_also_order_copies_memsets_and_new_streams, ORDERED, .since = 12050)
{
    static const char zeros[SIZE];
    for (int way = 0; way < 3; way++) {
        doing("way %d", way);
        free_while_busy();
        CUdeviceptr block = take(PLAIN, SIZE);
        if (way == 0)
            OK(cuMemcpyHtoD(block, zeros, SIZE));
        else if (way == 1)
            OK(cuMemsetD8(block, 0, SIZE));
        else
            fill_on(new_stream(), block, SIZE, 0);
        OK(cuCtxSynchronize());
        EXPECT_WORDS(work, block, SIZE, 0);
    }
    expect_figure("hits", 3, 3);
}

CASE(ordered_frees_finish_before_an_export, ORDERED, .since = 12050)
{
    CUipcMemHandle handle;
    struct hold *held = free_while_busy();
    OK(cuIpcGetMemHandle(&handle, take(PLAIN, SIZE)));
    CHECK(held->released);
}

/* The program has waited by its first free, as far as it knows, and the driver takes its word. */
CASE(ordered_frees_finish_before_the_driver_frees_an_async_block, ORDERED, .since = 12050)
{
    CUmemoryPool unpooled =
        new_pool((CUmemPoolProps){.handleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR});
    CUdeviceptr plain = take(PLAIN, SIZE), async = 0;
    OK(cuMemAllocFromPoolAsync(&async, SIZE, unpooled, work));
    struct hold *held = hold(work);
    copy_on(work, async, plain, SIZE);
    give(PLAIN, plain);
    OK(cuMemFree(0));
    release_soon(held);
    OK(cuMemFree(async));
    CHECK(held->released);
}

CASE(ordered_frees_wait_where_they_cannot_be_ordered, ORDERED)
{
    if (driver_version >= 12050) {
        new_context(0);
        warm(PLAIN, 512);
        OK(cuCtxSetCurrent(primary));
    }
    for (int round = 0; round < 2; round++)
        CHECK(free_while_busy()->released);
    expect_messages("GPUSHIM_FREE", 1, 1);
}

CASE(ordered_frees_spoil_no_capture, ORDERED, .since = 12050)
{
    CUdeviceptr block = take(PLAIN, SIZE);
    CUgraph graph;
    OK(cuStreamBeginCapture(work, CU_STREAM_CAPTURE_MODE_RELAXED));
    give(PLAIN, block);
    OK(cuStreamEndCapture(work, &graph));
    OK(cuGraphDestroy(graph));
}

static unsigned first_word(CUdeviceptr block)
{
    return words_on(work, block, 4, DIRT);
}

/* Every block, new or reused, must start with each word equal to the answer. */
static unsigned pattern_of_new_blocks(void)
{
    const size_t sizes[] = {4, 4096, 3 * MIB};
    unsigned pattern = first_word(take(PLAIN, 4));
    for (enum family family = 0; family < FAMILIES; family++) {
        for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
            size_t size = sizes[i / 2];
            doing("family %d, %zu bytes", family, size);
            CUdeviceptr block = take(family, size);
            EXPECT_WORDS(work, block, size, pattern);
            fill_on(work, block, size, DIRT);
            give(family, block);
        }
    }
    expect_calls("cudaMemsetAsync", 0);
    return pattern;
}

CASE(fill_zero, .traits = PRELOADED, .settings = "GPUSHIM_FILL=zero")
{
    EXPECT(pattern_of_new_blocks(), 0);
    expect_figure("hits", 2 * 3, MANY);
}

CASE(fill_poison, .traits = PRELOADED, .settings = "GPUSHIM_FILL=poison")
{
    CHECK(pattern_of_new_blocks() != 0);
}

CASE(fill_without_the_pool, .traits = PRELOADED, .settings = "GPUSHIM_FILL=poison GPUSHIM_POOL=off")
{
    CHECK(pattern_of_new_blocks() != 0);
}

CASE(fill_waits_for_no_kernel_and_keeps_stream_order, .traits = PRELOADED,
     .settings = "GPUSHIM_FILL=zero")
{
    CUdeviceptr result = take(PLAIN, SIZE), block = take(ASYNC, SIZE);
    fill_on(work, block, SIZE, DIRT);
    struct hold *held = hold(work);
    copy_on(work, result, block, SIZE);
    give(ASYNC, block);
    block = take(ASYNC, SIZE);
    take(PLAIN, SIZE);
    EXPECT(cuStreamQuery(work), CUDA_ERROR_NOT_READY);
    release(held);
    EXPECT_WORDS(work, result, SIZE, DIRT);
    EXPECT_WORDS(work, block, SIZE, 0);
}

CASE(fill_comes_after_an_ordered_free, .traits = PRELOADED, .since = 12050,
     .settings = "GPUSHIM_FILL=zero GPUSHIM_FREE=ordered")
{
    free_while_busy();
    EXPECT_WORDS(work, take(PLAIN, SIZE), SIZE, 0);
}

CASE(fill_spoils_no_capture, .traits = PRELOADED, .settings = "GPUSHIM_FILL=zero")
{
    CUgraph graph;
    OK(cuStreamBeginCapture(work, CU_STREAM_CAPTURE_MODE_RELAXED));
    take(PLAIN, SIZE);
    warm(ASYNC, SIZE);
    OK(cuStreamEndCapture(work, &graph));
    OK(cuGraphDestroy(graph));
}
