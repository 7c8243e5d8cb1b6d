#include "profile/collector.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/lock.h"
#include "base/log.h"
#include "profile/records.h"
#include "stats/roster.h"

#include <stdlib.h>
#include <unistd.h>

/* Room for some 2,000 kernels. */
#define BUFFER_SIZE (512 * KIB)
#define PATIENCE_NS (5 * NS_PER_S)
#define KEEPING "; kernels are listed without their time on the GPU"

static const int kinds[] = {RECORD_KERNEL, RECORD_COPY, RECORD_MEMSET, RECORD_PEER_COPY};

static struct cupti cupti;

static struct {
    atomic_bool tried;
    atomic_bool wanted_by_program;
    atomic_bool delivered;
    atomic_int recording_pid; /* 0 unless it is recording; CUPTI does not survive a fork */
    atomic_bool claimed;
} collector;

/* CUPTI looks up and calls its own functions too. */
static THREAD_LOCAL bool inside;

/* One thread at a time drives CUPTI. It may be stuck behind the caller, so the wait is bounded. */
static bool claim(uint64_t patience_ns)
{
    uint64_t start = clock_now_ns();
    for (unsigned round = 0; atomic_exchange(&collector.claimed, true); lock_pause(&round))
        if (inside || clock_now_ns() - start >= patience_ns)
            return false;
    inside = true;
    return true;
}

static void let_go(void)
{
    inside = false;
    atomic_store(&collector.claimed, false);
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_SIZE);
    *size = *buffer ? BUFFER_SIZE : 0;
    *most_records = 0;
}

static void count_dropped(void *context, uint32_t stream)
{
    size_t dropped = 0;
    if (cupti.dropped(context, stream, &dropped) == COLLECT_OK)
        roster_add_lost(dropped);
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)size;
    void *record = NULL;
    while (used > 0 && cupti.next_record(buffer, used, &record) == COLLECT_OK) {
        POKE(collector.delivered, true);
        records_add(record);
    }
    free(buffer);
    count_dropped(context, stream);
    roster_settle();
}

static void ignore_event(void *data, int domain, uint32_t id, const void *details)
{
    (void)data, (void)domain, (void)id, (void)details;
}

static void disable_all(void)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        cupti.disable(kinds[i]);
}

/* Subscribing is how CUPTI is asked whether it has a client. */
static int switch_on(void)
{
    void *subscriber;
    uint64_t origin_ns = 0;
    int result = atomic_load(&collector.wanted_by_program)
                     ? COLLECT_TAKEN
                     : cupti.subscribe(&subscriber, ignore_event, NULL);
    if (result != COLLECT_OK)
        return result;
    cupti.unsubscribe(subscriber);
    cupti.now(&origin_ns);
    roster_set_origin(origin_ns);
    result = cupti.set_buffers(give_buffer, take_buffer);
    for (size_t i = 0; i < COUNT_OF(kinds) && result == COLLECT_OK; i++)
        result = cupti.enable(kinds[i]);
    if (result != COLLECT_OK)
        disable_all();
    return result;
}

static void note_in_use(void)
{
    roster_set_coverage(COVERAGE_IN_USE, true);
    log_warn("GPUSHIM_KERNELS: another profiler holds CUPTI" KEEPING);
}

static void note_start(int result)
{
    const char *words = "an unknown error";
    if (result == COLLECT_OK) {
        roster_set_coverage(COVERAGE_FULL, false);
        atomic_store(&collector.recording_pid, getpid());
    } else if (result == COLLECT_TAKEN) {
        note_in_use();
    } else {
        cupti.describe(result, &words);
        roster_set_coverage(COVERAGE_FAILED, true);
        log_warn("GPUSHIM_KERNELS: CUPTI did not start (%s)" KEEPING, words);
    }
}

void collector_prepare(void)
{
    roster_open();
    roster_set_coverage(COVERAGE_FULL, true);
    atomic_store(&collector.recording_pid, 0);
    atomic_store(&collector.claimed, false);
}

bool collector_start(int driver_version, symbol_finder *find)
{
    if (atomic_exchange(&collector.tried, true))
        return false;
    struct visit visit = visit_begin();
    inside = true;
    bool loaded = cupti_load(&cupti, driver_version, find);
    inside = false;
    if (!loaded) {
        roster_set_coverage(COVERAGE_NO_CUPTI, true);
        log_warn("GPUSHIM_KERNELS: no libcupti for CUDA %d or earlier was found (set CUDA_HOME or "
                 "LD_LIBRARY_PATH)" KEEPING,
                 driver_version / 1000);
    } else if (claim(PATIENCE_NS)) {
        note_start(switch_on());
        let_go();
    }
    visit_end(visit);
    return true;
}

bool collector_is_recording(void)
{
    return atomic_load(&collector.recording_pid) != 0;
}

static void while_recording(void (*act)(void), uint64_t patience_ns)
{
    if (!collector_is_recording() || atomic_load(&collector.recording_pid) != getpid())
        return;
    struct visit visit = visit_begin();
    if (claim(patience_ns)) {
        if (collector_is_recording())
            act();
        let_go();
    }
    visit_end(visit);
}

static void flush_finished(void)
{
    cupti.flush(COLLECT_FLUSH_FINISHED);
}

void collector_flush(void)
{
    while_recording(flush_finished, 0);
}

/* Work that is still running comes back without its times, and counts as lost. */
static void flush_all(void)
{
    atomic_store(&collector.recording_pid, 0);
    roster_set_coverage(COVERAGE_FULL, cupti.flush(COLLECT_FLUSH_ALL) == COLLECT_OK);
    count_dropped(NULL, 0);
}

void collector_finish(void)
{
    while_recording(flush_all, PATIENCE_NS);
}

/* A buffer left with CUPTI would come back to the next client, with that one's records in it. */
static void hand_over(void)
{
    disable_all();
    flush_all();
    if (!atomic_load(&collector.delivered)) {
        note_in_use();
        return;
    }
    roster_set_coverage(COVERAGE_TAKEN_OVER, true);
    log_warn("GPUSHIM_KERNELS: another profiler is taking CUPTI; from here on, kernels are listed "
             "without their time on the GPU");
}

void collector_give_way(void)
{
    if (inside)
        return;
    atomic_store(&collector.wanted_by_program, true);
    /* A start that is under way has either seen the flag, or is recording once it lets go. */
    if (atomic_load(&collector.tried) && !collector_is_recording() && claim(PATIENCE_NS))
        let_go();
    while_recording(hand_over, PATIENCE_NS);
}
