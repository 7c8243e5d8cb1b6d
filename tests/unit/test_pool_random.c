/* Seeded random calls on the pool, with every invariant checked after each. */
#include "base/clock.h"
#include "fake_device.h"
#include "pool_check.h"
#include "seeded.h"
#include "unit.h"

#define SLOTS 96
#define STREAMS 4
#define STEPS 6000

struct run {
    uint64_t seed;
    uint64_t now;
    uint64_t live, peak_live;
    struct slot {
        CUdeviceptr address;
        uint64_t size;
        CUstream stream; /* null for cudaMalloc */
    } slots[SLOTS];
};

static uint64_t below(struct run *run, uint64_t bound)
{
    return seeded_next(&run->seed) % bound;
}

static void allocate(struct run *run, struct slot *slot)
{
    /* Often the slot's last size again, as in a loop. */
    if (!slot->size || below(run, 3))
        slot->size = 1 + seeded_magnitude(&run->seed, 27);
    slot->stream = below(run, 4) ? FAKE_STREAM(below(run, STREAMS)) : NULL;
    assert_int_equal(slot->stream ? pool_malloc_async(&slot->address, slot->size, slot->stream)
                                  : pool_malloc(&slot->address, slot->size),
                     CUDA_SUCCESS);
    assert_int_equal(slot->address % 512, 0);
    for (const struct slot *other = run->slots; other < run->slots + SLOTS; other++)
        if (other != slot && other->address)
            assert_true(other->address + other->size <= slot->address ||
                        slot->address + slot->size <= other->address);
    run->live += slot->size;
    if (run->live > run->peak_live)
        run->peak_live = run->live;
}

static void release(struct run *run, struct slot *slot)
{
    CUstream stream = below(run, 3) ? slot->stream : FAKE_STREAM(below(run, STREAMS));

    if (stream && below(run, 8))
        assert_int_equal(pool_free_async(slot->address, stream), CUDA_SUCCESS);
    else
        assert_int_equal(pool_free(slot->address, NULL), CUDA_SUCCESS);
    run->live -= slot->size;
    slot->address = 0;
}

static void keep_house(struct run *run)
{
    run->now += NS_PER_S;
    pool_housekeep(run->now, NS_PER_S);
}

static void step(struct run *run)
{
    struct slot *slot = &run->slots[below(run, SLOTS)];
    CUstream stream = FAKE_STREAM(below(run, STREAMS));

    switch (below(run, 64)) {
    case 0:
        fake.busy = !fake.busy;
        break;
    case 1:
        pool_wait_end(pool_stream_wait_begin(stream), CUDA_SUCCESS);
        break;
    case 2:
        pool_stream_destroying(stream);
        break;
    case 3:
        keep_house(run);
        break;
    default:
        (slot->address ? release : allocate)(run, slot);
    }
}

static void run_with(char *setting, uint64_t seed)
{
    struct run run = {.seed = seed};

    fake_device_start(setting);
    run.now = clock_now_ns();
    for (int i = 0; i < STEPS; i++) {
        step(&run);
        pool_check();
        if (!figures_now().forwarded[FORWARD_LIMIT]) {
            assert_int_equal(figures_now().live_bytes, run.live);
            assert_int_equal(figures_now().peak_live_bytes, run.peak_live);
            assert_int_equal(figures_now().reserved_bytes, fake.allocated_bytes);
        }
    }

    fake.busy = false;
    for (struct slot *slot = run.slots; slot < run.slots + SLOTS; slot++)
        if (slot->address)
            release(&run, slot);
    for (int i = 0; i < 12; i++)
        keep_house(&run);
    pool_check();
    assert_int_equal(fake.allocated_bytes, 0);
    assert_int_equal(figures_now().driver_allocations, fake.allocations);
    assert_int_equal(figures_now().driver_frees, fake.allocations);
}

TEST(with_the_default_limit)
{
    run_with(NULL, 1);
    assert_true(figures_now().hits > figures_now().requests / 2);
}

TEST(with_a_tight_limit)
{
    run_with("GPUSHIM_POOL_LIMIT=24M", 2);
}

TEST(with_no_idle_memory_allowed)
{
    run_with("GPUSHIM_POOL_LIMIT=0", 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_the_default_limit),
        cmocka_unit_test(with_a_tight_limit),
        cmocka_unit_test(with_no_idle_memory_allowed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
