/* Memory that is handed to a process without the library. */
#include "../harness.h"

#define SHARED_BLOCKS 4

struct offer {
    CUipcMemHandle handle;
    size_t size;
    unsigned value;
};

/* Checks each block, and answers by adding one to its words. */
CASE(ipc_peer, .traits = NEIGHBOUR)
{
    struct offer offers[SHARED_BLOCKS];
    neighbour_data(offers, sizeof offers);
    for (size_t i = 0; i < SHARED_BLOCKS && offers[i].size; i++) {
        CUdeviceptr block;
        doing("the peer's block %zu", i);
        if (!OK(cuIpcOpenMemHandle(&block, offers[i].handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)))
            continue;
        EXPECT_WORDS(work, block, offers[i].size, offers[i].value);
        fill_on(work, block, offers[i].size, offers[i].value + 1);
        OK(cuStreamSynchronize(work));
        OK(cuIpcCloseMemHandle(block));
    }
}

static struct offer offer(CUdeviceptr block, size_t size, unsigned value)
{
    struct offer made = {.size = size, .value = value};
    fill_on(work, block, size, value);
    OK(cuStreamSynchronize(work));
    OK(cuIpcGetMemHandle(&made.handle, block));
    return made;
}

CASE(ipc_of_small_and_reused_blocks)
{
    const size_t sizes[SHARED_BLOCKS] = {256, 256, 4096, 3 * MIB};
    struct offer offers[SHARED_BLOCKS];
    CUdeviceptr blocks[SHARED_BLOCKS];
    warm(PLAIN, 4096);
    warm(PLAIN, 4 * MIB);
    for (unsigned i = 0; i < SHARED_BLOCKS; i++) {
        blocks[i] = take(PLAIN, sizes[i]);
        offers[i] = offer(blocks[i], sizes[i], 10 * i);
    }
    EXPECT(run_neighbour("ipc_peer", offers, sizeof offers), 0);
    for (unsigned i = 0; i < SHARED_BLOCKS; i++) {
        EXPECT_WORDS(work, blocks[i], sizes[i], 10 * i + 1);
        give(PLAIN, blocks[i]);
    }
    expect_figure("exported", SHARED_BLOCKS, SHARED_BLOCKS);
}

CASE(ipc_handle_of_an_interior_pointer_opens_at_the_base)
{
    CUdeviceptr block = take(PLAIN, 8192);
    fill_on(work, block, 8192, 0);
    struct offer offers[SHARED_BLOCKS] = {offer(block, 4096, 5)};
    OK(cuIpcGetMemHandle(&offers[0].handle, block + 4096));
    EXPECT(run_neighbour("ipc_peer", offers, sizeof offers), 0);
}

CASE(a_reused_address_gets_a_new_ipc_handle)
{
    CUipcMemHandle handles[2];
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        CUdeviceptr block = take(PLAIN, 4 * MIB);
        OK(cuIpcGetMemHandle(&handles[i], block + 512));
        give(PLAIN, block);
    }
    CHECK(memcmp(&handles[0], &handles[1], sizeof *handles) != 0);
    expect_figure("hits", 0, 0);
}

CASE(async_blocks_refuse_legacy_ipc)
{
    CUipcMemHandle handle;
    for (int i = 0; i < 2; i++)
        EXPECT(cuIpcGetMemHandle(&handle, take(ASYNC, 4096)), CUDA_ERROR_INVALID_VALUE);
}

CASE(a_dma_buf_block_is_not_reused)
{
    int file;
    CUdeviceptr block = take(PLAIN, 4 * MIB);
    if (cuMemGetHandleForAddressRange(&file, block, 4 * MIB, CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD,
                                      0))
        skip("this machine cannot export a dma-buf");
    close(file);
    give(PLAIN, block);
    warm(PLAIN, 4 * MIB);
    expect_figure("hits", 0, 0);
    expect_figure("exported", 1, 1);
}

CASE(exportable_pools_are_left_to_the_driver)
{
    CUmemoryPool pool =
        new_pool((CUmemPoolProps){.handleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR});
    CUdeviceptr block = 0;
    OK(cuMemAllocFromPoolAsync(&block, 4096, pool, work));
    give(ASYNC, block);
    OK(cuDeviceSetMemPool(0, pool));
    warm(ASYNC, 4096);
    expect_figure("hits", 0, 0);
    expect_figure("special_pool", 2, MANY);
}
