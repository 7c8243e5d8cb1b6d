/* Wrong and odd calls get the driver's answer, also when the pool has memory at hand. */
#include "../harness.h"

CASE(zero_and_null)
{
    CUdeviceptr block = 1;
    warm(PLAIN, 1);
    warm(ASYNC, 1);
    EXPECT(cuMemAlloc(&block, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuMemAlloc(NULL, 1), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuMemAllocAsync(NULL, 1, work), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuMemAllocFromPoolAsync(&block, 1, NULL, work), CUDA_ERROR_INVALID_VALUE);
    block = 1;
    OK(cuMemAllocAsync(&block, 0, work));
    EXPECT(block, 0);
    OK(cuMemFree(0));
    OK(cuMemFreeAsync(0, work));
    expect_figure("zero_or_null", 4, MANY);
}

static void expect_no_free(CUdeviceptr address)
{
    EXPECT(cuMemFree(address), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuMemFreeAsync(address, work), CUDA_ERROR_INVALID_VALUE);
}

CASE(double_and_interior_frees)
{
    for (enum family family = 0; family < FAMILIES; family++) {
        CUdeviceptr block = take(family, 4096), neighbour = take(family, 4096);
        fill_on(work, neighbour, 4096, 7);
        doing("family %d, interior", family);
        expect_no_free(block + 1);
        expect_no_free(block + 512);
        give(family, block);
        OK(cuStreamSynchronize(work));
        doing("family %d, twice", family);
        expect_no_free(block);
        EXPECT_WORDS(work, neighbour, 4096, 7);
        CHECK(take(family, 4096) != take(family, 4096));
    }
    doing("never allocated");
    expect_no_free(4096);
}

CASE(no_current_context)
{
    CUdeviceptr blocks[] = {take(PLAIN, 4096), take(ASYNC, 4096)}, block;
    warm(PLAIN, 4096);
    warm(ASYNC, 4096);
    OK(cuMemFreeAsync(take_on(0, 4096), 0));
    OK(cuCtxSynchronize());
    OK(cuCtxSetCurrent(NULL));
    EXPECT(cuMemAlloc(&block, 4096), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT(cuMemAllocAsync(&block, 4096, 0), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT(cuMemFreeAsync(blocks[ASYNC], 0), CUDA_ERROR_INVALID_CONTEXT);
    OK(cuMemFree(blocks[PLAIN]));
    OK(cuMemFree(blocks[ASYNC]));
    /* A stream brings its own context. */
    warm(ASYNC, 4096);
    warm(ASYNC, 64 * MIB);

    CUcontext current = primary;
    OK(cuCtxGetCurrent(&current));
    EXPECT(current, NULL);
}

CASE(huge_sizes)
{
    expect_messages("out of memory in", preloaded, MANY * preloaded);
    const size_t sizes[] = {1ULL << 40, 1ULL << 48, 1ULL << 62, SIZE_MAX - 4096, SIZE_MAX};
    CUdeviceptr block;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        doing("%#zx bytes", sizes[i]);
        warm(PLAIN, 1);
        warm(ASYNC, 1);
        EXPECT(cuMemAlloc(&block, sizes[i]), CUDA_ERROR_OUT_OF_MEMORY);
        EXPECT(cuMemAllocAsync(&block, sizes[i], work), CUDA_ERROR_OUT_OF_MEMORY);
    }
    expect_figure("failures", 2 * COUNT_OF(sizes), 2 * COUNT_OF(sizes));
}

CASE(a_fault_is_sticky)
{
    CUdeviceptr blocks[] = {take(PLAIN, 4096), take(ASYNC, 4096), take(ASYNC, 4096)}, block;
    warm(PLAIN, 4096);
    warm(ASYNC, 4096);
    cause_fault();
    EXPECT(cuMemAlloc(&block, 4096), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cuMemAllocAsync(&block, 4096, work), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cuMemFree(blocks[0]), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cuMemFreeAsync(blocks[1], work), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cuMemFree(blocks[2]), CUDA_ERROR_ILLEGAL_ADDRESS);
    expect_figure("sticky_error", 2, MANY);
}

CASE(a_free_is_the_first_to_see_a_fault)
{
    CUdeviceptr block = take(PLAIN, 4096);
    warm(PLAIN, 4096);
    fill_on(work, 512, 4, 1);
    EXPECT(cuMemFree(block), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cuMemAlloc(&block, 4096), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void expect_fault_to_stick(CUresult first_answer)
{
    CUdeviceptr block;
    EXPECT(first_answer, CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cuMemAlloc(&block, 4096), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static CUdeviceptr fault_unseen(void)
{
    CUdeviceptr block = take(PLAIN, 4096);
    warm(PLAIN, 4096);
    sim->fault(CUDA_ERROR_ILLEGAL_ADDRESS);
    return block;
}

CASE(a_query_is_the_first_to_see_a_fault, .traits = SIMULATED)
{
    expect_fault_to_stick(cuMemGetAddressRange(NULL, &(size_t){0}, fault_unseen()));
}

CASE(an_export_is_the_first_to_see_a_fault, .traits = SIMULATED)
{
    expect_fault_to_stick(cuIpcGetMemHandle(&(CUipcMemHandle){0}, fault_unseen()));
}

CASE(frees_across_the_families)
{
    for (unsigned round = 0; round < 3; round++) {
        CUdeviceptr plain = take(PLAIN, MIB), async = take(ASYNC, MIB), kept = take(ASYNC, MIB);
        fill_on(work, kept, MIB, round);
        OK(cuStreamSynchronize(work));
        OK(cuMemFreeAsync(plain, work));
        OK(cuMemFree(async));
        OK(cuStreamSynchronize(work));
        expect_no_free(plain);
        expect_no_free(async);
        EXPECT_WORDS(work, kept, MIB, round);
        give(ASYNC, kept);
    }
    expect_figure("other_family", 3, 3);
    expect_figure("live_bytes", 0, 0);
}
