/* The controls of sim.h, and the door through which every driver call comes. */
#include "driver.h"

struct sim_hold {
    bool released;
};

static sim_observer *_Atomic observer;
static atomic_bool failure_armed;
static struct {
    char name[64]; /* empty for any call */
    uint64_t calls_left;
    CUresult error;
    const char *victim;
} failure;

static bool is_named(const struct call *call, const char *name)
{
    return !name || !*name || !strcmp(name, call->name) || !strcmp(name, call->symbol);
}

static CUresult injected_error(const struct call *call)
{
    sim_observer *current = atomic_load_explicit(&observer, memory_order_acquire);
    if (current)
        TRY(current(call->name));
    if (!atomic_load_explicit(&failure_armed, memory_order_relaxed))
        return CUDA_SUCCESS;

    CUresult error = CUDA_SUCCESS;
    driver_lock();
    if (failure_armed && is_named(call, failure.name) && --failure.calls_left == 0) {
        failure_armed = false;
        failure.victim = call->name;
        error = failure.error;
    }
    driver_unlock();
    return error;
}

static CUresult check_needs(enum need need)
{
    if (need >= NEEDS_INIT)
        TRY(driver_check());
    if (need >= NEEDS_CONTEXT)
        TRY(context_check(context_current()));
    if (need >= NEEDS_MEMORY)
        TRY(device_find_room(context_current()->device, LARGE_PAGE));
    return CUDA_SUCCESS;
}

/* The cheapest calls take no lock, so that they hide no race from ThreadSanitizer. */
CUresult call_enter(struct call *call)
{
    atomic_fetch_add_explicit(&call->count, 1, memory_order_relaxed);
    CUresult error = injected_error(call);
    self.in_per_thread_call = call->per_thread;
    if (call->need >= NEEDS_LOCK)
        driver_lock();
    return error ? error : check_needs(call->need);
}

CUresult call_leave(const struct call *call, CUresult result)
{
    self.in_per_thread_call = false;
    if (call->need >= NEEDS_LOCK)
        driver_unlock();
    return result;
}

static bool pass_hold(struct work *work)
{
    struct sim_hold *hold = (struct sim_hold *)work->value;
    if (!hold->released)
        return false;
    free(hold);
    return true;
}

static struct sim_hold *control_hold(CUstream stream)
{
    struct sim_hold *hold = zeroed(sizeof *hold);
    driver_lock();
    if (stream_find(&stream) || stream->capture)
        die("a hold needs a stream that has a working context and is not capturing");
    work_submit(stream,
                &(struct work){.kind = WORK_HOLD, .run = pass_hold, .value = (uintptr_t)hold});
    driver_unlock();
    return hold;
}

static void control_release(struct sim_hold *hold)
{
    driver_lock();
    hold->released = true;
    work_advance();
    driver_unlock();
}

static CUresult submit_access(CUstream stream, CUdeviceptr address, size_t size, uint64_t owner)
{
    struct work work = {0};
    TRY(stream_use(&stream));
    if (!span_find(&work.spans[0], address, size, owner))
        die("%zu bytes at %#llx are not inside one allocation", size, address);
    if (!context_reaches(stream->context, work.spans[0].block))
        die("device %d has no peer access to %#llx", stream->context->device, address);
    work_submit(stream, &work);
    return CUDA_SUCCESS;
}

static CUresult control_access(CUstream stream, CUdeviceptr address, size_t size, uint64_t owner)
{
    driver_lock();
    CUresult result = submit_access(stream, address, size, owner);
    driver_unlock();
    return result;
}

static void control_fail(const char *name, uint64_t nth, CUresult error)
{
    driver_lock();
    strncpy(failure.name, name ? name : "", sizeof failure.name - 1);
    failure.calls_left = nth;
    failure.error = error;
    failure.victim = NULL;
    failure_armed = nth > 0;
    driver_unlock();
}

static const char *control_failed(void)
{
    driver_lock();
    const char *victim = failure.victim;
    driver_unlock();
    return victim;
}

static void control_observe(sim_observer *replacement)
{
    observer = replacement;
}

static uint64_t control_count(const char *name)
{
    uint64_t count = 0;
    for (size_t i = 0; i < call_count; i++)
        if (is_named(&calls[i], name))
            count += atomic_load_explicit(&calls[i].count, memory_order_relaxed);
    return count;
}

static void control_fault(CUresult error)
{
    driver_lock();
    if (!context_current())
        die("a fault needs a current context");
    context_current()->root->fault = error;
    driver_unlock();
}

static void control_set_memory(int device, size_t total_bytes)
{
    driver_lock();
    if (device_check(device))
        die("there is no device %d", device);
    device_set_total(device, total_bytes);
    driver_unlock();
}

static struct sim_usage control_usage(void)
{
    driver_lock();
    struct sim_usage now = usage;
    for (int device = 0; device < SIM_DEVICES; device++)
        now.taken_bytes[device] = device_taken(device);
    driver_unlock();
    return now;
}

EXPORT const struct sim_controls sim_controls = {
    .hold = control_hold,
    .release = control_release,
    .access = control_access,
    .fail = control_fail,
    .failed = control_failed,
    .observe = control_observe,
    .count = control_count,
    .fault = control_fault,
    .set_memory = control_set_memory,
    .usage = control_usage,
};
