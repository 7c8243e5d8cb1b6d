/* The pool's policies, one at a time. */
#include <pthread.h>

#include "fake_device.h"
#include "pool/common/bias.h"
#include "pool/whole/cache.h"
#include "pool_check.h"
#include "unit.h"

#define A FAKE_STREAM(0)
#define B FAKE_STREAM(1)

static CUdeviceptr take(size_t size, CUstream stream)
{
    CUdeviceptr address;

    assert_int_equal(stream ? pool_malloc_async(&address, size, stream)
                            : pool_malloc(&address, size),
                     CUDA_SUCCESS);
    return address;
}

static void give(CUdeviceptr address, CUstream stream)
{
    assert_int_equal(stream ? pool_free_async(address, stream) : pool_free(address, NULL),
                     CUDA_SUCCESS);
}

TEST(whole_blocks_are_rounded_by_an_eighth_or_to_pages)
{
    for (uint64_t size = 1; size <= MIB; size += 1 + size / 100) {
        assert_in_range(cache_capacity_for(size), size, round_up(size, GRAIN) * 9 / 8);
        assert_true(cache_capacity_for(size) <= MIB);
    }
    assert_int_equal(cache_capacity_for(MIB + 1), 2 * MIB);
    assert_int_equal(cache_capacity_for(GIB + 1), GIB + 2 * MIB);
}

TEST(freed_neighbours_merge)
{
    fake_device_start(NULL);

    CUdeviceptr first = take(100, A);
    CUdeviceptr second = take(1000, A);
    assert_int_equal(second, first + 512);
    assert_int_equal(take(1, A), second + 1024);
    give(first, A);
    give(second, A);
    assert_int_equal(take(1536, A), first);
    assert_int_equal(fake.events_recorded, 0);
}

TEST(the_owner_of_the_lock_keeps_the_same_accounts)
{
    fake_device_start(NULL);
    for (size_t i = 0; i < 3000; i++) {
        CUdeviceptr address = take(4000 + i % 96, A);

        assert_int_equal(figures_now().live_bytes, 4000 + i % 96);
        give(address, A);
        assert_int_equal(pool_free_async(address, A), CUDA_ERROR_INVALID_VALUE);
    }
    give(take(4096, A), A);
    pool_check();
    assert_int_equal(figures_now().hits, 3000);
    assert_int_equal(figures_now().peak_live_bytes, 4096);
}

TEST(a_sync_retires_only_the_frees_before_it)
{
    fake_device_start(NULL);
    fake.busy = true;

    CUdeviceptr early = take(64 * MIB, A);
    CUdeviceptr late = take(64 * MIB, A);
    give(early, B);
    struct pool_wait wait = pool_stream_wait_begin(B);
    give(late, B);
    pool_wait_end(wait, CUDA_SUCCESS);
    assert_int_equal(take(64 * MIB, A), early);
    assert_int_not_equal(take(64 * MIB, A), late);
    fake.busy = false;
    assert_int_equal(take(64 * MIB, A), late);
}

TEST(a_large_segment_is_never_split)
{
    fake_device_start(NULL);

    CUdeviceptr large = take(GIB, A);
    give(large, A);
    assert_int_not_equal(take(512, A), large);
    assert_int_not_equal(take(GIB / 2, A), large);
    assert_int_equal(take(GIB - MIB, A), large);
}

TEST(blocks_of_one_size_fill_their_segments)
{
    const size_t sizes[] = {700 * KIB, 3 * MIB, 11 * MIB, 22 * MIB, 33 * MIB};

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        fake_device_start(NULL);
        for (uint64_t total = 0; total < GIB; total += sizes[i])
            take(sizes[i], A);
        assert_true(fake.allocated_bytes - figures_now().live_bytes <= 64 * MIB);
    }
}

static void grow_a_buffer(CUstream stream)
{
    CUdeviceptr old = 0;

    fake_device_start("GPUSHIM_POOL_LIMIT=100%");
    assert_int_equal(pool_malloc(&old, 2 * FAKE_MEMORY), CUDA_ERROR_OUT_OF_MEMORY);
    for (size_t size = 4 * MIB; size <= 256 * MIB; size += 4 * MIB) {
        CUdeviceptr grown = take(size, stream);

        if (old)
            give(old, stream);
        old = grown;
    }
    assert_true(figures_now().peak_reserved_bytes <= 2 * figures_now().peak_live_bytes);
}

TEST(a_growing_buffer_leaves_few_old_sizes_behind)
{
    grow_a_buffer(NULL);
    grow_a_buffer(A);
}

TEST(sizes_that_come_back_are_kept_again_after_a_growing_buffer)
{
    grow_a_buffer(A);

    uint64_t allocations = 0;
    for (int round = 0; round < 5; round++) {
        allocations = fake.allocations;
        give(take(300 * MIB, A), A);
        give(take(400 * MIB, A), A);
    }
    assert_int_equal(fake.allocations, allocations);
}

TEST(idle_memory_decays_no_sooner_than_it_should)
{
    const uint64_t second = 1000000000;
    const uint64_t start = UINT64_MAX / 2;

    fake_device_start("GPUSHIM_POOL_DECAY=3s");
    pool_housekeep(start, second);
    give(take(4 * MIB, NULL), NULL);
    for (uint64_t i = 1; i <= 3; i++)
        pool_housekeep(start + i * second, second);
    assert_int_equal(fake.allocated_bytes, 4 * MIB);
    pool_housekeep(start + 4 * second, second);
    assert_int_equal(fake.allocated_bytes, 0);
}

TEST(idle_memory_of_both_families_gives_way_to_a_large_request)
{
    fake_device_start(NULL);
    give(take(500 * MIB, NULL), NULL);
    give(take(500 * MIB, A), A);
    take(FAKE_MEMORY, NULL);
    assert_int_equal(figures_now().failures, 0);
}

static struct bias_lock shared_lock;
static struct bias_holder holders[2];
static volatile uint64_t guarded;
static atomic_bool owner_done;

static void add_one(struct bias_holder *holder)
{
    bias_acquire(&shared_lock, holder);
    guarded = guarded + 1;
    bias_release(&shared_lock, holder);
}

static void *keep_taking_it_away(void *count)
{
    for (unsigned round = 0; !owner_done;) {
        if (!atomic_load(&shared_lock.owner)) {
            lock_pause(&round);
            continue;
        }
        for (int i = 0; i < 50; i++, ++*(uint64_t *)count)
            add_one(&holders[1]);
        round = 0;
    }
    return NULL;
}

TEST(a_biased_lock_excludes_while_it_changes_hands)
{
    const uint64_t own = 3000000;
    uint64_t others = 0;
    pthread_t thread;

    bias_init();
    assert_int_equal(pthread_create(&thread, NULL, keep_taking_it_away, &others), 0);
    for (uint64_t i = 0; i < own; i++)
        add_one(&holders[0]);
    owner_done = true;
    pthread_join(thread, NULL);
    assert_int_equal(guarded, own + others);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_blocks_are_rounded_by_an_eighth_or_to_pages),
        cmocka_unit_test(freed_neighbours_merge),
        cmocka_unit_test(the_owner_of_the_lock_keeps_the_same_accounts),
        cmocka_unit_test(a_sync_retires_only_the_frees_before_it),
        cmocka_unit_test(a_large_segment_is_never_split),
        cmocka_unit_test(blocks_of_one_size_fill_their_segments),
        cmocka_unit_test(a_growing_buffer_leaves_few_old_sizes_behind),
        cmocka_unit_test(sizes_that_come_back_are_kept_again_after_a_growing_buffer),
        cmocka_unit_test(idle_memory_decays_no_sooner_than_it_should),
        cmocka_unit_test(idle_memory_of_both_families_gives_way_to_a_large_request),
        cmocka_unit_test(a_biased_lock_excludes_while_it_changes_hands),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
