#include "pool/order/stream.h"

#include "pool/async/arena.h"
#include "pool/gate/gate.h"

/* How many closed records a new stream looks at, from each end of the list. */
#define CANDIDATES 8

POOL_STATE static struct lock table_lock;
POOL_STATE static struct stream *table;
POOL_STATE static atomic_size_t open_count;

uint64_t stream_last_stamp(const struct stream *stream)
{
    uint64_t stamp = PEEK(stream->foreign_stamp);

    for (struct arena *arena = atomic_load(&stream->arenas); arena; arena = arena->next_of_stream)
        stamp = larger(stamp, PEEK(arena->last_stamp));
    return stamp;
}

bool stream_is_settled(const struct stream *stream)
{
    return stream_passed(stream, stream_last_stamp(stream));
}

void stream_poll(struct stream *stream, uint64_t stamp)
{
    if (!stream) {
        contexts_poll(stamp);
        return;
    }
    if (!stream_passed(stream, stamp))
        timeline_poll(&stream->timeline);
    if (!stream_passed(stream, stamp))
        timeline_poll(&stream->context->timeline);
}

bool stream_fence(struct stream *stream, CUstream handle)
{
    POKE(stream->unfenced_bytes, 0);
    return timeline_fence(&stream->timeline, stream->context->handle, handle);
}

static unsigned hash_of(const struct stream_key *key)
{
    uint64_t mixed = scatter(scatter((uintptr_t)key->context) ^ (uintptr_t)key->thread);

    return (unsigned)(scatter(mixed ^ (uintptr_t)key->handle) >> 32);
}

static struct stream *table_find(const struct stream_key *key, uint64_t *generation)
{
    unsigned hash = hash_of(key);
    struct stream *stream;

    HASH_FIND_BYHASHVALUE(hh, table, key, sizeof *key, hash, stream);
    if (stream)
        *generation = atomic_load(&stream->generation);
    return stream;
}

struct stream *stream_find(const struct stream_key *key, uint64_t *generation)
{
    lock_acquire(&table_lock);
    struct stream *stream = table_find(key, generation);
    lock_release(&table_lock);
    return stream;
}

/* The newest are the likeliest to have been waited for, the oldest to have finished by now. */
static struct stream *settled_record(const struct context *context)
{
    struct stream *oldest = context->closed_streams;
    struct stream *newest = oldest ? oldest->prev : NULL;

    for (int i = 0; oldest && i < CANDIDATES; i++, oldest = oldest->next, newest = newest->prev) {
        if (stream_is_settled(newest))
            return newest;
        if (stream_is_settled(oldest))
            return oldest;
    }
    return NULL;
}

/* Making the new stream wait for the old one's work could deadlock, so this only asks. */
static void poll_oldest_closed(struct context *context)
{
    lock_acquire(&table_lock);
    struct stream *oldest = settled_record(context) ? NULL : context->closed_streams;
    if (oldest) {
        /* To the back: one whose work never ends must not hide the others. */
        DL_DELETE(context->closed_streams, oldest);
        DL_APPEND(context->closed_streams, oldest);
    }
    lock_release(&table_lock);
    if (!oldest)
        return;

    uint64_t stamp = stream_last_stamp(oldest);
    if (PEEK(oldest->timeline.fenced) <= stamp)
        contexts_fence(stamp, NULL);
    stream_poll(oldest, stamp);
}

static struct stream *vacant_record(struct context *context)
{
    struct stream *stream = settled_record(context);

    if (stream) {
        DL_DELETE(context->closed_streams, stream);
        return stream;
    }
    stream = aligned_alloc(CACHE_LINE, sizeof *stream);
    if (stream) {
        memset(stream, 0, sizeof *stream);
        stream->context = context;
    }
    return stream;
}

static void table_add(const struct stream_key *key, struct context *context, bool blocking)
{
    unsigned hash = hash_of(key);
    struct stream *stream = vacant_record(context);

    if (!stream)
        return;
    stream->key = *key;
    stream->blocking = blocking;
    HASH_ADD_BYHASHVALUE(hh, table, key, sizeof *key, hash, stream);
    if (!stream->hh.tbl) {
        DL_APPEND(context->closed_streams, stream);
        return;
    }
    open_count++;
    if (key->thread)
        DL_APPEND(key->thread->own_streams, stream);
}

static bool is_blocking(CUstream handle)
{
    unsigned flags;

    if (stream_is_default(handle))
        return handle == CU_STREAM_PER_THREAD;
    return device.stream_flags(handle, &flags) != CUDA_SUCCESS || !(flags & CU_STREAM_NON_BLOCKING);
}

struct stream *stream_open(const struct stream_key *key, uint64_t *generation)
{
    CUcontext handle = key->context;

    if (!handle && device.stream_context(key->handle, &handle) != CUDA_SUCCESS)
        return NULL;

    struct context *context = context_get(handle);
    if (!context)
        return NULL;
    poll_oldest_closed(context);

    bool blocking = is_blocking(key->handle);
    lock_acquire(&table_lock);
    if (!table_find(key, generation))
        table_add(key, context, blocking);
    struct stream *stream = table_find(key, generation);
    lock_release(&table_lock);
    return stream;
}

static struct arena *find_arena(const struct stream *stream, const struct source *source)
{
    struct arena *arena = atomic_load(&stream->arenas);

    while (arena && arena->source != source)
        arena = arena->next_of_stream;
    return arena;
}

struct arena *stream_arena(struct stream *stream, struct source *source)
{
    if (!find_arena(stream, source)) {
        lock_acquire(&table_lock);
        struct arena *arena = find_arena(stream, source) ? NULL : arena_create(stream, source);
        if (arena) {
            arena->next_of_stream = atomic_load(&stream->arenas);
            atomic_store(&stream->arenas, arena);
        }
        lock_release(&table_lock);
    }
    return find_arena(stream, source);
}

bool stream_any_open(void)
{
    return atomic_load(&open_count) != 0;
}

void stream_drop_all_routes(void)
{
    lock_acquire(&table_lock);
    for (struct stream *stream = table; stream; stream = stream->hh.next)
        atomic_fetch_add(&stream->generation, 1);
    lock_release(&table_lock);
}

static void table_remove(struct stream *stream)
{
    if (!table || !stream->key.handle)
        return;
    atomic_fetch_add(&stream->generation, 1);
    HASH_DELETE(hh, table, stream);
    open_count--;
    if (stream->key.thread)
        DL_DELETE(stream->key.thread->own_streams, stream);
    stream->key = (struct stream_key){0};
    DL_APPEND(stream->context->closed_streams, stream);
}

void stream_close(struct stream *stream)
{
    lock_acquire(&table_lock);
    table_remove(stream);
    lock_release(&table_lock);
}

void stream_close_own(struct thread *thread)
{
    lock_acquire(&table_lock);
    while (thread->own_streams)
        table_remove(thread->own_streams);
    lock_release(&table_lock);
}

void stream_close_context(struct context *context)
{
    lock_acquire(&table_lock);
    for (struct stream *stream = table, *next; stream; stream = next) {
        next = stream->hh.next;
        if (stream->context == context)
            table_remove(stream);
    }
    for (struct stream *stream = context->closed_streams; stream; stream = stream->next)
        timeline_abandon(&stream->timeline);
    lock_release(&table_lock);
}

void pool_stream_destroying(CUstream handle)
{
    if (stream_is_default(handle))
        return;

    /* Not through the routes: this must work even for a thread that could get no record. */
    uint64_t generation;
    struct stream *stream = stream_find(&(struct stream_key){.handle = handle}, &generation);
    if (!stream)
        return;

    struct thread *self = thread_self();
    if (!stream_is_settled(stream) && self && gate_enter(self)) {
        stream_fence(stream, handle);
        gate_leave(self);
    }
    stream_close(stream);
}
