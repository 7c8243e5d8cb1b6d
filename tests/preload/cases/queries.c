/* Questions about addresses and pools are answered for the program's blocks, not the library's. */
#include "../harness.h"

#define USED CU_MEMPOOL_ATTR_USED_MEM_CURRENT
#define USED_HIGH CU_MEMPOOL_ATTR_USED_MEM_HIGH
#define RESERVED CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT

static uint64_t attribute_of(CUdeviceptr address, CUpointer_attribute attribute)
{
    uint64_t value = 0;
    OK(cuPointerGetAttribute(&value, attribute, address));
    return value;
}

static void expect_range(CUdeviceptr address, CUdeviceptr block, size_t size)
{
    uint64_t answers[3] = {0};
    CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                       CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                       CU_POINTER_ATTRIBUTE_BUFFER_ID};
    CUdeviceptr found_base = 0;
    size_t found_size = 0;
    OK(cuMemGetAddressRange(&found_base, NULL, address));
    OK(cuMemGetAddressRange(NULL, &found_size, address));
    EXPECT(found_base, block);
    EXPECT(found_size, size);
    OK(cuPointerGetAttributes(3, questions, (void *[]){answers, answers + 1, answers + 2},
                              address));
    EXPECT(answers[0], block);
    EXPECT(answers[1], size);
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        EXPECT(attribute_of(address, questions[i]), answers[i]);
    EXPECT(answers[2], attribute_of(block, CU_POINTER_ATTRIBUTE_BUFFER_ID));
}

CASE(ranges_have_the_requested_size)
{
    const size_t sizes[] = {1, 1000, 4096, MIB + 1, 3 * MIB};
    for (enum family family = 0; family < FAMILIES; family++) {
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            doing("family %d, %zu bytes", family, sizes[i]);
            warm(family, sizes[i] + 8);
            for (int copy = 0; copy < 2; copy++) {
                CUdeviceptr block = take(family, sizes[i]);
                expect_range(block, block, sizes[i]);
                expect_range(block + sizes[i] - 1, block, sizes[i]);
                if (sizes[i] % 512)
                    EXPECT(cuMemGetAddressRange(NULL, &(size_t){0}, block + sizes[i]),
                           CUDA_ERROR_NOT_FOUND);
            }
        }
    }
}

CASE(freed_addresses_are_unknown)
{
    for (enum family family = 0; family < FAMILIES; family++) {
        CUpointer_attribute question = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
        CUdeviceptr block = take(family, 4096), base;
        unsigned type = 1;
        size_t size;
        doing("family %d", family);
        take(family, 4096);
        give(family, block);
        OK(cuStreamSynchronize(work));
        EXPECT(cuMemGetAddressRange(&base, &size, block), CUDA_ERROR_NOT_FOUND);
        EXPECT(cuPointerGetAttribute(&type, question, block), CUDA_ERROR_INVALID_VALUE);
        OK(cuPointerGetAttributes(1, &question, (void *[]){&type}, block));
        EXPECT(type, 0);
    }
}

CASE(attributes_follow_the_family)
{
    for (enum family family = 0; family < FAMILIES; family++) {
        doing("family %d", family);
        warm(family, 4096);
        CUdeviceptr inside = take(family, 4096) + 100;
        EXPECT(attribute_of(inside, CU_POINTER_ATTRIBUTE_MEMORY_TYPE), CU_MEMORYTYPE_DEVICE);
        EXPECT(attribute_of(inside, CU_POINTER_ATTRIBUTE_DEVICE_POINTER), inside);
        EXPECT(attribute_of(inside, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL), 0);
        EXPECT(attribute_of(inside, CU_POINTER_ATTRIBUTE_IS_MANAGED), false);
        EXPECT(attribute_of(inside, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE),
               family == PLAIN);
        EXPECT(attribute_of(inside, CU_POINTER_ATTRIBUTE_CONTEXT),
               family == PLAIN ? primary : NULL);
        EXPECT(attribute_of(inside, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE),
               family == ASYNC ? default_pool() : NULL);
    }
}

CASE(every_allocation_has_a_new_buffer_id)
{
    uint64_t ids[16];
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        enum family family = i % FAMILIES;
        CUdeviceptr block = take(family, 4096);
        ids[i] = attribute_of(block, CU_POINTER_ATTRIBUTE_BUFFER_ID);
        for (size_t earlier = 0; earlier < i; earlier++)
            CHECK(ids[earlier] != ids[i]);
        if (i % 3)
            give(family, block);
    }
}

CASE(a_set_attribute_does_not_pass_to_the_next_owner)
{
    CUdeviceptr block = take(PLAIN, 4 * MIB);
    OK(cuPointerSetAttribute(&(unsigned){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, block));
    EXPECT(attribute_of(block, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS), true);
    give(PLAIN, block);
    EXPECT(attribute_of(take(PLAIN, 4 * MIB), CU_POINTER_ATTRIBUTE_SYNC_MEMOPS), false);
}

CASE(pool_counters_and_trim)
{
    CUmemoryPool pool = default_pool();
    OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(uint64_t){UINT64_MAX}));
    CUdeviceptr small = take(ASYNC, 1000), large = take(ASYNC, 100 * MIB);
    EXPECT(pool_counter(pool, USED), 100 * MIB + 1000);
    WITHIN(pool_counter(pool, RESERVED), 100 * MIB + 1000, MANY);
    give(ASYNC, large);
    OK(cuStreamSynchronize(work));
    EXPECT(pool_counter(pool, USED), 1000);
    EXPECT(pool_counter(pool, USED_HIGH), 100 * MIB + 1000);

    OK(cuMemPoolSetAttribute(pool, USED_HIGH, &(uint64_t){0}));
    warm(ASYNC, 4096);
    EXPECT(pool_counter(pool, USED_HIGH), 4096 + 1000);

    give(ASYNC, small);
    OK(cuStreamSynchronize(work));
    EXPECT(pool_counter(pool, USED), 0);
    OK(cuMemPoolTrimTo(pool, 0));
    EXPECT(pool_counter(pool, RESERVED), 0);
    EXPECT(pool_counter(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD), UINT64_MAX);
}

static atomic_bool asked_enough;
static atomic_int growths;

/* With a limit of 0, each block takes a segment and gives it back. */
static void grow_and_shrink(void *unused)
{
    (void)unused;
    for (; !asked_enough; growths++)
        warm(ASYNC, 4096);
}

static void ask_for_used(CUmemoryPool pool)
{
    WITHIN(pool_counter(pool, USED), 0, 4096);
}

static void ask_for_a_fresh_peak(CUmemoryPool pool)
{
    OK(cuMemPoolSetAttribute(pool, USED_HIGH, &(uint64_t){0}));
    WITHIN(pool_counter(pool, USED_HIGH), 0, 4096);
}

static void ask_while_the_pool_changes(void (*ask)(CUmemoryPool), int rounds)
{
    CUmemoryPool pool = default_pool();
    pthread_t thread = start_thread(grow_and_shrink, NULL);

    for (int asked = 0; (asked < rounds || growths < rounds) && !any_check_failed(); asked++)
        ask(pool);
    asked_enough = true;
    pthread_join(thread, NULL);
}

CASE(pool_counters_never_show_a_segment_on_its_way, .traits = PRELOADED,
     .settings = "GPUSHIM_POOL_LIMIT=0")
{
    ask_while_the_pool_changes(ask_for_used, sim ? 5000 : 200);
}

static CUresult slow_down_pool_calls(const char *name)
{
    if (strstr(name, "Pool") || strstr(name, "Free"))
        usleep(1000);
    return CUDA_SUCCESS;
}

/* The pool is never still for as long as one question takes. */
CASE(pool_counters_are_not_starved_by_growth, .traits = SIMULATED | PRELOADED,
     .settings = "GPUSHIM_POOL_LIMIT=0")
{
    sim->observe(slow_down_pool_calls);
    ask_while_the_pool_changes(ask_for_used, 50);
}

CASE(the_peak_never_shows_a_segment_on_its_way, .traits = PRELOADED,
     .settings = "GPUSHIM_POOL_LIMIT=0")
{
    ask_while_the_pool_changes(ask_for_a_fresh_peak, sim ? 20000 : 200);
}

static void expect_current_pool(CUmemoryPool pool)
{
    for (int i = 0; i < 2; i++) {
        CUdeviceptr block = take(ASYNC, 4096);
        EXPECT(attribute_of(block, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE), pool);
        give(ASYNC, block);
    }
}

CASE(requests_follow_the_current_pool)
{
    CUmemoryPool pool = new_pool((CUmemPoolProps){0});
    expect_current_pool(default_pool());
    OK(cuDeviceSetMemPool(0, pool));
    expect_current_pool(pool);
    OK(cuMemPoolDestroy(pool));
    expect_current_pool(default_pool());
    if (driver_version < 13000)
        return;

    CUresult (*set)(CUmemLocation *, CUmemAllocationType, CUmemoryPool) =
        driver_call("cuMemSetMemPool", 13000);
    pool = new_pool((CUmemPoolProps){0});
    OK(set(&(CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE}, CU_MEM_ALLOCATION_TYPE_PINNED,
           pool));
    expect_current_pool(pool);
}

CASE(blocks_outlast_their_pool)
{
    for (unsigned round = 0; round < 3; round++) {
        CUmemoryPool pool = new_pool((CUmemPoolProps){0});
        CUdeviceptr kept = 0, freed = 0;
        EXPECT(pool_counter(pool, USED_HIGH), 0);
        OK(cuMemAllocFromPoolAsync(&kept, 4096, pool, work));
        OK(cuMemAllocFromPoolAsync(&freed, 64 * MIB, pool, work));
        EXPECT(attribute_of(kept, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE), pool);
        fill_on(work, kept, 4096, round);
        give(ASYNC, freed);
        OK(cuMemPoolDestroy(pool));
        EXPECT_WORDS(work, kept, 4096, round);
        give(ASYNC, kept);
        OK(cuStreamSynchronize(work));
    }
    expect_figure("reserved_bytes", 0, 0);
}

CASE(the_default_pool_cannot_be_destroyed)
{
    take(ASYNC, 4096);
    EXPECT(cuMemPoolDestroy(default_pool()), CUDA_ERROR_INVALID_VALUE);
    EXPECT(pool_counter(default_pool(), USED), 4096);
    take(ASYNC, 4096);
    EXPECT(pool_counter(default_pool(), USED), 2 * 4096);
}

#if CUDA_VERSION >= 12020
CASE(a_size_limited_pool_holds_what_it_would_bare, .since = 12020)
{
    expect_messages("out of memory in", preloaded, MANY * preloaded);
    CUmemoryPool pool = new_pool((CUmemPoolProps){.maxSize = 64 * MIB});
    CUdeviceptr block = 0;
    OK(cuMemAllocFromPoolAsync(&block, 4096, pool, work));
    OK(cuMemAllocFromPoolAsync(&block, 63 * MIB, pool, work));
    EXPECT(cuMemAllocFromPoolAsync(&block, 64 * MIB, pool, work), CUDA_ERROR_OUT_OF_MEMORY);
    expect_figure("special_pool", 3, 3);
}
#endif

CASE(memory_info_counts_idle_memory_as_free, .traits = WHOLE_CARD)
{
    const size_t slack = 16 * MIB;
    warm(ASYNC, 4096);
    OK(cuStreamSynchronize(work));
    size_t before = free_memory();
    for (enum family family = 0; family < FAMILIES; family++) {
        doing("family %d", family);
        CUdeviceptr block = take(family, 256 * MIB);
        WITHIN(before - free_memory(), 256 * MIB - slack, 288 * MIB + slack);
        give(family, block);
        OK(cuStreamSynchronize(work));
        WITHIN(free_memory(), before - slack, before + slack);
    }

    doing("rounding");
    for (int i = 0; i < 64; i++)
        take(PLAIN, MIB + 1);
    WITHIN(before - free_memory(), 128 * MIB - slack, 128 * MIB + slack);
    for (int i = 0; i < 512; i++)
        take(PLAIN, 4096);
    WITHIN(before - free_memory(), 128 * MIB - slack, 130 * MIB + slack);
}

CASE(kernels_have_names, .since = 12030)
{
    CUresult (*function_name)(const char **, CUfunction) = driver_call("cuFuncGetName", 12030);
    CUresult (*kernel_name)(const char **, CUkernel) = driver_call("cuKernelGetName", 12030);
    const char *names[] = {"", ""};
    CUlibrary library;
    CUkernel noop;
    OK(cuLibraryLoadData(&library, kernels_ptx, NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&noop, library, "noop"));
    OK(cuLaunchKernel((CUfunction)noop, 1, 1, 1, 1, 1, 1, 0, work, NULL, NULL));
    OK(function_name(&names[0], kernel("noop")));
    OK(kernel_name(&names[1], noop));
    CHECK(!strcmp(names[0], "noop") && !strcmp(names[1], "noop"));
    EXPECT(function_name(&names[0], (CUfunction)noop), CUDA_ERROR_INVALID_HANDLE);
    expect_calls("cudaLaunchKernel", 1);
}
