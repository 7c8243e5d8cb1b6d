/* Histograms, shards and the clock. Except in the clock's own test, a tick is a nanosecond. */
#include "seeded.h"
#include "stats/stats.h"
#include "unit.h"

#include <pthread.h>
#include <stdlib.h>

#define SAMPLES 5000
#define THREADS 4
#define SAMPLES_PER_THREAD 100000

static struct histogram sum;

static int forget_samples(void **state)
{
    (void)state;
    stats_after_fork();
    return 0;
}

#define FRESH_TEST(name) cmocka_unit_test_setup(name, forget_samples)

TEST(buckets_tile_the_range_within_one_percent)
{
    assert_int_equal(histogram_bucket_low(0), 0);
    assert_true(HISTOGRAM_TOP_NS > 3600 * NS_PER_S);
    assert_int_equal(histogram_bucket_high(HISTOGRAM_BUCKETS - 1), HISTOGRAM_TOP_NS);
    sum = (struct histogram){.max_ns = UINT64_MAX};
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
        uint64_t low = histogram_bucket_low(i), high = histogram_bucket_high(i);
        uint64_t value = histogram_bucket_value(&sum, i);
        assert_int_equal(histogram_bucket(low), i);
        assert_int_equal(histogram_bucket(high), i);
        assert_true((value - low) * 125 <= low && (high - value) * 125 <= high);
    }
}

static int compare(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void check_against_sorted(const uint64_t *samples, size_t count)
{
    unsigned __int128 total = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        total += samples[i];
        squares += (unsigned __int128)samples[i] * samples[i];
    }
    assert_int_equal(sum.count, count);
    assert_true(sum.total_ns == total && sum.squares == squares);
    assert_int_equal(sum.min_ns, samples[0]);
    assert_int_equal(sum.max_ns, samples[count - 1]);
    for (unsigned per_mille = 1; per_mille <= 1000; per_mille += 9) {
        uint64_t exact = samples[(count * per_mille + 999) / 1000 - 1];
        assert_in_range(histogram_percentile(&sum, per_mille), exact - exact / 100,
                        exact + exact / 100);
    }
}

TEST(random_samples_give_exact_totals_and_close_percentiles)
{
    static uint64_t samples[SAMPLES];
    for (enum row row = 0; row < ROW_COUNT; row++) {
        uint64_t seed = row;
        size_t count = 1 + seeded_magnitude(&seed, 12);
        for (size_t i = 0; i < count; i++)
            stats_record(row, samples[i] = seeded_magnitude(&seed, HISTOGRAM_RANGE_BITS));
        qsort(samples, count, sizeof *samples, compare);
        stats_read(row, &sum);
        check_against_sorted(samples, count);
    }
}

TEST(mean_and_deviation_are_the_textbook_ones)
{
    const uint64_t samples[] = {2000, 4000, 4000, 4000, 5000, 5000, 7000, 9000};
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        stats_record(ROW_FREE, NS_PER_S + samples[i]);
    stats_read(ROW_FREE, &sum);
    assert_int_equal(histogram_mean(&sum), NS_PER_S + 5000);
    assert_int_equal(histogram_deviation(&sum), 2138);
}

TEST(a_step_back_is_no_time_and_a_day_is_kept)
{
    stats_record(ROW_FREE, 86400 * NS_PER_S);
    stats_record(ROW_FREE, (uint64_t)-5);
    stats_read(ROW_FREE, &sum);
    assert_int_equal(sum.min_ns, 0);
    assert_int_equal(sum.total_ns, 86400 * NS_PER_S);
    assert_int_equal(sum.buckets[HISTOGRAM_BUCKETS - 1], 1);
}

TEST(a_bucket_counts_past_32_bits)
{
    stats_record(ROW_FREE, 50);
    atomic_store(&stats_recorder.shard->buckets[ROW_FREE][histogram_bucket(50)], UINT32_MAX);
    stats_record(ROW_FREE, 50);
    stats_record(ROW_FREE, 50);
    stats_read(ROW_FREE, &sum);
    assert_int_equal(sum.count, (1ULL << 32) + 1);
}

TEST(slow_and_fast_counters_convert_without_overflow)
{
    const uint64_t scales[] = {40ULL << CLOCK_SCALE_BITS, 1ULL << (CLOCK_SCALE_BITS - 2)};
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        stats_after_fork();
        tick_source.scale = scales[i];
        uint64_t expected = 0;
        for (uint64_t ticks = 4; ticks < 1ULL << 40; ticks *= 2) {
            stats_record(ROW_FREE, ticks);
            expected += i == 0 ? ticks * 40 : ticks / 4;
        }
        tick_source.scale = 1ULL << CLOCK_SCALE_BITS;
        stats_read(ROW_FREE, &sum);
        assert_int_equal(sum.total_ns, expected);
    }
}

/* A launch that finds its lock free waits for 0 ns, so a whole row can hold nothing else. */
TEST(a_reset_leaves_out_earlier_samples_even_of_no_time)
{
    for (int i = 0; i < 5; i++) {
        stats_record(ROW_LAUNCH_WAIT, 0);
        stats_record(ROW_LAUNCH, 9000);
    }
    stats_record(ROW_DRIVER_START, 70);
    stats_reset();
    stats_record(ROW_LAUNCH_WAIT, 0);
    stats_record(ROW_LAUNCH, 3001);

    stats_read(ROW_LAUNCH_WAIT, &sum);
    check_against_sorted((uint64_t[]){0}, 1);
    stats_read(ROW_LAUNCH, &sum);
    check_against_sorted((uint64_t[]){3001}, 1);
    stats_read(ROW_DRIVER_START, &sum);
    check_against_sorted((uint64_t[]){70}, 1);
}

static void *record_many(void *unused)
{
    for (uint64_t i = 0; i < SAMPLES_PER_THREAD; i++)
        stats_record(ROW_LAUNCH, 1 + i % 1000);
    return unused;
}

TEST(threads_lose_nothing_while_a_reader_looks_on)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, record_many, NULL), 0);
    for (uint64_t i = 0, before = 0; i < 200; i++, before = sum.count) {
        stats_read(ROW_LAUNCH, &sum);
        assert_true(sum.count >= before);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    stats_read(ROW_LAUNCH, &sum);
    assert_int_equal(sum.count, THREADS * SAMPLES_PER_THREAD);
    assert_int_equal(sum.total_ns, THREADS * SAMPLES_PER_THREAD / 1000 * 500500);
}

static pthread_key_t late_key;

static void record_in_destructor(void *unused)
{
    (void)unused;
    stats_record(ROW_FREE, 7);
}

static void *record_now_and_at_exit(void *unused)
{
    (void)unused;
    stats_record(ROW_MALLOC, 7);
    pthread_setspecific(late_key, &late_key);
    return stats_recorder.shard;
}

TEST(ended_threads_hand_on_their_shard_and_destructors_still_count)
{
    assert_int_equal(pthread_key_create(&late_key, record_in_destructor), 0);
    void *first = NULL;
    for (int i = 0; i < 200; i++) {
        pthread_t thread;
        void *shard;
        assert_int_equal(pthread_create(&thread, NULL, record_now_and_at_exit, NULL), 0);
        pthread_join(thread, &shard);
        first = first ? first : shard;
        assert_non_null(shard);
        assert_ptr_equal(shard, first);
    }
    stats_read(ROW_MALLOC, &sum);
    assert_int_equal(sum.count, 200);
    stats_read(ROW_FREE, &sum);
    assert_int_equal(sum.count, 200);
}

/* The bounds come from readings on either side, so a loaded machine only widens them. */
TEST(ticks_agree_with_the_system_clock)
{
    clock_init();
    uint64_t outer = clock_now_ns(), start = clock_ticks(), inner = clock_now_ns();
    nanosleep(&(struct timespec){.tv_nsec = 20 * NS_PER_MS}, NULL);
    inner = clock_now_ns() - inner;
    uint64_t measured = clock_ticks_to_ns(clock_ticks() - start);
    outer = clock_now_ns() - outer;
    assert_in_range(measured, inner - inner / 100, outer + outer / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH_TEST(buckets_tile_the_range_within_one_percent),
        FRESH_TEST(random_samples_give_exact_totals_and_close_percentiles),
        FRESH_TEST(mean_and_deviation_are_the_textbook_ones),
        FRESH_TEST(a_step_back_is_no_time_and_a_day_is_kept),
        FRESH_TEST(a_bucket_counts_past_32_bits),
        FRESH_TEST(slow_and_fast_counters_convert_without_overflow),
        FRESH_TEST(a_reset_leaves_out_earlier_samples_even_of_no_time),
        FRESH_TEST(threads_lose_nothing_while_a_reader_looks_on),
        FRESH_TEST(ended_threads_hand_on_their_shard_and_destructors_still_count),
        FRESH_TEST(ticks_agree_with_the_system_clock),
    };
    stats_init();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
