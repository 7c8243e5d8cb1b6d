/* Putting work in order, running it, and waiting for it. */
#include "driver.h"

/* The unfinished work of one timeline, oldest first. */
struct backlog {
    struct timeline *line;
    struct work *items;
    struct backlog *prev, *next;
};

static struct backlog *backlogs;

/* The copy keeps its blocks' records alive. */
struct work *work_copy(const struct work *work)
{
    struct work *copy = zeroed(sizeof *copy);
    *copy = *work;
    for (size_t i = 0; i < MAX_SPANS; i++)
        if (copy->spans[i].block)
            copy->spans[i].block->references++;
    return copy;
}

void work_destroy(struct work *work)
{
    for (size_t i = 0; i < MAX_SPANS; i++)
        if (work->spans[i].block)
            block_drop(work->spans[i].block);
    clock_clear(&work->after);
    free(work);
}

/* After a fault nothing more runs, but holds still hold and frees still free. */
static bool try_to_run(struct work *work)
{
    if (!work->run || (work->kind == WORK_PLAIN && work->context->root->fault))
        return true;
    return work->run(work);
}

void work_add_implicit_order(CUstream stream)
{
    CUcontext context = stream->context;
    clock_join(&stream->clock, &context->barrier);
    if (context->root != context)
        clock_join(&stream->clock, &context->root->barrier);
    if (stream == context->legacy)
        clock_join(&stream->clock, &context->blocking_work);
    else if (stream->flags != CU_STREAM_NON_BLOCKING)
        clock_join(&stream->clock, &context->legacy->clock);
}

static void postpone(CUstream stream, const struct work *work)
{
    struct backlog *backlog;
    DL_SEARCH_SCALAR(backlogs, backlog, line, stream->line);
    if (!backlog) {
        backlog = zeroed(sizeof *backlog);
        backlog->line = stream->line;
        backlog->line->references++;
        DL_APPEND(backlogs, backlog);
    }
    struct work *copy = work_copy(work);
    clock_join(&copy->after, &stream->clock);
    DL_APPEND(backlog->items, copy);
}

static void take_next_tick(CUstream stream)
{
    CUcontext context = stream->context;
    clock_add(&stream->clock, stream->line, ++stream->line->submitted);
    clock_join(&context->all_work, &stream->clock);
    if (context->root != context)
        clock_join(&context->root->all_work, &stream->clock);
    if (stream->flags != CU_STREAM_NON_BLOCKING)
        clock_join(&context->blocking_work, &stream->clock);
}

/* Allocations and frees change which addresses are valid as soon as they are submitted. */
void work_submit(CUstream stream, struct work *work)
{
    if (work->kind == WORK_ALLOCATE)
        block_publish(work->spans[0].block);

    if (stream->capture) {
        capture_add(stream->capture, work);
    } else {
        work->context = stream->context;
        work_add_implicit_order(stream);
        for (size_t i = 0; i < MAX_SPANS; i++)
            history_touch(&work->spans[i], stream);
        if (clock_is_done(&stream->clock) && try_to_run(work))
            stream->line->done++;
        else
            postpone(stream, work);
        take_next_tick(stream);
    }

    if (work->kind == WORK_FREE)
        block_retire(work->spans[0].block);
}

static bool advance_backlog(struct backlog *backlog)
{
    uint64_t done_before = backlog->line->done;
    struct work *work;
    while ((work = backlog->items) && clock_is_done(&work->after) && try_to_run(work)) {
        backlog->line->done++;
        DL_DELETE(backlog->items, work);
        work_destroy(work);
    }
    return backlog->line->done != done_before;
}

void work_advance(void)
{
    for (bool moved = true; moved;) {
        moved = false;
        struct backlog *backlog, *following;
        DL_FOREACH_SAFE(backlogs, backlog, following) {
            moved |= advance_backlog(backlog);
            if (backlog->items)
                continue;
            DL_DELETE(backlogs, backlog);
            timeline_drop(backlog->line);
            free(backlog);
        }
    }
}

/* Waits for what the clock holds now, not for what other threads add to it meanwhile. */
void work_wait(const struct clock *clock)
{
    if (clock_is_done(clock)) {
        clock_show_to_host(clock);
        return;
    }
    struct clock target = {0};
    clock_join(&target, clock);
    while (!clock_is_done(&target))
        doze();
    clock_show_to_host(&target);
    clock_clear(&target);
}

/* The end of every sync and query. */
CUresult work_finish(CUcontext context, const struct clock *clock, bool wait)
{
    if (!wait && !clock_is_done(clock))
        return CUDA_ERROR_NOT_READY;
    work_wait(clock);
    if (wait)
        device_note_sync();
    return context_check(context);
}
