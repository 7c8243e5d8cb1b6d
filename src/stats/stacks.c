#include "stats/stacks.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/lock.h"
#include "stats/modules.h"
#include "stats/path.h"

#include <execinfo.h>
#include <stdlib.h>
#include <string.h>

/* With room for a shared runtime's frames, which are dropped. */
#define MOST_RETURNS (MOST_FRAMES + 6)
#define MOST_OWN_FRAMES 10

/* The linker's names for the ends of this library's code. */
extern HIDDEN char __ehdr_start[], __etext[];

struct stack {
    const char *call;
    void *returns[MOST_RETURNS];
};

/* A new peak only counts up `peaks`. A site that has not changed since then still has the live
 * bytes that it had at the peak, and sets `bytes_at_peak` just before it next does. */
struct tally {
    SITE_FIGURES(ATOMIC_FIELD)
    _Atomic uint64_t live_bytes;
    _Atomic uint64_t peaks_seen;
    struct stack stack;
    struct site_frame frames[MOST_FRAMES];
    size_t frame_count;
    UT_hash_handle hh;
};

struct tracked_block {
    uint64_t address;
    uint64_t size;
    const void *context;
    struct tally *tally;
    UT_hash_handle hh;
};

static struct {
    struct lock lock;
    struct tally *by_stack;
    struct tally *in_order[MOST_SITES];
    atomic_size_t count;
    struct tally other;
    struct tracked_block *blocks;
    uint64_t live_bytes, peak_bytes;
    _Atomic uint64_t peaks, untracked_blocks;
} sites;

/* Leaves out this library's frames, which differ between a hook's first call and its later ones. */
static size_t unwind(void *returns[MOST_RETURNS])
{
    void *all[MOST_OWN_FRAMES + MOST_RETURNS];
    size_t depth = (size_t)backtrace(all, COUNT_OF(all)), own = 0;
    for (size_t i = 0; i < depth && i < MOST_OWN_FRAMES; i++)
        if ((uintptr_t)all[i] >= (uintptr_t)__ehdr_start && (uintptr_t)all[i] < (uintptr_t)__etext)
            own = i + 1;
    depth = depth - own < MOST_RETURNS ? depth - own : MOST_RETURNS;
    memcpy(returns, all + own, depth * sizeof *all);
    return depth;
}

static bool is_runtime(const struct site_module *module)
{
    return module &&
           strncmp(path_base_name(module->path), "libcudart.so", strlen("libcudart.so")) == 0;
}

static struct tally *draft_tally(const struct stack *stack, size_t depth)
{
    struct tally *tally = calloc(1, sizeof *tally);
    if (!tally)
        return NULL;
    tally->stack = *stack;
    for (size_t i = 0; i < depth && tally->frame_count < MOST_FRAMES; i++) {
        /* A return address may belong to the next line; the byte before it is in the call. */
        struct site_frame frame = modules_locate((uintptr_t)stack->returns[i] - 1);
        if (is_runtime(frame.module))
            tally->frame_count = 0;
        else
            tally->frames[tally->frame_count++] = frame;
    }
    return tally;
}

static struct tally *find_tally(const struct stack *stack, size_t length)
{
    struct tally *tally;
    // NOLINTNEXTLINE(clang-analyzer-core.*): it takes the bytes of a whole word for unset
    HASH_FIND(hh, sites.by_stack, stack, length, tally);
    return tally || PEEK(sites.count) < MOST_SITES ? tally : &sites.other;
}

static struct tally *keep_tally(struct tally *draft, size_t length)
{
    if (draft)
        HASH_ADD(hh, sites.by_stack, stack, length, draft);
    if (!draft || !draft->hh.tbl)
        return &sites.other;
    sites.in_order[PEEK(sites.count)] = draft;
    atomic_fetch_add(&sites.count, 1);
    return draft;
}

/* Returns with the lock held. */
static struct tally *lock_own_site(const char *call)
{
    struct stack stack = {.call = call};
    size_t depth = unwind(stack.returns);
    size_t length = offsetof(struct stack, returns) + depth * sizeof(void *);
    lock_acquire(&sites.lock);
    struct tally *tally = find_tally(&stack, length);
    if (tally)
        return tally;
    lock_release(&sites.lock);

    struct tally *draft = draft_tally(&stack, depth);
    lock_acquire(&sites.lock);
    tally = find_tally(&stack, length);
    if (!tally)
        tally = keep_tally(draft, length);
    if (tally != draft)
        free(draft);
    return tally;
}

static uint64_t bytes_at_peak(const struct tally *tally)
{
    return PEEK(tally->peaks_seen) == PEEK(sites.peaks) ? PEEK(tally->bytes_at_peak)
                                                        : PEEK(tally->live_bytes);
}

/* `bytes` wraps round to take some away. */
static void add_live(struct tally *tally, uint64_t bytes)
{
    POKE(tally->bytes_at_peak, bytes_at_peak(tally));
    POKE(tally->peaks_seen, PEEK(sites.peaks));
    BUMP(tally->live_bytes, bytes);
    sites.live_bytes += bytes;
    if (sites.live_bytes > sites.peak_bytes) {
        sites.peak_bytes = sites.live_bytes;
        BUMP(sites.peaks, 1);
    }
}

static struct tracked_block *untrack(uint64_t address)
{
    struct tracked_block *block;
    HASH_FIND(hh, sites.blocks, &address, sizeof address, block);
    if (block) {
        HASH_DEL(sites.blocks, block);
        add_live(block->tally, -block->size);
    }
    return block;
}

/* A block still listed at the address went by some way that has no hook, such as a graph. */
static bool track(struct tracked_block *block)
{
    free(untrack(block->address));
    if (HASH_COUNT(sites.blocks) >= MOST_TRACKED_BLOCKS)
        return false;
    HASH_ADD(hh, sites.blocks, address, sizeof block->address, block);
    if (block->hh.tbl)
        add_live(block->tally, block->size);
    return block->hh.tbl != NULL;
}

static void add_block(struct tally *tally, const struct allocation *allocation)
{
    struct tracked_block *block = malloc(sizeof *block);
    BUMP(tally->bytes, allocation->size);
    if (block)
        *block = (struct tracked_block){.address = allocation->address,
                                        .size = allocation->size,
                                        .context = allocation->context,
                                        .tally = tally};
    if (!block || !track(block)) {
        BUMP(sites.untracked_blocks, 1);
        free(block);
        return;
    }
    BUMP(tally->unfreed_blocks, 1);
    BUMP(tally->unfreed_bytes, allocation->size);
}

void stacks_allocated(const struct allocation *allocation)
{
    struct visit visit = visit_begin();
    struct tally *tally = lock_own_site(allocation->call);
    BUMP(tally->count, 1);
    BUMP(tally->allocate_ns, allocation->ns);
    if (allocation->address)
        add_block(tally, allocation);
    lock_release(&sites.lock);
    visit_end(visit);
}

struct tracked_block *stacks_freeing(uint64_t address)
{
    struct visit visit = visit_begin();
    lock_acquire(&sites.lock);
    struct tracked_block *block = untrack(address);
    lock_release(&sites.lock);
    visit_end(visit);
    return block;
}

void stacks_freed(struct tracked_block *block, bool succeeded, uint64_t ns)
{
    if (!block)
        return;
    struct visit visit = visit_begin();
    lock_acquire(&sites.lock);
    BUMP(block->tally->free_ns, ns);
    if (succeeded) {
        BUMP(block->tally->unfreed_blocks, -1);
        BUMP(block->tally->unfreed_bytes, -block->size);
    }
    if (succeeded || !track(block))
        free(block);
    lock_release(&sites.lock);
    visit_end(visit);
}

void stacks_context_ended(const void *context)
{
    struct visit visit = visit_begin();
    lock_acquire(&sites.lock);
    for (struct tracked_block *block = sites.blocks, *next; block; block = next) {
        next = block->hh.next;
        if (context && block->context == context)
            free(untrack(block->address));
    }
    lock_release(&sites.lock);
    visit_end(visit);
}

void stacks_after_fork(void)
{
    memset(&sites, 0, sizeof sites);
    modules_after_fork();
}

#define READ_FIELD(name) site.name = PEEK(tally->name);

static struct site read_tally(const struct tally *tally, const char *call)
{
    struct site site = {.call = call, .frames = tally->frames, .frame_count = tally->frame_count};
    SITE_FIGURES(READ_FIELD)
    site.bytes_at_peak = bytes_at_peak(tally);
    return site;
}

/* The modules come last, so that they include those of every site that was read. */
struct report_sites stacks_read(struct stacks_view *view)
{
    struct report_sites all = {.present = true,
                               .untracked_blocks = PEEK(sites.untracked_blocks),
                               .sites = view->sites,
                               .count = atomic_load(&sites.count)};
    for (size_t i = 0; i < all.count; i++)
        view->sites[i] = read_tally(sites.in_order[i], sites.in_order[i]->stack.call);
    if (PEEK(sites.other.count) > 0)
        view->sites[all.count++] = read_tally(&sites.other, OTHER_SITES);
    modules_read(&all);
    return all;
}
