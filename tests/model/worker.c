/* Draws operations, on threads that come and go. */
#include "model.h"

static const struct {
    operation *run;
    unsigned weight;
} operations[] = {
    {allocate_plain, 500}, {allocate_async, 1000}, {allocate_from_pool, 250},
    {free_in_order, 900},  {free_elsewhere, 700},  {free_from_host, 60},
    {use_block, 900},      {hand_over, 150},       {take_over, 150},
    {long_run, 1},         {replace_pool, 10},     {switch_pool, 10},
    {hold_lane, 60},       {release_hold, 20},     {sync_lane, 60},
    {query_lane, 60},      {sync_event, 30},       {sync_context, 10},
    {replace_stream, 30},  {change_favourite, 20}, {capture_graph, 20},
    {ask_about_block, 80}, {ask_about_pool, 10},   {ask_about_memory, 4},
    {trim_pool, 6},        {export_block, 10},     {free_interior, 20},
};

static unsigned weights[COUNT_OF(operations)], total_weight;
static uint64_t share;

/* A fault that frequent waits or trims would cover up shows in a phase that has none. A run that
 * is repeated for each driver call is short, and needs the rare operations as much as the others.
 */
static void choose_weights(uint64_t *seed)
{
    static const unsigned factors[] = {1, 1, 4, 16};
    uint64_t left_out_in_4 = seeded_next(seed) % 4;
    total_weight = 0;
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        weights[i] = operations[i].weight * factors[seeded_next(seed) % COUNT_OF(factors)];
        if (seeded_next(seed) % 4 < left_out_in_4 && operations[i].run != allocate_async)
            weights[i] = 0;
        if (options.inject)
            weights[i] = operations[i].run == long_run ? 0 : operations[i].weight + 100;
        total_weight += weights[i];
    }
}

static operation *draw(struct worker *worker)
{
    size_t i = 0;
    for (uint64_t rest = pick(worker, total_weight); rest >= weights[i]; i++)
        rest -= weights[i];
    return operations[i].run;
}

static void expect_thread_unchanged(const struct worker *worker)
{
    CUcontext current;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    MUST(cuCtxGetCurrent(&current));
    EXPECT(current, worker->current);
    MUST(cuThreadExchangeStreamCaptureMode(&mode));
    EXPECT(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

/* Ends with frees still pending on its own default streams. */
static void *run_thread(void *argument)
{
    struct worker *worker = argument;
    uint64_t end = worker->operations + 1 + pick(worker, share);

    worker->current = NULL;
    enter(worker, phase.contexts[0]);
    while (worker->operations < end && worker->operations < worker->goal) {
        draw(worker)(worker);
        count_operation(worker);
        expect_thread_unchanged(worker);
    }
    for (size_t i = 0; i < phase.context_count; i++)
        blocks_leave_lane(worker, &worker->lanes[i * LANE_KINDS + LANE_PER_THREAD]);
    return NULL;
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    while (worker->operations < worker->goal) {
        pthread_t thread;
        EXPECT(pthread_create(&thread, NULL, run_thread, worker), 0);
        pthread_join(thread, NULL);
    }
    return NULL;
}

void workers_run(uint64_t *seed, uint64_t count)
{
    pthread_t threads[MOST_WORKERS];
    size_t worker_count = options.workers;

    choose_weights(seed);
    share = count;
    for (size_t i = 0; i < worker_count; i++) {
        workers[i].goal = workers[i].operations + count;
        EXPECT(pthread_create(&threads[i], NULL, run_worker, &workers[i]), 0);
    }
    for (size_t i = 0; i < worker_count; i++)
        pthread_join(threads[i], NULL);
}
