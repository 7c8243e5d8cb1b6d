#include "launch/chain.h"

#include <stdlib.h>

#include "base/lock.h"
#include "base/log.h"
#include "base/settings.h"
#include "launch/name.h"

/* More than the driver queues on one stream. Beyond it, launches share the newest link. */
#define LINKS 4096

struct link {
    CUevent event; /* null once its context has ended */
    CUcontext context;
    CUfunction function;
    bool shared;
};

struct chain {
    CUdevice ordinal;
    uint64_t first, end; /* of the links not known to have finished; counts, not indices */
    uint64_t watched, watched_since;
    struct link links[LINKS];
    struct chain *next;
};

static struct lock lock;
static struct chain *chains;

void chain_lock(void)
{
    lock_acquire(&lock);
}

void chain_unlock(void)
{
    lock_release(&lock);
}

static struct link *link_at(struct chain *chain, uint64_t count)
{
    return &chain->links[count % LINKS];
}

static struct chain *chain_of(CUdevice ordinal)
{
    struct chain *chain = chains;

    while (chain && chain->ordinal != ordinal)
        chain = chain->next;
    if (chain || !(chain = calloc(1, sizeof *chain)))
        return chain;
    chain->ordinal = ordinal;
    chain_lock();
    chain->next = chains;
    chains = chain;
    chain_unlock();
    return chain;
}

static CUresult locate(struct launch *launch)
{
    CUcontext popped;
    CUdevice ordinal;
    CUresult result = launch_device.stream_context(launch->stream, &launch->context);

    if (result == CUDA_SUCCESS)
        result = launch_device.context_push(launch->context);
    if (result != CUDA_SUCCESS)
        return result;
    result = launch_device.context_device(&ordinal);
    launch_device.context_pop(&popped);
    if (result != CUDA_SUCCESS)
        return result;
    launch->chain = chain_of(ordinal);
    return launch->chain ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

/* Even on the stream of the launch before: its handle may be another stream's by now. */
CUresult chain_join(struct launch *launch)
{
    CUresult result = locate(launch);

    if (result != CUDA_SUCCESS || !launch->chain->end)
        return result;

    CUevent last = link_at(launch->chain, launch->chain->end - 1)->event;
    return last ? launch_device.stream_wait(launch->stream, last, 0) : CUDA_SUCCESS;
}

static bool is_running(const struct link *link)
{
    return link->event && launch_device.event_query(link->event) == CUDA_ERROR_NOT_READY;
}

/* Links finish in order, so the first that has not can be found by halving. */
static void drop_finished(struct chain *chain)
{
    CUstreamCaptureMode mode = relax_capture_mode();
    uint64_t running = chain->end;

    for (uint64_t probe = chain->first; chain->first < running;
         probe = chain->first + (running - chain->first) / 2) {
        if (is_running(link_at(chain, probe)))
            running = probe;
        else
            chain->first = probe + 1;
    }
    restore_capture_mode(mode);
}

static CUresult give_event(struct link *link, CUcontext context)
{
    if (link->event && link->context == context)
        return CUDA_SUCCESS;
    if (link->event)
        launch_device.event_destroy(link->event);
    *link = (struct link){.context = context};

    CUresult result = launch_device.context_push(context);
    if (result != CUDA_SUCCESS)
        return result;
    result = launch_device.event_create(&link->event, CU_EVENT_DISABLE_TIMING);
    launch_device.context_pop(&context);
    return result;
}

CUresult chain_extend(const struct launch *launch)
{
    struct chain *chain = launch->chain;

    chain_lock();
    if (chain->end - chain->first == LINKS)
        drop_finished(chain);

    bool full = chain->end - chain->first == LINKS;
    chain->end -= full;

    struct link *link = link_at(chain, chain->end);
    CUfunction function = full ? link->function : launch->function;
    chain_unlock();

    CUresult result = give_event(link, launch->context);
    if (result == CUDA_SUCCESS)
        result = launch_device.event_record(link->event, launch->stream);
    link->function = function;
    link->shared = full;

    chain_lock();
    chain->end += result == CUDA_SUCCESS;
    chain_unlock();
    return result;
}

/* Returns the link that has been the oldest unfinished one for longer than the timeout, or null. */
static const struct link *stuck_link(struct chain *chain, uint64_t now_ns)
{
    if (chain->first < chain->end)
        drop_finished(chain);
    if (chain->first == chain->end || chain->first != chain->watched || !chain->watched_since) {
        chain->watched = chain->first;
        chain->watched_since = chain->first == chain->end ? 0 : now_ns;
        return NULL;
    }
    return now_ns - chain->watched_since >= settings.serialize_timeout_ns
               ? link_at(chain, chain->first)
               : NULL;
}

void chain_watch(uint64_t now_ns)
{
    static bool warned;
    struct link stuck = {0};

    /* A teardown may hold the lock for long, and this thread has other chores. */
    if (warned || !lock_try(&lock))
        return;
    for (struct chain *chain = chains; chain && !stuck.event; chain = chain->next) {
        const struct link *link = stuck_link(chain, now_ns);

        if (link)
            stuck = *link;
    }
    chain_unlock();
    if (!stuck.event)
        return;
    warned = true;
    log_warn(
        "%s%s has not finished within GPUSHIM_SERIALIZE_TIMEOUT, and every later kernel waits "
        "for it; if it waits for one of them, GPUSHIM_SERIALIZE=device cannot serve this program",
        launch_label(stuck.function, launch_kernel_name(stuck.function)).text,
        stuck.shared ? ", or a launch soon after it," : "");
}

void chain_forget(CUcontext context)
{
    for (struct chain *chain = chains; chain; chain = chain->next)
        for (struct link *link = chain->links; link < chain->links + LINKS; link++)
            if (link->context == context)
                link->event = NULL;
}

void chain_after_fork(void)
{
    chains = NULL;
    chain_unlock();
}
