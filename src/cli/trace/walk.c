#include "cli/trace/walk.h"

#include "cli/output/terminal.h"
#include "cli/trace/lanes.h"

#define EVENTS_PER_GLANCE 16384

struct reserved {
    struct entry entry;
    uint64_t size;
    uint32_t device;
};

static void tell(struct walk *walk, const struct trace_event *event, uint32_t device)
{
    walk->visit(walk, &(struct step){STEP_EVENT, event, NULL, device});
}

static void end_block(struct walk *walk, enum step_kind kind, const struct trace_event *event,
                      struct live *block)
{
    walk->total.live_bytes -= block->size;
    walk->devices[block->device].live_bytes -= block->size;
    walk->visit(walk, &(struct step){kind, event, block, block->device});
    table_remove(&walk->blocks, block);
}

static void allocate(struct walk *walk, const struct trace_event *event)
{
    struct live *block = table_find(&walk->blocks, event->address);
    if (block) {
        walk->unmatched++;
        end_block(walk, STEP_VANISHED, event, block);
    }
    block = table_add(&walk->blocks, event->address, sizeof *block);
    *block = (struct live){block->entry,
                           event->size,
                           event->time,
                           event->stream,
                           event->context,
                           event->thread,
                           event->served,
                           (uint32_t)event->device,
                           .kind = (enum trace_kind)event->kind};
    walk->total.live_bytes += block->size;
    walk->devices[block->device].live_bytes += block->size;
    walk->visit(walk, &(struct step){STEP_ALLOCATED, event, block, block->device});
}

static void give_back(struct walk *walk, const struct trace_event *event)
{
    struct live *block = table_find(&walk->blocks, event->address);
    if (block) {
        end_block(walk, STEP_FREED, event, block);
        return;
    }
    walk->unmatched++;
    tell(walk, event, (uint32_t)event->device);
}

static uint32_t change_reserve(struct walk *walk, const struct trace_event *event)
{
    struct reserved *reserved = table_get(&walk->reserved, event->address, sizeof *reserved);
    walk->total.reserved_bytes -= reserved->size;
    walk->devices[reserved->device].reserved_bytes -= reserved->size;
    if (event->kind == TRACE_RELEASE) {
        uint32_t device = reserved->device;
        table_remove(&walk->reserved, reserved);
        return device;
    }
    reserved->size = event->size;
    reserved->device = (uint32_t)event->device;
    walk->total.reserved_bytes += reserved->size;
    walk->devices[reserved->device].reserved_bytes += reserved->size;
    return reserved->device;
}

bool walk_is_primary(const struct walk *walk, uint64_t context)
{
    return !table_find(&walk->own_contexts, context);
}

/* Stream-ordered blocks outlive their context. */
static bool ends_with(const struct walk *walk, const struct live *block,
                      const struct trace_event *end)
{
    if (block->kind == TRACE_MALLOC_ASYNC || block->kind == TRACE_MALLOC_FROM_POOL)
        return false;
    if (end->kind == TRACE_CONTEXT_END)
        return block->context == end->context;
    return block->device == end->device && walk_is_primary(walk, block->context);
}

static void end_context(struct walk *walk, const struct trace_event *event)
{
    TABLE_FOREACH(struct live, block, &walk->blocks)
        if (ends_with(walk, block, event))
            end_block(walk, STEP_VANISHED, event, block);
    struct entry *own = table_find(&walk->own_contexts, event->context);
    if (own)
        table_remove(&walk->own_contexts, own);
}

static void take(struct walk *walk, const struct trace_event *event)
{
    bool has_block = event->address && !event->result;
    uint32_t device = (uint32_t)event->device;
    if (has_block && trace_is_allocation(event->kind)) {
        allocate(walk, event);
        return;
    }
    if (has_block && trace_is_free(event->kind)) {
        give_back(walk, event);
        return;
    }
    if (event->kind == TRACE_GROWTH || event->kind == TRACE_RELEASE)
        device = change_reserve(walk, event);
    else if (event->kind == TRACE_CONTEXT_CREATE)
        table_get(&walk->own_contexts, event->context, sizeof(struct entry));
    else if (event->kind == TRACE_CONTEXT_END || event->kind == TRACE_PRIMARY_END)
        end_context(walk, event);
    tell(walk, event, device);
}

bool walk_through(struct walk *walk, const struct trace *trace)
{
    struct lanes lanes = lanes_start(trace);
    for (const struct trace_event *event; !walk->stop && (event = lanes_next(&lanes));) {
        if (++walk->events % EVENTS_PER_GLANCE == 0 && walk->words)
            progress_pace(walk->events, trace->events, walk->words);
        if (kind_name(event->kind))
            take(walk, event);
    }
    if (walk->words)
        progress_end();
    lanes_free(&lanes);
    table_free(&walk->blocks);
    table_free(&walk->reserved);
    table_free(&walk->own_contexts);
    return !lanes.has_failed;
}

const char *kind_name(uint64_t kind)
{
#define NAME(id, number, name) [id] = (name),
    static const char *const names[] = {TRACE_KINDS(NAME)};
    return kind < COUNT_OF(names) ? names[kind] : NULL;
}

const char *served_words(uint64_t served)
{
#define REUSED(id, key, words) [SERVED_REUSED + (id)] = (words),
#define FORWARDED(id, key, words) [SERVED_FORWARDED + (id)] = "forwarded: " words,
    static const char *const all[] = {[SERVED_NOT] = "refused",
                                      [SERVED_NEW] = "new from the driver",
                                      [SERVED_KEPT] = "taken back by the pool",
                                      [SERVED_UNPOOLED] = "forwarded: never pooled",
                                      REUSE_KINDS(REUSED) FORWARD_REASONS(FORWARDED)};
    return served < COUNT_OF(all) && all[served] ? all[served] : "some other way";
}
