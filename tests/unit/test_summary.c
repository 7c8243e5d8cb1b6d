#include "base/settings.h"
#include "report/chart.h"
#include "report/readable.h"
#include "seeded.h"
#include "stats/gather.h"
#include "stats/stats.h"
#include "unit.h"

static char buffer[32768];

#define assert_reads(figure, expected) assert_string_equal((figure).text, expected)

TEST(figures_get_readable_units)
{
    assert_reads(readable_duration(999, true), "999 ns");
    assert_reads(readable_duration(1000, true), "1.00 µs");
    assert_reads(readable_duration(9995, false), "10.0 us");
    assert_reads(readable_duration(99950, false), "100 us");
    assert_reads(readable_duration(999500, false), "1.00 ms");
    assert_reads(readable_duration(1800 * NS_PER_S, false), "30.0 min");
    assert_reads(readable_bytes(512), "512 B");
    assert_reads(readable_bytes(1536 * MIB), "1.50 GiB");
    assert_reads(readable_count(1002003), "1,002,003");
    assert_reads(readable_count(UINT64_MAX), "18,446,744,073,709,551,615");
    assert_reads(readable_short_count(1234567890), "1.23 G");
    assert_reads(readable_share(0, 0), "0%");
    assert_reads(readable_share(1, 10000), "<0.1%");
    assert_reads(readable_share(2, 3), "66.7%");
    assert_reads(readable_share(9999, 10000), ">99.9%");
}

static struct report report_of(const struct pool_figures *pool)
{
    struct report report = *gather_report(pool, true);
    stats_after_fork();
    return report;
}

static const char *summary_of(const struct report *report, const char *path, bool utf8)
{
    struct text out = text_in(buffer, sizeof buffer);
    report_write_summary(&out, report, path,
                         (struct screen){.columns = WIDE_COLUMNS, .utf8 = utf8});
    assert_int_equal(out.error, 0);
    return buffer;
}

TEST(the_table_is_sorted_and_the_pool_explained)
{
    for (int i = 0; i < 1000; i++)
        stats_record(ROW_MALLOC, 100);
    stats_record(ROW_LAUNCH, 300000);
    struct report report = report_of(&(struct pool_figures){.requests = 1000,
                                                            .hits = 990,
                                                            .frees = 1000,
                                                            .failures = 1,
                                                            .driver_allocations = 9,
                                                            .driver_frees = 2,
                                                            .peak_live_bytes = MIB,
                                                            .peak_reserved_bytes = 2 * MIB,
                                                            .reuse[REUSE_CACHED_BLOCK] = 990,
                                                            .forwarded[FORWARD_CAPTURE] = 2});
    assert_occurs(1, summary_of(&report, "/out/r.json", false),
                  "cudaLaunchKernel             75.0%           1"
                  "   300 us   300 us   300 us   300 us   300 us   300 us\n"
                  "cudaMalloc                   25.0%       1,000"
                  "   100 us   100 ns   100 ns   100 ns   100 ns   100 ns\n");
    assert_occurs(1, buffer,
                  "pool       1,000 requests, 99.0% hits, 1,989 driver calls saved, 1 failure\n"
                  "reuse      cached block: 990\n"
                  "forwarded  open capture: 2\n"
                  "memory     peak live 1.00 MiB, peak reserved 2.00 MiB\n"
                  "report     /out/r.json\n");
}

TEST(bars_stand_where_the_axis_says)
{
    for (int i = 0; i < 100; i++)
        stats_record(ROW_MALLOC, 101);
    stats_record(ROW_MALLOC, 10100);
    struct report report = report_of(&(struct pool_figures){0});
    assert_occurs(1, summary_of(&report, NULL, false),
                  "                            #\n"
                  "cudaMalloc                  #                                               _\n"
                  "                            +-----------------------+-----------------------+"
                  "-----------------------\n"
                  "calls by latency            100 ns                  1 us                    "
                  "10 us\n");
}

static void assert_fits_a_terminal(const char *text, bool utf8)
{
    for (size_t column = 0; *text;) {
        uint32_t c;
        size_t length = utf8_decode(text, &c);
        assert_in_range(length, 1, utf8 ? 4 : 1);
        assert_true(c == '\n' || (c >= ' ' && (c < 0x7f || c > 0x9f)));
        column = c == '\n' ? 0 : column + 1;
        assert_in_range(column, 0, WIDE_COLUMNS);
        text += length;
    }
}

static struct report random_report(uint64_t *seed)
{
    unsigned bits = 1 + seeded_next(seed) % 46;
    for (uint64_t left = seeded_magnitude(seed, 9); left > 0; left--) {
        enum row row = seeded_next(seed) % ROW_COUNT;
        stats_record(row, seeded_magnitude(seed, bits));
    }
    uint64_t counts[sizeof(struct pool_figures) / sizeof(uint64_t)];
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        counts[i] = seeded_magnitude(seed, 62);
    struct pool_figures pool;
    return report_of(memcpy(&pool, counts, sizeof pool));
}

TEST(any_report_fits_the_width_and_the_charset)
{
    for (uint64_t round = 0; round < 300; round++) {
        uint64_t seed = round;
        struct report report = random_report(&seed);
        char noise[300] = "";
        for (size_t i = seeded_next(&seed) % sizeof noise; i-- > 0;)
            noise[i] = (char)(1 + seeded_next(&seed) % 255);
        report.process.command = noise;
        report.cards = (const char *[]){noise, "card"};
        report.card_count = 2;
        assert_fits_a_terminal(summary_of(&report, noise, true), true);
        assert_fits_a_terminal(summary_of(&report, noise, false), false);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_get_readable_units),
        cmocka_unit_test(the_table_is_sorted_and_the_pool_explained),
        cmocka_unit_test(bars_stand_where_the_axis_says),
        cmocka_unit_test(any_report_fits_the_width_and_the_charset),
    };
    settings_load_from((char *[]){NULL});
    stats_init();
    gather_init();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
