/* An overview, as the data that page/trace.js draws. */
#include "cli/output/emit.h"
#include "cli/trace/overview.h"

#include <inttypes.h>

static json_t *number(uint64_t value)
{
    return emit_number((double)value);
}

static json_t *amounts(const struct amount *bins, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list,
                              json_pack("[oo]", number(bins[i].count), number(bins[i].bytes)));
    return list;
}

static json_t *slots(const struct overview *overview)
{
    json_t *list = json_array();
    for (const struct slot *slot = overview->slots; slot < overview->slots + overview->slot_count;
         slot++)
        json_array_append_new(list,
                              json_pack("[ooo]", number(slot->least_live), number(slot->most_live),
                                        number(slot->most_reserved)));
    return list;
}

static json_t *ways(const struct overview *overview)
{
    json_t *list = json_array();
    for (size_t way = 0; way < OVERVIEW_WAYS; way++)
        if (overview->served[way].count)
            json_array_append_new(list, json_pack("{ss so so}", "words", served_words(way), "count",
                                                  number(overview->served[way].count), "total_ns",
                                                  number(overview->served[way].total_ns)));
    return list;
}

static json_t *largest(const struct overview *overview)
{
    json_t *list = json_array();
    for (size_t i = 0; i < overview->largest_count; i++) {
        const struct live *block = &overview->largest[i].block;
        uint64_t ended = overview->largest[i].ended_ns;
        json_array_append_new(
            list, json_pack("{so so ss ss si so so so so}", "address",
                            json_sprintf("0x%" PRIx64, block->entry.key), "size",
                            number(block->size), "call", kind_name(block->kind), "served",
                            served_words(block->served), "device", (int)block->device - 1, "stream",
                            json_sprintf("0x%" PRIx64, block->stream), "thread",
                            number(block->thread), "born_ns", number(block->born_ns), "ended_ns",
                            ended == NEVER ? json_null() : number(ended)));
    }
    return list;
}

static json_t *page_data(const struct conversion *conversion, const struct overview *overview)
{
    const struct trace *trace = conversion->trace;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"command", emit_string(trace_fact(trace, "command"))},
        {"host", emit_string(trace_fact(trace, "host"))},
        {"pid", emit_string(trace_fact(trace, "pid"))},
        {"pool", emit_string(trace_fact(trace, "GPUSHIM_POOL"))},
        {"limit", emit_string(trace_fact(trace, "GPUSHIM_POOL_LIMIT"))},
        {"notes", emit_strings(&conversion->notes)},
        {"duration_ns", number(trace->duration_ns)},
        {"allocations", number(overview->allocations)},
        {"frees", number(overview->frees)},
        {"failures", number(overview->failures)},
        {"hits", number(overview->hits)},
        {"peak_live_bytes", number(overview->peak_live_bytes)},
        {"peak_reserved_bytes", number(overview->peak_reserved_bytes)},
        {"peak_ns", number(overview->peak_ns)},
        {"blocks_at_peak", number(overview->blocks_at_peak)},
        {"left_blocks", number(overview->left.count)},
        {"left_bytes", number(overview->left.bytes)},
        {"first_ns", number(overview->first_ns)},
        {"slot_ns", number(overview->slot_ns)},
        {"slots", slots(overview)},
        {"served", ways(overview)},
        {"sizes", amounts(overview->sizes, SIZE_BINS)},
        {"sizes_at_peak", amounts(overview->sizes_at_peak, SIZE_BINS)},
        {"lifetimes", amounts(overview->lifetimes, LIFETIME_BINS)},
        {"largest", largest(overview)},
    };
    json_t *data = json_object();
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set_new(data, members[i].key, members[i].value);
    return data;
}

bool convert_to_html(struct conversion *conversion)
{
    struct overview overview;
    if (!overview_take(&overview, conversion))
        return false;
    emit_page(conversion->out, page_data(conversion, &overview), page_trace_js);
    return true;
}
