#include "cli/trace/overview.h"

#include <string.h>

struct survey {
    struct overview *overview;
    uint64_t duration_ns;
    struct holdings before;
    uint64_t pooled_live_bytes;
};

static void add(struct amount *amount, uint64_t bytes)
{
    amount->count++;
    amount->bytes += bytes;
}

static size_t size_bin(uint64_t size)
{
    return size <= 1 ? 0 : (size_t)(64 - __builtin_clzll(size - 1));
}

static size_t lifetime_bin(uint64_t ns)
{
    size_t bin = 0;
    for (; ns >= 10; ns /= 10)
        bin++;
    return bin;
}

static struct slot *slot_at(struct survey *survey, uint64_t ns)
{
    struct overview *overview = survey->overview;
    struct holdings held = survey->before;
    if (!overview->slot_ns) {
        overview->first_ns = ns;
        overview->slot_ns = (survey->duration_ns - ns) / OVERVIEW_SLOTS + 1;
    }
    uint64_t place = (ns - overview->first_ns) / overview->slot_ns;
    while (overview->slot_count <= place && overview->slot_count < OVERVIEW_SLOTS)
        overview->slots[overview->slot_count++] =
            (struct slot){held.live_bytes, held.live_bytes, held.reserved_bytes};
    return &overview->slots[overview->slot_count - 1];
}

static void follow_memory(struct survey *survey, const struct walk *walk, uint64_t ns)
{
    struct overview *overview = survey->overview;
    struct slot *slot = slot_at(survey, ns);
    struct holdings now = walk->total;
    /* A cut may have taken the lane that tells of the pool's growth, and left the calls' lanes. */
    if (overview->reserved_is_partial && now.reserved_bytes < survey->pooled_live_bytes)
        now.reserved_bytes = survey->pooled_live_bytes;
    survey->before = now;
    if (now.live_bytes < slot->least_live)
        slot->least_live = now.live_bytes;
    if (now.live_bytes > slot->most_live)
        slot->most_live = now.live_bytes;
    if (now.reserved_bytes > slot->most_reserved)
        slot->most_reserved = now.reserved_bytes;
    if (now.reserved_bytes > overview->peak_reserved_bytes)
        overview->peak_reserved_bytes = now.reserved_bytes;
    if (now.live_bytes > overview->peak_live_bytes) {
        overview->peak_live_bytes = now.live_bytes;
        overview->peak_ns = ns;
        overview->peak_event = walk->events;
    }
}

static void count_call(struct overview *overview, const struct trace_event *event)
{
    bool is_forwarded = event->served >= SERVED_FORWARDED || event->served == SERVED_UNPOOLED;
    if (trace_is_free(event->kind)) {
        overview->frees++;
    } else if (trace_is_allocation(event->kind)) {
        size_t way = event->served < OVERVIEW_WAYS ? event->served : OVERVIEW_WAYS - 1;
        overview->allocations++;
        overview->failures += event->result != 0;
        overview->hits += event->served >= SERVED_REUSED && !is_forwarded;
        overview->served[way].count++;
        overview->served[way].total_ns += event->latency;
    }
}

static uint64_t pooled_size(const struct live *block)
{
    bool is_reused = block->served >= SERVED_REUSED && block->served < SERVED_FORWARDED;
    return is_reused || block->served == SERVED_NEW ? block->size : 0;
}

static void survey_step(struct walk *walk, const struct step *step)
{
    struct survey *survey = walk->visitor;
    struct overview *overview = survey->overview;
    const struct trace_event *event = step->event;
    if (step->kind != STEP_VANISHED)
        count_call(overview, event);
    if (step->kind == STEP_ALLOCATED) {
        add(&overview->sizes[size_bin(event->size)], event->size);
        add(&overview->left, event->size);
        survey->pooled_live_bytes += pooled_size(step->block);
    } else if (step->block) {
        add(&overview->lifetimes[lifetime_bin(event->time - step->block->born_ns)],
            step->block->size);
        survey->pooled_live_bytes -= pooled_size(step->block);
        overview->left.count--;
        overview->left.bytes -= step->block->size;
    }
    if (step->block || event->kind == TRACE_GROWTH || event->kind == TRACE_RELEASE)
        follow_memory(survey, walk, event->time);
}

/* Of equal blocks, the oldest comes first. */
static void rank(struct overview *overview, struct live *block)
{
    size_t place = overview->largest_count;
    while (place > 0 && overview->largest[place - 1].block.size < block->size)
        place--;
    if (place == OVERVIEW_LARGEST)
        return;
    overview->largest_count += overview->largest_count < OVERVIEW_LARGEST;
    memmove(&overview->largest[place + 1], &overview->largest[place],
            (overview->largest_count - 1 - place) * sizeof *overview->largest);
    overview->largest[place] = (struct peak_block){*block, NEVER};
}

static void look_at_peak(struct overview *overview, struct walk *walk)
{
    TABLE_FOREACH(struct live, block, &walk->blocks) {
        overview->blocks_at_peak++;
        add(&overview->sizes_at_peak[size_bin(block->size)], block->size);
        rank(overview, block);
    }
    for (size_t i = 0; i < overview->largest_count; i++) {
        struct live *block = table_find(&walk->blocks, overview->largest[i].block.entry.key);
        block->mark = i + 1;
    }
}

static void peak_step(struct walk *walk, const struct step *step)
{
    struct overview *overview = walk->visitor;
    if (step->kind == STEP_ALLOCATED && walk->events == overview->peak_event)
        look_at_peak(overview, walk);
    else if (step->block && step->block->mark)
        overview->largest[step->block->mark - 1].ended_ns = step->event->time;
}

bool overview_take(struct overview *overview, struct conversion *conversion)
{
    const struct trace *trace = conversion->trace;
    *overview = (struct overview){.reserved_is_partial = !trace->is_complete || trace->lost_events};
    struct survey survey = {overview, .duration_ns = trace->duration_ns};
    struct walk walk = {survey_step, &survey, .words = "reading"};
    if (!walk_through(&walk, trace))
        return false;
    if (overview->slot_ns)
        slot_at(&survey, trace->duration_ns);
    conversion_note_unmatched(conversion, &walk);

    walk = (struct walk){peak_step, overview, .words = "finding the peak"};
    return walk_through(&walk, trace);
}
