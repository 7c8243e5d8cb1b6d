/* The busy time, sparse histograms, ranking, and the short form of a kernel's name. */
#include "report/activity.h"
#include "report/readable.h"
#include "seeded.h"
#include "stats/busy.h"
#include "unit.h"

#define ORIGIN 1700000000000000000ULL

static struct busy *new_busy(void)
{
    static struct busy busy;
    memset(&busy, 0, sizeof busy);
    busy.origin = ORIGIN;
    return &busy;
}

static void add(struct busy *busy, uint64_t start, uint64_t end)
{
    busy_add(busy, ORIGIN + start, ORIGIN + end);
}

TEST(busy_time_is_the_union_in_any_order)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        static bool covered[20000];
        struct busy *busy = new_busy();
        uint64_t random = seed, length = 0;
        memset(covered, 0, sizeof covered);
        for (int i = 0; i < 500; i++) {
            uint64_t start = seeded_next(&random) % 19000;
            uint64_t end = start + seeded_magnitude(&random, 9);
            add(busy, start, end);
            for (uint64_t at = start; at < end; at++) {
                length += !covered[at];
                covered[at] = true;
            }
            if (seeded_next(&random) % 16 != 0)
                continue;
            busy_settle(busy);
            assert_int_equal(busy->length, length);
        }
    }
}

/* Three tenths busy, in far more intervals than are kept. */
static struct busy *long_run(uint64_t count)
{
    struct busy *busy = new_busy();
    for (uint64_t i = 0; i < count; i++)
        add(busy, 1000 * (i ^ 0x3fff) + 100, 1000 * (i ^ 0x3fff) + 400);
    busy_settle(busy);
    assert_int_equal(busy->length, 300 * count);
    assert_true(busy->horizon > 1000 * count / 2);
    return busy;
}

TEST(a_kernel_that_outlasts_the_horizon_is_still_counted_once)
{
    const uint64_t count = 4 * BUSY_RECENT, run_ns = 1000 * count;
    struct busy *busy = long_run(count);
    add(busy, run_ns / 10, run_ns / 5);
    uint64_t exact = 300 * count + (run_ns / 5 - run_ns / 10) / 10 * 7;
    assert_in_range(busy->length, exact - 1000, exact + 1000);
    for (int i = 0; i < 2; i++) {
        add(busy, 0, run_ns);
        busy_settle(busy);
        assert_int_equal(busy->length, run_ns);
    }
    assert_int_equal(busy->extent.end - busy->extent.start, run_ns);
}

TEST(a_clock_that_jumps_does_no_harm)
{
    struct busy *busy = new_busy();
    busy_add(busy, 5, 10);
    busy_add(busy, ORIGIN - 100, ORIGIN + 7);
    for (uint64_t i = 0; i < 2 * BUSY_RECENT; i++)
        busy_add(busy, UINT64_MAX / 2 + 2 * i, UINT64_MAX / 2 + 2 * i + 1);
    busy_settle(busy);
    assert_int_equal(busy->length, 7 + 2 * BUSY_RECENT);
}

static void record(struct histogram *histogram, uint64_t ns)
{
    if (histogram->count++ == 0 || ns < histogram->min_ns)
        histogram->min_ns = ns;
    histogram->max_ns = ns > histogram->max_ns ? ns : histogram->max_ns;
    histogram->total_ns += ns;
    histogram->squares += (unsigned __int128)ns * ns;
    histogram->buckets[histogram_bucket(ns)]++;
}

TEST(a_sparse_histogram_expands_to_the_full_one)
{
    static struct histogram full, scratch;
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct sparse halves[2] = {0};
        uint64_t random = seed;
        memset(&full, 0, sizeof full);
        for (uint64_t i = 0; i < seed; i++) {
            uint64_t ns = seeded_magnitude(&random, 50 - (unsigned)seed);
            record(&full, ns);
            assert_true(sparse_record(&halves[i % 2], ns));
        }
        assert_true(sparse_add(&halves[0], sparse_expand(&halves[1], &scratch)));
        assert_memory_equal(sparse_expand(&halves[0], &scratch), &full, sizeof full);
        sparse_free(&halves[0]);
        sparse_free(&halves[1]);
    }
}

TEST(rows_are_ranked_and_empty_ones_dropped)
{
    static struct activity_row rows[300];
    struct ranked_row ranked[COUNT_OF(rows)];
    uint64_t random = 1;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        rows[i].name = "kernel";
        rows[i].time.count = i % 3;
        rows[i].time.total_ns = seeded_next(&random) % 100;
        ranked[i].row = &rows[i];
    }
    assert_int_equal(activity_rank(ranked, COUNT_OF(rows)), 200);
    for (size_t i = 1; i < 200; i++)
        assert_true(ranked[i - 1].row->time.total_ns >= ranked[i].row->time.total_ns);
}

TEST(a_kernels_name_loses_only_its_namespaces)
{
    assert_string_equal(
        readable_kernel("void at::(anonymous namespace)::sum<4, c10::Half>(f()::{lambda()#1})")
            .text,
        "sum<4, Half>(f()::{lambda()#1})");
    assert_string_equal(readable_kernel("voidable_gemm").text, "voidable_gemm");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(busy_time_is_the_union_in_any_order),
        cmocka_unit_test(a_kernel_that_outlasts_the_horizon_is_still_counted_once),
        cmocka_unit_test(a_clock_that_jumps_does_no_harm),
        cmocka_unit_test(a_sparse_histogram_expands_to_the_full_one),
        cmocka_unit_test(rows_are_ranked_and_empty_ones_dropped),
        cmocka_unit_test(a_kernels_name_loses_only_its_namespaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
