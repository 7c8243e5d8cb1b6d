#include "trace/lane.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/io.h"
#include "base/lock.h"
#include "base/log.h"
#include "trace/file.h"
#include "trace/trace.h"

#define SHARED_LANE 0

struct lane {
    struct trace_event last;
    _Atomic size_t used;
    struct lock writing;
    size_t written;
    uint32_t number;
    atomic_bool owned;
    struct lane *next;
    uint8_t bytes[sizeof(struct trace_chunk) + TRACE_LARGEST_CHUNK];
};

static struct {
    _Atomic(struct lane *) first;
    atomic_uint count; /* of threads' lanes */
    _Atomic uint64_t lost_events;
    struct lock shared_lock;
    struct lane *shared;
    uint64_t origin_ticks;
    pthread_key_t thread_end_key;
    bool have_key;
} lanes;

static THREAD_LOCAL struct lane *own_lane;
static THREAD_LOCAL uint64_t thread_id;
static THREAD_LOCAL volatile bool is_writing;

/* A chunk's header goes in front of its payload: in the spare room, or over what was written. */
static uint8_t *events_of(struct lane *lane)
{
    return lane->bytes + sizeof(struct trace_chunk);
}

static NOINLINE void write_out(struct lane *lane, bool start_over)
{
    struct visit visit = visit_begin();
    sigset_t all;
    sigset_t before;

    /* A crash handler may park this thread for good, and then call _exit, which needs the locks. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    is_writing = true;
    lock_acquire(&lane->writing);
    size_t used = atomic_load_explicit(&lane->used, memory_order_acquire);
    if (used > lane->written)
        trace_file_write(lane->number, events_of(lane) + lane->written, used - lane->written);
    lane->written = start_over ? 0 : used;
    if (start_over)
        POKE(lane->used, 0);
    lock_release(&lane->writing);
    is_writing = false;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    visit_end(visit);
}

static struct lane *create_lane(uint32_t number)
{
    if (number >= TRACE_MOST_LANES)
        return NULL;

    struct visit visit = visit_begin();
    struct lane *lane =
        mmap(NULL, sizeof *lane, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    visit_end(visit);
    if (lane == MAP_FAILED)
        return NULL;
    lane->number = number;
    lane->owned = true;
    lane->next = atomic_load(&lanes.first);
    while (!atomic_compare_exchange_weak(&lanes.first, &lane->next, lane))
        continue;
    return lane;
}

static NOINLINE struct lane *claim_lane(void)
{
    struct lane *lane = atomic_load(&lanes.first);

    while (lane && (PEEK(lane->owned) || atomic_exchange(&lane->owned, true)))
        lane = lane->next;
    if (!lane && atomic_load(&lanes.count) < TRACE_MOST_LANES)
        lane = create_lane(atomic_fetch_add(&lanes.count, 1) + 1);
    if (lane && lanes.have_key)
        pthread_setspecific(lanes.thread_end_key, lane);
    return own_lane = lane;
}

static void add(struct lane *lane, struct trace_event *event, uint64_t ticks)
{
    if (UNLIKELY(!lane)) {
        if (atomic_fetch_add(&lanes.lost_events, 1) == 0)
            log_warn("no host memory for a thread's trace buffer; the trace counts what it lacks");
        return;
    }
    if (UNLIKELY(!thread_id))
        thread_id = (uint64_t)syscall(SYS_gettid);
    if (UNLIKELY(PEEK(lane->used) > TRACE_LARGEST_CHUNK - TRACE_LONGEST_EVENT))
        write_out(lane, true);

    uint64_t time = clock_ticks_to_ns(ticks - lanes.origin_ticks);
    event->time = time > lane->last.time ? time : lane->last.time;
    event->thread = thread_id;

    uint8_t *end = trace_encode(events_of(lane) + PEEK(lane->used), &lane->last, event);
    atomic_store_explicit(&lane->used, (size_t)(end - events_of(lane)), memory_order_release);
}

void lane_add_own(struct trace_event *event, uint64_t ticks)
{
    add(LIKELY(own_lane) ? own_lane : claim_lane(), event, ticks);
}

void lane_add_shared(struct trace_event *event)
{
    lock_acquire(&lanes.shared_lock);
    if (!lanes.shared)
        lanes.shared = create_lane(SHARED_LANE);
    add(lanes.shared, event, trace_ordered_ticks());
    lock_release(&lanes.shared_lock);
}

/* A later destructor that calls CUDA claims a lane again, and this then runs again. */
static void on_thread_end(void *unused)
{
    struct lane *lane = own_lane;

    (void)unused;
    if (!lane)
        return;
    add(lane, &(struct trace_event){.kind = TRACE_THREAD_END}, trace_ordered_ticks());
    own_lane = NULL;
    atomic_store(&lane->owned, false);
}

void lanes_start(void)
{
    lanes.origin_ticks = clock_ticks();
    lanes.have_key = pthread_key_create(&lanes.thread_end_key, on_thread_end) == 0;
}

void lanes_flush(void)
{
    for (struct lane *lane = atomic_load(&lanes.first); lane; lane = lane->next)
        write_out(lane, false);
}

void lanes_finish(void)
{
    /* A signal handler that interrupted a write. The trace will say that it was cut short. */
    if (is_writing)
        return;
    lanes_flush();
    is_writing = true;
    trace_file_finish(clock_ticks_to_ns(clock_ticks() - lanes.origin_ticks),
                      atomic_load(&lanes.lost_events));
    is_writing = false;
}

void lanes_after_fork(void)
{
    for (struct lane *lane = atomic_exchange(&lanes.first, NULL), *next; lane; lane = next) {
        next = lane->next;
        munmap(lane, sizeof *lane);
    }
    lanes.count = 0;
    lanes.lost_events = 0;
    lanes.shared = NULL;
    lock_release(&lanes.shared_lock);
    own_lane = NULL;
    thread_id = 0;
}
