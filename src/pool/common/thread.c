#include "pool/common/thread.h"

#include <pthread.h>

#include "pool/gate/capture.h"
#include "pool/order/stream.h"

THREAD_LOCAL struct thread *this_thread;

POOL_STATE static _Atomic(struct thread *) threads;

static pthread_key_t exit_key;
static bool have_exit_key;

/* Makes no driver call: the driver may have let go of this thread already. */
static void thread_detach(void *unused)
{
    struct thread *self = this_thread;

    (void)unused;
    if (!self)
        return;
    capture_drop_own();
    stream_close_own(self);
    this_thread = NULL;
    atomic_store(&self->in_use, false);
}

static void make_exit_key(void)
{
    have_exit_key = pthread_key_create(&exit_key, thread_detach) == 0;
}

static struct thread *thread_reuse(void)
{
    for (struct thread *thread = thread_first(); thread; thread = thread->next)
        if (!PEEK(thread->in_use) && !atomic_exchange(&thread->in_use, true))
            return thread;
    return NULL;
}

static struct thread *thread_create(void)
{
    struct thread *thread = aligned_alloc(CACHE_LINE, sizeof *thread);

    if (!thread)
        return NULL;
    memset(thread, 0, sizeof *thread);
    thread->route = &thread->routes[0][0];
    thread->in_use = true;
    thread->next = thread_first();
    while (!atomic_compare_exchange_weak(&threads, &thread->next, thread))
        continue;
    return thread;
}

struct thread *thread_attach(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, make_exit_key);
    this_thread = thread_reuse();
    if (!this_thread)
        this_thread = thread_create();
    if (have_exit_key)
        pthread_setspecific(exit_key, this_thread);
    return this_thread;
}

void thread_forget(void)
{
    this_thread = NULL;
}

struct thread *thread_first(void)
{
    return atomic_load(&threads);
}
