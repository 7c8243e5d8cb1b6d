/* print_report COMMAND [NS...]: prints a made-up report, with these cudaMalloc samples. */
#include "base/io.h"
#include "base/settings.h"
#include "stats/gather.h"
#include "stats/stats.h"

#include <stdlib.h>
#include <unistd.h>

static int drain_to_stdout(void *context, const char *bytes, size_t length)
{
    (void)context;
    return io_write(STDOUT_FILENO, bytes, length);
}

int main(int argc, char **argv)
{
    static const struct pool_figures pool = {
        .requests = 20,
        .hits = 12,
        .failures = 1,
        .frees = 18,
        .driver_allocations = 7,
        .driver_frees = 6,
        .retries = 2,
        .live_bytes = 1000,
        .reserved_bytes = 2 * MIB,
        .peak_live_bytes = 5000,
        .peak_reserved_bytes = 4 * MIB,
        .reuse = {[REUSE_SAME_STREAM] = 3, [REUSE_AFTER_WAIT] = 4, [REUSE_CACHED_BLOCK] = 5},
        .forwarded = {[FORWARD_CAPTURE] = 1, [FORWARD_FOREIGN] = 2},
    };
    if (argc < 2)
        return 2;
    settings_load_from((char *[]){"GPUSHIM_POOL_LIMIT=1.5G", NULL});
    stats_init();
    gather_init();
    gather_add_card("Made-up GPU", 12080);
    for (int i = 2; i < argc; i++)
        stats_record(ROW_MALLOC, strtoull(argv[i], NULL, 10));

    struct report report = *gather_report(&pool, true);
    report.process = (struct report_process){.pid = 42,
                                             .rank = 3,
                                             .host = "node7",
                                             .job = "41-900",
                                             .start_ticks = 901,
                                             .started_unix_ns = 1700000000 * NS_PER_S,
                                             .wall_ns = 2 * NS_PER_S,
                                             .command = argv[1]};
    char buffer[256];
    struct text out = text_in(buffer, sizeof buffer);
    out.drain = drain_to_stdout;
    report_write_json(&out, &report);
    return text_flush(&out) != 0;
}
