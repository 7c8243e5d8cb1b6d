/* An overview, as a few lines of text. */
#include "cli/trace/overview.h"
#include "report/readable.h"

#include <inttypes.h>

#define TEXT_BLOCKS 5
#define COMMAND_COLUMNS 70
#define TIME_COLUMNS 11

static void add_ways(struct text *out, const struct overview *overview, bool utf8)
{
    text_printf(out, "\n%-46s %13s %7s%*s\n", "allocations", "count", "share", TIME_COLUMNS,
                "mean");
    for (size_t way = 0; way < OVERVIEW_WAYS; way++) {
        uint64_t count = overview->served[way].count;
        if (!count)
            continue;
        text_printf(out, "  %-44s %13s %7s", served_words(way), readable_count(count).text,
                    readable_share(count, overview->allocations).text);
        readable_add_right(out, readable_duration(overview->served[way].total_ns / count, utf8),
                           TIME_COLUMNS);
        text_add(out, "\n");
    }
}

static struct readable moment(uint64_t ns, bool utf8)
{
    return ns == NEVER ? (struct readable){"the end"} : readable_duration(ns, utf8);
}

static void add_largest(struct text *out, const struct overview *overview, bool utf8)
{
    text_printf(out, "\n%-46s %10s%*s%*s\n", "largest blocks at the peak", "size", TIME_COLUMNS,
                "from", TIME_COLUMNS, "until");
    for (size_t i = 0; i < overview->largest_count && i < TEXT_BLOCKS; i++) {
        const struct peak_block *each = &overview->largest[i];
        text_printf(out, "  0x%-16" PRIx64 " %-25s %10s", each->block.entry.key,
                    kind_name(each->block.kind), readable_bytes(each->block.size).text);
        readable_add_right(out, moment(each->block.born_ns, utf8), TIME_COLUMNS);
        readable_add_right(out, moment(each->ended_ns, utf8), TIME_COLUMNS);
        text_add(out, "\n");
    }
}

bool convert_to_text(struct conversion *conversion)
{
    struct overview overview;
    struct text *out = conversion->out;
    bool utf8 = conversion->utf8;
    if (!overview_take(&overview, conversion))
        return false;
    text_add(out, "trace of ");
    text_add_printable(out, trace_fact(conversion->trace, "command"), utf8, COMMAND_COLUMNS);
    text_printf(out, "\n\n  calls          %s to allocate (%s failed) and %s to free, in %s\n",
                readable_count(overview.allocations).text, readable_count(overview.failures).text,
                readable_count(overview.frees).text,
                readable_duration(conversion->trace->duration_ns, utf8).text);
    text_printf(
        out, "  peak live      %s in %s block%s, at %s\n",
        readable_bytes(overview.peak_live_bytes).text, readable_count(overview.blocks_at_peak).text,
        overview.blocks_at_peak == 1 ? "" : "s", readable_duration(overview.peak_ns, utf8).text);
    if (overview.peak_reserved_bytes == 0 && overview.peak_live_bytes > 0)
        text_add(out, "  peak reserved  0 B: no block came from the pool\n");
    else
        text_printf(out, "  peak reserved  %s%s\n", overview.reserved_is_partial ? "at least " : "",
                    readable_bytes(overview.peak_reserved_bytes).text);
    text_printf(out, "  never freed    %s in %s block%s\n",
                readable_bytes(overview.left.bytes).text, readable_count(overview.left.count).text,
                overview.left.count == 1 ? "" : "s");
    if (overview.allocations)
        add_ways(out, &overview, utf8);
    if (overview.largest_count)
        add_largest(out, &overview, utf8);
    return true;
}
